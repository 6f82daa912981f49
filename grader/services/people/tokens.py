"""API tokens: personal ones, and integration tokens that are confined to one course."""

import hashlib
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, func, insert, select, update

from grader.errors import Message
from grader.services.base.audit import audit
from grader.services.base.checks import choice_fault, refuse, text_fault
from grader.services.base.paging import FIRST_PAGE, Page, Paging
from grader.services.base.refusals import NotFound, NotSignedIn
from grader.services.base.rights import Caller, Right, Scope, SiteRole, authorize, require_account
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.storage.columns import LARGEST_ID
from grader.storage.statements import Prebuilt
from grader.storage.tables import tokens, users

# Lets a secret scanner, or a person, tell what a stray string is.
_PREFIX = "swg_"


@dataclass(frozen=True)
class Token:
    """`secret` is set only on a token that has just been issued: only its digest is stored."""

    id: int
    name: str
    scopes: list[str] | None
    created_at: datetime
    revoked_at: datetime | None
    secret: str | None


def digest_of(secret: str) -> str:
    """A fast hash is enough, since a random 256-bit secret cannot be guessed from it."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def authenticate(site: Site, secret: str) -> Caller:
    with site.database.read() as connection:
        row = _HOLDER.first(connection, digest=digest_of(secret))
    if row is None:
        raise NotSignedIn(Message("This token is unknown, or has been revoked."))
    scopes = None if row.scopes is None else frozenset(map(Scope, row.scopes))
    return Caller(row.username, row.id, SiteRole(row.role), row.course_id, scopes=scopes)


def issue_token(site: Site, caller: Caller, name: str = "") -> Token:
    user_id = require_account(caller)
    with site.database.write() as connection:
        return _issue(connection, name, user_id=user_id, created_at=site.clock())


def list_tokens(site: Site, caller: Caller, paging: Paging = FIRST_PAGE) -> Page[Token]:
    with site.database.read() as connection:
        return _page(connection, _personal(caller), paging)


def revoke_token(site: Site, caller: Caller, token_id: int) -> None:
    with site.database.write() as connection:
        _revoke(connection, _personal(caller), token_id, site.clock())


def revoke_all_tokens(site: Site, caller: Caller) -> int:
    """Revoke the caller's personal and integration tokens, and return how many were active."""
    with site.database.write() as connection:
        return revoke_tokens_of(connection, require_account(caller), site.clock())


def revoke_tokens_of(connection: Connection, user_id: int, now: datetime) -> int:
    good = (tokens.c.user_id == user_id, tokens.c.revoked_at.is_(None))
    return connection.execute(update(tokens).where(*good).values(revoked_at=now)).rowcount


def issue_integration_token(
    site: Site, caller: Caller, course: str, name: str, scopes: Collection[str]
) -> Token:
    """The token acts as its issuer, so it can never do more than the issuer still can."""
    now = site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.MANAGE_COURSE)
        user_id = require_account(caller)
        for scope in scopes or [""]:
            refuse({"scopes": choice_fault(scope, Scope)})
        limits = {"course_id": access.course.id, "scopes": sorted(set(scopes))}
        token = _issue(connection, name, user_id=user_id, created_at=now, **limits)
        details = {"id": token.id, "name": name, "scopes": token.scopes}
        audit(connection, access, "token.issued", details, now)
    return token


def list_integration_tokens(
    site: Site, caller: Caller, course: str, paging: Paging = FIRST_PAGE
) -> Page[Token]:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.MANAGE_COURSE)
        return _page(connection, tokens.c.course_id == access.course.id, paging)


def revoke_integration_token(site: Site, caller: Caller, course: str, token_id: int) -> None:
    now = site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.MANAGE_COURSE)
        _revoke(connection, tokens.c.course_id == access.course.id, token_id, now)
        audit(connection, access, "token.revoked", {"id": token_id}, now)


def _personal(caller: Caller) -> ColumnElement[bool]:
    return (tokens.c.user_id == require_account(caller)) & tokens.c.course_id.is_(None)


def _issue(connection: Connection, name: str, **values: Any) -> Token:
    refuse({"name": text_fault(name)})
    secret = _PREFIX + secrets.token_urlsafe(32)
    new = insert(tokens).values(digest=digest_of(secret), name=name, **values)
    return from_row(Token, connection.execute(new.returning(tokens)).one(), secret=secret)


def _page(connection: Connection, among: ColumnElement[bool], paging: Paging) -> Page[Token]:
    rows = connection.execute(paging.newest_first(select(tokens).where(among), tokens.c.id)).all()
    return paging.page(rows, lambda row: from_row(Token, row, secret=None))


def _revoke(
    connection: Connection, among: ColumnElement[bool], token_id: int, now: datetime
) -> None:
    since = func.coalesce(tokens.c.revoked_at, bindparam("now", now, tokens.c.revoked_at.type))
    revoked = update(tokens).where(among, tokens.c.id == token_id).values(revoked_at=since)
    if not (0 < token_id <= LARGEST_ID and connection.execute(revoked).rowcount):
        raise NotFound(Message("There is no such token."))


_HOLDER = Prebuilt(
    select(*users.c["id", "username", "role"], *tokens.c["course_id", "scopes"])
    .join_from(tokens, users)
    .where(tokens.c.digest == bindparam("digest"), tokens.c.revoked_at.is_(None))
)
