"""Accounts: making, finding and disabling them, and joining the operator's accounts to rosters."""

from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, exists, select, union, update

from grader.errors import InputError, Message
from grader.services.base.checks import choice_fault, refuse, username_fault
from grader.services.base.refusals import Conflict
from grader.services.base.rights import Caller, SiteRole, require_admin
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.base.versions import Expected, State, require_version
from grader.services.people.issuers import (
    NOTHING,
    Ending,
    end,
    of_account,
    of_administrator,
    preview_end,
)
from grader.storage.columns import folded
from grader.storage.statements import upsert
from grader.storage.tables import credentials, enrolments, users


def ensure_account(site: Site, username: str, role: SiteRole | None = None) -> Caller:
    """For the operator alone. An account that exists keeps its role, unless one is given."""
    refuse({"username": username_fault(username)})
    with site.database.write() as connection:
        was = connection.scalar(select(users.c.role).where(users.c.username == username))
        new = upsert(connection.dialect, users).values(
            username=username,
            role=str(role or SiteRole.STUDENT),
            made_by_operator=True,
            created_at=site.clock(),
        )
        kept = {"role": new.excluded.role if role else users.c.role}
        stored = new.on_conflict_do_update(index_elements=["username"], set_=kept)
        user = connection.execute(stored.returning(users)).one()
        if was == SiteRole.ADMIN and user.role != SiteRole.ADMIN:
            end(connection, of_administrator(user.id), site.clock())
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
    id: int
    username: str
    role: str
    made_by_operator: bool
    has_password: bool
    created_at: datetime
    disabled_at: datetime | None

    @property
    def disabled(self) -> bool:
        return self.disabled_at is not None

    @property
    def came_from_a_roster(self) -> bool:
        return self.role == SiteRole.STUDENT and not self.made_by_operator

    @property
    def state(self) -> State:
        return {"role": self.role, "disabled": self.disabled}


def load_accounts(connection: Connection, among: ColumnElement[bool]) -> list[Account]:
    """Newest first."""
    has_password = exists().where(credentials.c.user_id == users.c.id).label("has_password")
    query = select(users, has_password).where(among).order_by(users.c.id.desc())
    return [from_row(Account, row) for row in connection.execute(query)]


def accounts_called(name: str) -> ColumnElement[bool]:
    """The accounts that this name signs in to: by their own name, or one on a roster."""
    wanted, first = folded(name), credentials.alias()
    return users.c.id.in_(
        union(
            select(users.c.id).where(users.c.folded_name == wanted).correlate(None),
            select(first.c.user_id).where(first.c.short_name == wanted),
            select(enrolments.c.user_id).where(enrolments.c.folded_name == wanted).correlate(None),
        )
    )


# What an administrator does to an account


@dataclass(frozen=True)
class AccountChange:
    dry_run: bool
    account: Account
    ending: Ending


def change_account(
    site: Site,
    caller: Caller,
    username: str,
    *,
    role: str | None = None,
    disabled: bool | None = None,
    end_access: bool = False,
    dry_run: bool = False,
    expected: Expected = None,
) -> AccountChange:
    """`end_access` ends every sign-in, token and link, as disabling does. The password stays."""
    require_admin(caller)
    refuse({"role": choice_fault(role, SiteRole)})
    that, now = users.c.id == find_account(site, username).user_id, site.clock()
    with site.database.read() if dry_run else site.database.write() as connection:
        connection.execute(select(users.c.id).where(that).with_for_update(key_share=True)).all()
        [old] = load_accounts(connection, that)
        new = replace(old, role=role or old.role)
        if disabled is not None and disabled != old.disabled:
            new = replace(new, disabled_at=now if disabled else None)
        require_version(expected, old.state, new.state)
        if old.id == caller.user_id and new != old:
            raise Conflict(Message("Ask another administrator to change your own account."))
        dependents = NOTHING
        if end_access or new.disabled:
            dependents = of_account(old.id)
        elif old.role == SiteRole.ADMIN and new.role != SiteRole.ADMIN:
            dependents = of_administrator(old.id)
        outcome = AccountChange(dry_run, new, preview_end(connection, dependents, now))
        if not dry_run:
            connection.execute(
                update(users).where(that).values(role=new.role, disabled_at=new.disabled_at)
            )
            end(connection, dependents, now)
    return outcome
