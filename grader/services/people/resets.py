"""Links that set an account's password: resets, staff invitations and the first set-up."""

from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, exists, select, true

from grader.errors import InputError, Message
from grader.services.base.audit import audit
from grader.services.base.checks import choice_fault, refuse, username_fault
from grader.services.base.refusals import Conflict, Forbidden
from grader.services.base.rights import (
    Caller,
    Right,
    SiteRole,
    authorize,
    require_account,
    require_admin,
    require_person,
)
from grader.services.base.rows import AnyRow
from grader.services.base.site import Site
from grader.services.people.accounts import (
    Account,
    find_account,
    insert_account,
    join_operator_accounts,
    load_accounts,
)
from grader.services.people.issuers import (
    NOTHING,
    Dependents,
    Ending,
    end,
    hold_issuer,
    of_account,
    preview_end,
)
from grader.services.people.links import (
    DeadLink,
    Link,
    LinkKind,
    find_link,
    issue_for_member,
    issue_link,
    member_of,
    redeem_link,
    withdraw_links,
)
from grader.services.people.passwords import hash_new_password, store_password
from grader.services.people.roster import find_member
from grader.services.people.sessions import SignIn, start_for_account
from grader.services.people.tokens import digest_of
from grader.storage.tables import credentials, enrolments, links, users

# Students come by a course's invitation instead.
_INVITED_ROLES = (SiteRole.INSTRUCTOR, SiteRole.ADMIN)


def reset_account(site: Site, caller: Caller, username: str) -> Link:
    """For an administrator or the operator, who may open any account."""
    require_admin(caller)
    user_id = require_account(find_account(site, username))
    with site.database.write() as connection:
        return _issue_reset(connection, caller, _account(connection, user_id), site.clock())


def _issue_reset(connection: Connection, caller: Caller, account: Account, now: datetime) -> Link:
    if account.disabled:
        raise Conflict(Message("This account is disabled. Enable it first."))
    issuer = hold_issuer(connection, caller)
    withdraw_links(connection, LinkKind.RESET, links.c.user_id == account.id)
    return issue_link(
        connection, LinkKind.RESET, account.username, now, user_id=account.id, **issuer
    )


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
        withdraw_links(connection, LinkKind.RESET, links.c.enrolment_id == member.id)
        return issue_for_member(connection, LinkKind.RESET, access, member, now)


@dataclass(frozen=True)
class Reset:
    username: str
    ending: Ending


def read_reset(site: Site, secret: str) -> Reset:
    now = site.clock()
    with site.database.read() as connection:
        account = _opened(connection, find_link(connection, LinkKind.RESET, secret, now))
        others = _other_ways_in(account)
        others = replace(others, links=others.links & (links.c.digest != digest_of(secret)))
        return Reset(account.username, preview_end(connection, others, now))


def set_password(site: Site, secret: str, password: str) -> SignIn:
    password_hash = hash_new_password(password, read_reset(site, secret).username)
    now = site.clock()
    with site.database.write() as connection:
        account = _opened(connection, redeem_link(connection, LinkKind.RESET, secret, now))
        store_password(connection, account.id, account.username, password_hash)
        end(connection, _other_ways_in(account), now)
        return start_for_account(connection, account.id, now)


def _other_ways_in(account: Account) -> Dependents:
    """Someone else may have had the old password. Setting the first one ends nothing."""
    return of_account(account.id) if account.has_password else NOTHING


def _opened(connection: Connection, link: AnyRow) -> Account:
    """The link's account, checked again: it may have gained a course or a role since then."""
    account = _account(connection, link.user_id)
    if link.enrolment_id is not None:
        member = member_of(connection, link)
        if member.user_id != account.id or _reaches_beyond(connection, account, member.id):
            raise DeadLink
    return account


def _account(connection: Connection, user_id: int) -> Account:
    [account] = load_accounts(connection, users.c.id == user_id)
    return account


def _reaches_beyond(connection: Connection, account: Account, enrolment_id: int) -> bool:
    """Whether the account is used outside this enrolment.

    A course that dropped the person counts too, since they still see their work there.
    """
    elsewhere = exists().where(enrolments.c.user_id == account.id, enrolments.c.id != enrolment_id)
    return not account.came_from_a_roster or bool(connection.scalar(select(elsewhere)))


# The first administrator, who is whoever can read the server's own output


_IS_ADMIN = users.c.role == str(SiteRole.ADMIN)


def needs_setup(site: Site) -> bool:
    with site.database.read() as connection:
        return not _admin_can_sign_in(connection)


def issue_setup_link(site: Site) -> Link | None:
    """For the operator alone. None once an administrator has a password."""
    with site.database.write() as connection:
        if _admin_can_sign_in(connection):
            return None
        return issue_link(connection, LinkKind.SETUP, "", site.clock())


def check_setup_link(site: Site, secret: str) -> None:
    with site.database.read() as connection:
        find_link(connection, LinkKind.SETUP, secret, site.clock())
        if _admin_can_sign_in(connection):
            raise DeadLink


def create_first_admin(site: Site, secret: str, username: str, password: str) -> SignIn:
    """An administrator whom `grader token` made may give that name, and so gains a password."""
    check_setup_link(site, secret)
    refuse({"username": username_fault(username)})
    password_hash, now = hash_new_password(password, username), site.clock()
    with site.database.write() as connection:
        redeem_link(connection, LinkKind.SETUP, secret, now)
        withdraw_links(connection, LinkKind.SETUP, true())
        user_id = insert_account(connection, username, SiteRole.ADMIN, now, made_by_operator=True)
        named = select(users.c.id).where(_IS_ADMIN, users.c.username == username)
        if (user_id := user_id or connection.scalar(named)) is None:
            raise InputError({"username": Message("Another account has this name.")})
        join_operator_accounts(connection, enrolments.c.username == username)
        store_password(connection, user_id, username, password_hash)
        return start_for_account(connection, user_id, now)


def _admin_can_sign_in(connection: Connection) -> bool:
    admins = select(users.c.id).join_from(users, credentials).where(_IS_ADMIN)
    return connection.scalar(admins.limit(1)) is not None


def invite_staff(site: Site, caller: Caller, username: str, role: str) -> Link:
    """Makes the account, and gives the link that sets its password."""
    require_admin(caller)
    refuse({"username": username_fault(username), "role": choice_fault(role, _INVITED_ROLES)})
    now = site.clock()
    with site.database.write() as connection:
        user_id = insert_account(connection, username, SiteRole(role), now)
        if user_id is None:
            raise InputError({"username": Message("Another account has this name.")})
        return _issue_reset(connection, caller, _account(connection, user_id), now)
