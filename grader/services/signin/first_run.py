"""The first administrator, made by whoever can read the server's own output."""

from sqlalchemy import Connection, select, true

from grader.errors import InputError, Message
from grader.services.accounts import insert_account, join_operator_accounts
from grader.services.callers import SiteRole
from grader.services.checks import refuse, username_fault
from grader.services.signin import links, passwords
from grader.services.signin.links import DeadLink, Kind, Link
from grader.services.signin.sessions import SignIn, start_for_account
from grader.services.site import Site
from grader.storage.tables import credentials, enrolments, users

_IS_ADMIN = users.c.role == str(SiteRole.ADMIN)


def needs_setup(site: Site) -> bool:
    with site.database.read() as connection:
        return not _admin_can_sign_in(connection)


def issue_setup_link(site: Site) -> Link | None:
    """For the operator alone. None once an administrator has a password."""
    with site.database.write() as connection:
        if _admin_can_sign_in(connection):
            return None
        return links.issue(connection, Kind.SETUP, "", site.clock())


def check_setup_link(site: Site, secret: str) -> None:
    with site.database.read() as connection:
        links.look_up(connection, Kind.SETUP, secret, site.clock())
        if _admin_can_sign_in(connection):
            raise DeadLink


def create_first_admin(site: Site, secret: str, username: str, password: str) -> SignIn:
    """An administrator whom `grader token` made may give that name, and so gains a password."""
    check_setup_link(site, secret)
    refuse({"username": username_fault(username)})
    password_hash, now = passwords.hash_new(password, username), site.clock()
    with site.database.write() as connection:
        links.use_up(connection, Kind.SETUP, secret, now)
        links.withdraw(connection, Kind.SETUP, true())
        user_id = insert_account(connection, username, SiteRole.ADMIN, now, made_by_operator=True)
        named = select(users.c.id).where(_IS_ADMIN, users.c.username == username)
        if (user_id := user_id or connection.scalar(named)) is None:
            raise InputError({"username": Message("Another account has this name.")})
        join_operator_accounts(connection, enrolments.c.username == username)
        passwords.store(connection, user_id, username, password_hash)
        return start_for_account(connection, user_id, now)


def _admin_can_sign_in(connection: Connection) -> bool:
    admins = select(users.c.id).join_from(users, credentials).where(_IS_ADMIN)
    return connection.scalar(admins.limit(1)) is not None
