"""API tokens: personal ones, and integration tokens that are confined to one course."""

import hashlib
import secrets
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, insert, select

from grader.errors import Message
from grader.services.base.audit import audit
from grader.services.base.checks import choice_fault, refuse, text_fault
from grader.services.base.paging import FIRST_PAGE, Page, Paging
from grader.services.base.refusals import NotFound, NotSignedIn
from grader.services.base.rights import (
    Access,
    Caller,
    Right,
    Scope,
    SiteRole,
    authorize,
    require_account,
)
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.people.issuers import Ending, end, hold_issuer, of_tokens, preview_end
from grader.storage.columns import LARGEST_ID
from grader.storage.statements import Prebuilt
from grader.storage.tables import tokens, users

# Lets a secret scanner, or a person, tell what a stray string is.
_PREFIX = "swg_"


@dataclass(frozen=True)
class Token:
    """`secret` is set only on a token that has just been issued: only its digest is stored.

    `ending` is what else would stop if the token were revoked.
    """

    id: int
    name: str
    scopes: list[str] | None
    created_at: datetime
    revoked_at: datetime | None
    secret: str | None
    ending: Ending


def digest_of(secret: str) -> str:
    """A fast hash is enough, since a random 256-bit secret cannot be guessed from it."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def authenticate(site: Site, secret: str) -> Caller:
    with site.database.read() as connection:
        row = _HOLDER.first(connection, digest=digest_of(secret))
    if row is None:
        raise NotSignedIn(Message("This token is unknown, or has been revoked."))
    scopes = None if row.scopes is None else frozenset(map(Scope, row.scopes))
    return Caller(
        row.username,
        row.id,
        SiteRole(row.role),
        row.course_id,
        scopes=scopes,
        token_id=row.token_id,
    )


def issue_token(site: Site, caller: Caller, name: str = "") -> Token:
    with site.database.write() as connection:
        return _issue(connection, caller, None, name, created_at=site.clock())


def list_tokens(site: Site, caller: Caller, paging: Paging = FIRST_PAGE) -> Page[Token]:
    with site.database.read() as connection:
        return _page(connection, _personal(caller), paging, site.clock())


def revoke_token(site: Site, caller: Caller, token_id: int) -> None:
    with site.database.write() as connection:
        _revoke(connection, _personal(caller), token_id, site.clock())


def revoke_all_tokens(site: Site, caller: Caller) -> int:
    """Revoke the caller's personal and integration tokens, and return how many were active."""
    theirs = of_tokens(tokens.c.user_id == require_account(caller))
    with site.database.write() as connection:
        return end(connection, theirs, site.clock())


def issue_integration_token(
    site: Site, caller: Caller, course: str, name: str, scopes: Collection[str]
) -> Token:
    """The token acts as its issuer, so it can never do more than the issuer still can."""
    now = site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.MANAGE_COURSE)
        require_account(caller)
        for scope in scopes or [""]:
            refuse({"scopes": choice_fault(scope, Scope)})
        limits = {"course_id": access.course.id, "scopes": sorted(set(scopes))}
        token = _issue(connection, caller, access, name, created_at=now, **limits)
        details = {"id": token.id, "name": name, "scopes": token.scopes}
        audit(connection, access, "token.issued", details, now)
    return token


def list_integration_tokens(
    site: Site, caller: Caller, course: str, paging: Paging = FIRST_PAGE
) -> Page[Token]:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.MANAGE_COURSE)
        return _page(connection, tokens.c.course_id == access.course.id, paging, site.clock())


def revoke_integration_token(site: Site, caller: Caller, course: str, token_id: int) -> None:
    now = site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.MANAGE_COURSE)
        _revoke(connection, tokens.c.course_id == access.course.id, token_id, now)
        audit(connection, access, "token.revoked", {"id": token_id}, now)


def _personal(caller: Caller) -> ColumnElement[bool]:
    return (tokens.c.user_id == require_account(caller)) & tokens.c.course_id.is_(None)


def _issue(
    connection: Connection, caller: Caller, access: Access | None, name: str, **values: Any
) -> Token:
    values |= {"user_id": require_account(caller), "issuer_token_id": caller.token_id}
    refuse({"name": text_fault(name)})
    hold_issuer(connection, caller, access)
    secret = _PREFIX + secrets.token_urlsafe(32)
    new = insert(tokens).values(digest=digest_of(secret), name=name, **values)
    row = connection.execute(new.returning(tokens)).one()
    return from_row(Token, row, secret=secret, ending=Ending())


def _page(
    connection: Connection, among: ColumnElement[bool], paging: Paging, now: datetime
) -> Page[Token]:
    def token(row: Any) -> Token:
        ending = preview_end(connection, of_tokens(tokens.c.id == row.id), now)
        # The first name is the token's own.
        return from_row(Token, row, secret=None, ending=replace(ending, tokens=ending.tokens[1:]))

    rows = connection.execute(paging.newest_first(select(tokens).where(among), tokens.c.id)).all()
    return paging.page(rows, token)


def _revoke(
    connection: Connection, among: ColumnElement[bool], token_id: int, now: datetime
) -> None:
    that = tokens.c.id == token_id
    if not (
        0 < token_id <= LARGEST_ID and connection.scalar(select(tokens.c.id).where(among, that))
    ):
        raise NotFound(Message("There is no such token."))
    end(connection, of_tokens(that), now)


_HOLDER = Prebuilt(
    select(
        *users.c["id", "username", "role"],
        *tokens.c["course_id", "scopes"],
        tokens.c.id.label("token_id"),
    )
    .join_from(tokens, users)
    .where(tokens.c.digest == bindparam("digest"), tokens.c.revoked_at.is_(None))
)
