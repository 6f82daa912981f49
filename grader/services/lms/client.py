"""This installation's side of LTI: its signing keys, its client and its one-time secrets.

Keys and secrets live in the database, so every node has the same ones.
"""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, delete, insert, select, update

from grader.errors import Message
from grader.lti import LtiClient, OutboundPolicy, ToolKey
from grader.services.base.rights import Caller, require_admin
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.people.tokens import digest_of
from grader.storage.statements import upsert
from grader.storage.tables import lti_keys, lti_tickets

OVERLAP = timedelta(days=7)


# Signing keys


@dataclass(frozen=True)
class ListedKey:
    generation: int
    key: ToolKey
    created_at: datetime
    listed_until: datetime | None


def listed_keys(site: Site) -> list[ListedKey]:
    """The published keys, with the current signing key first. It is created on first use."""
    still = lti_keys.c.listed_until.is_(None) | (lti_keys.c.listed_until > site.clock())
    query = select(lti_keys).where(still).order_by(lti_keys.c.generation.desc())
    with site.database.read() as connection:
        rows = connection.execute(query).all()
    if not rows:
        _add_key(site, 1)
        return listed_keys(site)
    return [from_row(ListedKey, row, key=from_row(ToolKey, row)) for row in rows]


def signing_key(site: Site) -> ToolKey:
    return listed_keys(site)[0].key


def rotate_key(site: Site, caller: Caller, *, withdraw: bool = False) -> ToolKey:
    """Start signing with a new key. `withdraw` unpublishes the old ones at once, after a leak."""
    require_admin(caller)
    _add_key(site, listed_keys(site)[0].generation + 1, timedelta() if withdraw else OVERLAP)
    return signing_key(site)


def _add_key(site: Site, generation: int, overlap: timedelta = OVERLAP) -> None:
    now, key = site.clock(), ToolKey.generate()
    until = lti_keys.c.listed_until
    earlier = (lti_keys.c.generation < generation, until.is_(None) | (until > now + overlap))
    with site.database.write() as connection:
        new = upsert(connection.dialect, lti_keys).on_conflict_do_nothing()
        connection.execute(new, {"generation": generation, "created_at": now, **vars(key)})
        connection.execute(update(lti_keys).where(*earlier).values(listed_until=now + overlap))


# The client


def client_of(site: Site) -> LtiClient:
    """Each process has one client, which caches access tokens and the platforms' public keys."""

    def make() -> LtiClient:
        given = site.settings
        policy = OutboundPolicy(given.lms_allow_private, given.lms_allow_http, given.lms_ca_file)
        return LtiClient(partial(signing_key, site), site.clock, policy)

    return site.clients.get(LtiClient, make)


# A failed call's message is stored untranslated, to be shown later in the reader's language


def message_to_json(reason: Message | None) -> object:
    return reason and [reason.template, {name: str(value) for name, value in reason.values.items()}]


def message_from_json(reason: Any) -> Message | None:
    return Message(reason[0], **reason[1]) if reason else None


# One-time secrets


Content = Mapping[str, Any]


@dataclass(frozen=True)
class OneTimeSecrets:
    kind: str
    lifetime: timedelta

    def issue(self, site: Site, content: Content, secret: str | None = None) -> str:
        now, secret = site.clock(), secret or secrets.token_urlsafe(32)
        row = {"digest": digest_of(secret), "kind": self.kind, "content": content}
        with site.database.write() as connection:
            connection.execute(delete(lti_tickets).where(lti_tickets.c.expires_at <= now))
            connection.execute(insert(lti_tickets).values(expires_at=now + self.lifetime), row)
        return secret

    def peek(self, site: Site, secret: str) -> Content | None:
        with site.database.read() as connection:
            query = select(lti_tickets.c.content).where(self._is(site, secret))
            content: Content | None = connection.scalar(query)
        return content

    def take(self, site: Site, secret: str) -> Content | None:
        """Use the secret up. If several requests race for it, only one gets its content."""
        taken = delete(lti_tickets).where(self._is(site, secret))
        with site.database.write() as connection:
            content: Content | None = connection.scalar(taken.returning(lti_tickets.c.content))
        return content

    def _is(self, site: Site, secret: str) -> ColumnElement[bool]:
        return (
            (lti_tickets.c.digest == digest_of(secret))
            & (lti_tickets.c.kind == self.kind)
            & (lti_tickets.c.expires_at > site.clock())
        )
