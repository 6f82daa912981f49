"""Links that set an account's password."""

from datetime import datetime

from sqlalchemy import Connection, exists, select

from grader.errors import Message
from grader.services.accounts import find_account
from grader.services.audit import audit
from grader.services.callers import Caller, SiteRole
from grader.services.refusals import Conflict, Forbidden
from grader.services.rights import Right, authorize, require_account, require_admin, require_person
from grader.services.roster.model import find_member
from grader.services.signin import links as one_time
from grader.services.signin import passwords
from grader.services.signin.links import DeadLink, Kind, Link, Record
from grader.services.signin.sessions import SignIn, start_for_account
from grader.services.site import Site
from grader.services.tokens import revoke_tokens_of
from grader.storage.tables import enrolments, links, users


def reset_account(site: Site, caller: Caller, username: str) -> Link:
    """For an administrator or the operator, who may open any account."""
    require_admin(caller)
    user_id = require_account(find_account(site, username))
    with site.database.write() as connection:
        return issue_reset(connection, user_id, username, site.clock())


def issue_reset(connection: Connection, user_id: int, username: str, now: datetime) -> Link:
    one_time.withdraw(connection, Kind.RESET, links.c.user_id == user_id)
    return one_time.issue(connection, Kind.RESET, username, now, user_id=user_id)


def reset_member(site: Site, caller: Caller, course: str, username: str) -> Link:
    """For a course's staff, and only for an account that has nothing outside that course."""
    require_person(caller)
    now = site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.ISSUE_SIGN_IN_LINKS)
        member = find_member(connection, access.course.id, username)
        if member.user_id is None:
            raise Conflict(
                Message("{username} has not joined yet. Send an invitation.", username=username)
            )
        if _reaches_beyond(connection, _account(connection, member.user_id), member.id):
            raise Forbidden(
                Message(
                    "This account is used outside this course, so only an administrator can "
                    "reset its password."
                )
            )
        audit(connection, access, "member.reset", {}, now, enrolment_id=member.id)
        one_time.withdraw(connection, Kind.RESET, links.c.enrolment_id == member.id)
        return one_time.issue_for_member(connection, Kind.RESET, access, member, now)


def read_reset(site: Site, secret: str) -> str:
    """The name of the account that the link is for."""
    with site.database.read() as connection:
        link = one_time.look_up(connection, Kind.RESET, secret, site.clock())
        return str(_opened(connection, link).username)


def set_password(site: Site, secret: str, password: str) -> SignIn:
    password_hash, now = passwords.hash_new(password, read_reset(site, secret)), site.clock()
    with site.database.write() as connection:
        account = _opened(connection, one_time.use_up(connection, Kind.RESET, secret, now))
        passwords.store(connection, account.id, account.username, password_hash)
        if _came_from_a_roster(account):
            # Staff may have been in it, and a token of theirs must not follow it to other courses.
            revoke_tokens_of(connection, account.id, now)
        return start_for_account(connection, account.id, now)


def _opened(connection: Connection, link: Record) -> Record:
    """The account may have gained a course or a role since staff issued the link."""
    account = _account(connection, link.user_id)
    if link.enrolment_id is not None:
        member = one_time.member_of(connection, link)
        if member.user_id != account.id or _reaches_beyond(connection, account, member.id):
            raise DeadLink
    return account


def _account(connection: Connection, user_id: int) -> Record:
    return connection.execute(select(users).where(users.c.id == user_id)).one()


def _came_from_a_roster(account: Record) -> bool:
    return account.role == SiteRole.STUDENT and not account.made_by_operator


def _reaches_beyond(connection: Connection, account: Record, enrolment_id: int) -> bool:
    """A course that dropped the person counts too, since they still see their work there."""
    elsewhere = exists().where(enrolments.c.user_id == account.id, enrolments.c.id != enrolment_id)
    return not _came_from_a_roster(account) or bool(connection.scalar(select(elsewhere)))
