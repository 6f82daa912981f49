"""Secrets that are good once, on whichever node they are shown. Only their digests are stored."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, delete, insert, select

from grader.services.site import Site
from grader.services.tokens import digest_of
from grader.storage.tables import lti_tickets

Content = Mapping[str, Any]


@dataclass(frozen=True)
class Tickets:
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
        """Of all who ask, however close together, one gets it."""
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
