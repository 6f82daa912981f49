"""All accounts, as an administrator sees and invites them."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from grader.errors import InputError, Message
from grader.services.accounts import insert_account
from grader.services.callers import Caller, SiteRole
from grader.services.checks import choice_fault, refuse, username_fault
from grader.services.paging import FIRST_PAGE, Page, Paging
from grader.services.rights import require_admin
from grader.services.rows import from_row
from grader.services.signin.links import Link
from grader.services.signin.resets import issue_reset
from grader.services.site import Site
from grader.storage.tables import credentials, users

# Students come by a course's invitation instead.
_INVITED_ROLES = (SiteRole.INSTRUCTOR, SiteRole.ADMIN)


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


def invite_staff(site: Site, caller: Caller, username: str, role: str) -> Link:
    """Makes the account, and gives the link that sets its password."""
    require_admin(caller)
    refuse({"username": username_fault(username), "role": choice_fault(role, _INVITED_ROLES)})
    now = site.clock()
    with site.database.write() as connection:
        user_id = insert_account(connection, username, SiteRole(role), now)
        if user_id is None:
            raise InputError({"username": Message("Another account has this name.")})
        return issue_reset(connection, user_id, username, now)
