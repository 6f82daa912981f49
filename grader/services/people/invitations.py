"""Invitations, by which a roster row joins an account.

Staff can redeem a link that they issue. So the account that it makes is named within the course,
as course/username, and an account that exists joins only through its holder's own sign-in.
"""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, func, select, update

from grader.errors import Message
from grader.services.base.audit import audit
from grader.services.base.checks import MAX_TEXT, numbered_names
from grader.services.base.refusals import Conflict
from grader.services.base.rights import (
    Access,
    Caller,
    Right,
    SiteRole,
    authorize,
    require_account,
)
from grader.services.base.rows import AnyRow, from_row
from grader.services.base.site import Site
from grader.services.people.accounts import insert_account
from grader.services.people.links import (
    DeadLink,
    Link,
    LinkKind,
    find_link,
    issue_for_member,
    member_of,
    redeem_link,
    withdraw_links,
)
from grader.services.people.passwords import hash_new_password, store_password
from grader.services.people.roster import Member, find_member, load_members
from grader.services.people.sessions import SignIn, start_for_account
from grader.storage.tables import credentials, enrolments, links, users


@dataclass(frozen=True)
class Invitation:
    """`slug` and `title` are the course's."""

    slug: str
    title: str
    username: str
    name: str | None
    role: str


def invite_member(site: Site, caller: Caller, course: str, username: str) -> Link:
    """The member's earlier invitation stops working."""
    now = site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.ISSUE_SIGN_IN_LINKS)
        member = find_member(connection, access.course.id, username)
        if member.joined:
            raise Conflict(Message("{username} has joined already.", username=username))
        audit(connection, access, "member.invited", {}, now, enrolment_id=member.id)
        return issue_invitation(connection, access, member, now)


def invite_members(site: Site, caller: Caller, course: str, *, renew: bool = True) -> list[Link]:
    """A new invitation for each member who has not joined, and whom the caller may invite.

    Without `renew`, those who have an invitation that still works are left out.
    """
    now = site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.ISSUE_SIGN_IN_LINKS)
        invited = () if renew else _invited(connection, access, now)
        waiting = [
            member
            for member in load_members(connection, access.course.id)
            if not member.joined and member.dropped_at is None and member.id not in invited
            if member.role == "student" or access.may(Right.MANAGE_COURSE)
        ]
        audit(connection, access, "roster.invited", {"invited": len(waiting)}, now)
        return [issue_invitation(connection, access, member, now) for member in waiting]


def count_waiting(site: Site, caller: Caller, course: str) -> tuple[int, int]:
    """How many members have not joined, and how many of them have no invitation that works."""
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_ROSTER)
        waiting = select(func.count()).select_from(enrolments)
        waiting = waiting.filter_by(course_id=access.course.id, user_id=None, dropped_at=None)
        invited = select(links).where(links.c.enrolment_id == enrolments.c.id)
        uninvited = waiting.where(~invited.where(_is_live(site.clock())).exists())
        return connection.scalar(waiting) or 0, connection.scalar(uninvited) or 0


def _is_live(now: datetime) -> ColumnElement[bool]:
    return (links.c.kind == str(LinkKind.INVITATION)) & (links.c.expires_at > now)


def _invited(connection: Connection, access: Access, now: datetime) -> set[int]:
    query = select(enrolments.c.id).join(links, links.c.enrolment_id == enrolments.c.id)
    query = query.where(_is_live(now), enrolments.c.course_id == access.course.id)
    return set(connection.scalars(query))


def read_invitation(site: Site, secret: str) -> Invitation:
    with site.database.read() as connection:
        link = find_link(connection, LinkKind.INVITATION, secret, site.clock())
        member = member_of(connection, link)
    if member.user_id is not None:
        raise DeadLink
    return from_row(Invitation, member)


def join_with_new_account(
    site: Site, secret: str, password: str, language: str | None = None
) -> SignIn:
    password_hash = hash_new_password(password, read_invitation(site, secret).username)
    now = site.clock()
    with site.database.write() as connection:
        member = _redeem(connection, secret, now)
        user_id = _new_account(connection, f"{member.slug}/{member.username}", now)
        store_password(connection, user_id, member.username, password_hash)
        connection.execute(update(credentials).filter_by(user_id=user_id).values(language=language))
        _join(connection, member, user_id, now)
        return start_for_account(connection, user_id, now)


def join_with_own_account(site: Site, caller: Caller, secret: str) -> None:
    user_id = require_account(caller)
    with site.database.write() as connection:
        member = _redeem(connection, secret, site.clock())
        own = (enrolments.c.course_id == member.course_id) & (enrolments.c.user_id == user_id)
        if connection.scalar(select(enrolments.c.id).where(own)):
            raise Conflict(Message("Your account is already enrolled in this course."))
        _join(connection, member, user_id, site.clock())


def issue_invitation(connection: Connection, access: Access, member: Member, now: datetime) -> Link:
    withdraw_links(connection, LinkKind.INVITATION, links.c.enrolment_id == member.id)
    return issue_for_member(connection, LinkKind.INVITATION, access, member, now)


def _redeem(connection: Connection, secret: str, now: datetime) -> AnyRow:
    return member_of(connection, redeem_link(connection, LinkKind.INVITATION, secret, now))


def _new_account(connection: Connection, name: str, now: datetime) -> int:
    names = numbered_names(name, MAX_TEXT)
    return next(filter(None, (insert_account(connection, n, SiteRole.STUDENT, now) for n in names)))


def _join(connection: Connection, member: AnyRow, user_id: int, now: datetime) -> None:
    vacant = (enrolments.c.id == member.id) & enrolments.c.user_id.is_(None)
    if not connection.execute(update(enrolments).where(vacant).values(user_id=user_id)).rowcount:
        raise DeadLink
    name = connection.execute(select(users.c.username).where(users.c.id == user_id)).scalar_one()
    access = authorize(connection, Caller(name, user_id), member.slug, Right.VIEW_COURSE)
    audit(connection, access, "member.joined", {}, now, enrolment_id=member.id)
