"""Links that work once: for set-up, invitations, password resets and signing in.

This module stores and redeems them. The module that issues a kind decides what it allows.
"""

import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, delete, insert, select

from grader.errors import Message
from grader.services.base.audit import audit
from grader.services.base.checks import refuse, username_fault
from grader.services.base.refusals import NotFound
from grader.services.base.rights import Access, Caller, Right, authorize
from grader.services.base.rows import AnyRow
from grader.services.base.site import Site
from grader.services.people import issuers
from grader.services.people.roster import Member, find_member
from grader.services.people.sessions import SignIn, start_for_enrolment
from grader.services.people.tokens import digest_of
from grader.storage.tables import courses, enrolments, links


class LinkKind(StrEnum):
    """Each value is the first part of the link's path."""

    SETUP = "setup"
    INVITATION = issuers.INVITATION
    RESET = "reset"
    ENTRY = "enter"


LIFETIMES = {
    LinkKind.SETUP: timedelta(days=1),
    LinkKind.INVITATION: timedelta(days=30),
    LinkKind.RESET: timedelta(days=3),
    LinkKind.ENTRY: timedelta(minutes=10),
}


@dataclass(frozen=True)
class Link:
    """Only the secret's digest is stored, so a link can be shown only as it is issued."""

    kind: LinkKind
    username: str
    expires_at: datetime
    secret: str = field(repr=False)

    def url(self, site_address: str) -> str:
        return f"{site_address}/{self.kind}/{self.secret}"


class DeadLink(NotFound):
    def __init__(self) -> None:
        super().__init__(
            Message(
                "This link has been used, or has expired. If you have set a password, sign in. "
                "If not, ask for a new link."
            )
        )


def issue_link(
    connection: Connection, kind: LinkKind, username: str, now: datetime, **whose: object
) -> Link:
    connection.execute(delete(links).where(links.c.expires_at <= now))
    link = Link(kind, username, now + LIFETIMES[kind], secrets.token_urlsafe(32))
    row = {"digest": digest_of(link.secret), "kind": str(kind), "expires_at": link.expires_at}
    connection.execute(insert(links), row | whose)
    return link


def require_right_over(access: Access, member: Member) -> None:
    """A link for a member of staff needs the same right as appointing staff."""
    if member.role != "student":
        access.require(Right.MANAGE_COURSE)


def issue_for_member(
    connection: Connection, kind: LinkKind, access: Access, member: Member, now: datetime
) -> Link:
    require_right_over(access, member)
    whose = {"enrolment_id": member.id, "role": member.role, "user_id": member.user_id}
    issuer = issuers.hold_issuer(connection, access.caller, access)
    return issue_link(connection, kind, member.username, now, **whose, **issuer)


def withdraw_links(connection: Connection, kind: LinkKind, among: ColumnElement[bool]) -> None:
    connection.execute(delete(links).where(links.c.kind == str(kind), among))


def find_link(connection: Connection, kind: LinkKind, secret: str, now: datetime) -> AnyRow:
    return _require_found(connection.execute(select(links).where(_is(kind, secret, now))).first())


def redeem_link(connection: Connection, kind: LinkKind, secret: str, now: datetime) -> AnyRow:
    """Use the link up. Of two racing requests, one gets it. A rollback leaves it usable."""
    used = delete(links).where(_is(kind, secret, now)).returning(links)
    return _require_found(connection.execute(used).first())


def member_of(connection: Connection, link: AnyRow) -> AnyRow:
    """The enrolment with its course's slug and title, unless it was dropped or changed role."""
    query = (
        select(enrolments, *courses.c["slug", "title"])
        .join_from(enrolments, courses)
        .where(enrolments.c.id == link.enrolment_id, enrolments.c.role == link.role)
        .where(enrolments.c.dropped_at.is_(None))
    )
    return _require_found(connection.execute(query).first())


def _require_found(row: AnyRow | None) -> AnyRow:
    if row is None:
        raise DeadLink
    return row


def _is(kind: LinkKind, secret: str, now: datetime) -> ColumnElement[bool]:
    named = (links.c.digest == digest_of(secret)) & (links.c.kind == str(kind))
    return named & (links.c.expires_at > now)


# Sign-in links, which open one course for one member and need no account


def issue_sign_in_link(site: Site, caller: Caller, course: str, username: str) -> Link:
    refuse({"username": username_fault(username)})
    now = site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.ISSUE_SIGN_IN_LINKS)
        member = find_member(connection, access.course.id, username)
        audit(connection, access, "member.sign_in_link", {}, now, enrolment_id=member.id)
        return issue_for_member(connection, LinkKind.ENTRY, access, member, now)


def sign_in_by_link(site: Site, secret: str) -> SignIn:
    now = site.clock()
    with site.database.write() as connection:
        link = redeem_link(connection, LinkKind.ENTRY, secret, now)
        member = member_of(connection, link)
        issuer = {name: getattr(link, name) for name in issuers.ISSUER_COLUMNS}
        return start_for_enrolment(connection, member.id, member.role, now, issuer=issuer)
