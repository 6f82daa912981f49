"""Accounts: making and finding them, and joining the operator's accounts to rosters."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, exists, select, update

from grader.errors import InputError, Message
from grader.services.base.checks import refuse, username_fault
from grader.services.base.paging import FIRST_PAGE, Page, Paging
from grader.services.base.rights import Caller, SiteRole, require_admin
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.storage.statements import upsert
from grader.storage.tables import credentials, enrolments, users


def ensure_account(site: Site, username: str, role: SiteRole | None = None) -> Caller:
    """For the operator alone. An account that exists keeps its role, unless one is given."""
    refuse({"username": username_fault(username)})
    with site.database.write() as connection:
        new = upsert(connection.dialect, users).values(
            username=username,
            role=str(role or SiteRole.STUDENT),
            made_by_operator=True,
            created_at=site.clock(),
        )
        kept = {"role": new.excluded.role if role else users.c.role}
        stored = new.on_conflict_do_update(index_elements=["username"], set_=kept)
        user = connection.execute(stored.returning(users)).one()
        join_operator_accounts(connection, enrolments.c.username == username)
    return Caller(user.username, user.id, SiteRole(user.role))


def insert_account(
    connection: Connection,
    username: str,
    role: SiteRole,
    now: datetime,
    *,
    made_by_operator: bool = False,
) -> int | None:
    """The new account's id, or None if the name is taken."""
    new = upsert(connection.dialect, users).values(
        username=username, role=str(role), made_by_operator=made_by_operator, created_at=now
    )
    user_id: int | None = connection.scalar(new.on_conflict_do_nothing().returning(users.c.id))
    return user_id


def find_account(site: Site, username: str) -> Caller:
    """For the operator or an administrator alone."""
    refuse({"username": username_fault(username)})
    with site.database.read() as connection:
        user = connection.execute(select(users).where(users.c.username == username)).first()
    if user is None:
        raise InputError({"username": Message("There is no account called {name}.", name=username)})
    return Caller(user.username, user.id, SiteRole(user.role))


def join_operator_accounts(connection: Connection, among: ColumnElement[bool]) -> None:
    """Give each of these enrolments the account of its name, if the operator made that account.

    Any other account chose its own name, so the same name proves nothing about the person.
    """
    other = enrolments.alias()
    in_course_already = (
        exists()
        .where(other.c.user_id == users.c.id, other.c.course_id == enrolments.c.course_id)
        .correlate_except(other)
    )
    account = (
        select(users.c.id)
        .where(users.c.username == enrolments.c.username, users.c.made_by_operator)
        .where(~in_course_already)
        .scalar_subquery()
    )
    unjoined = update(enrolments).where(among, enrolments.c.user_id.is_(None), account.is_not(None))
    connection.execute(unjoined.values(user_id=account))


@dataclass(frozen=True)
class Account:
    username: str
    role: str
    has_password: bool
    created_at: datetime


def list_accounts(
    site: Site, caller: Caller, containing: str = "", paging: Paging = FIRST_PAGE
) -> Page[Account]:
    require_admin(caller)
    query = (
        select(users, credentials.c.user_id.is_not(None).label("has_password"))
        .outerjoin_from(users, credentials)
        .where(users.c.username.icontains(containing, autoescape=True))
    )
    with site.database.read() as connection:
        rows = connection.execute(paging.newest_first(query, users.c.id)).all()
    return paging.page(rows, lambda row: from_row(Account, row))
