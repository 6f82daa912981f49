"""The right to send one link's grades. One worker has it, so they leave in order."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from threading import Event, Thread
from typing import Any

from sqlalchemy import ColumnElement, Connection, update

from grader.services.site import DatabaseUnavailable, Site
from grader.storage.tables import lti_links

TERM = timedelta(seconds=10)


@dataclass(frozen=True)
class Lease:
    """`link` is the row as it was when the lease was taken."""

    link: Any

    def write(self, connection: Connection, **values: object) -> bool:
        """False if the lease is lost: it ran out, or the link now leads elsewhere."""
        held = update(lti_links).filter_by(id=self.link.id, holder=self.link.holder)
        return bool(connection.execute(held.values(values)).rowcount)


def is_free(now: datetime) -> ColumnElement[bool]:
    return lti_links.c.free_at.is_(None) | (lti_links.c.free_at <= now)


@contextmanager
def leasing(site: Site, link_id: int) -> Iterator[Lease | None]:
    """It is renewed in the background, since a slow LMS can take longer than a term to answer."""
    now = site.clock()
    free = (
        update(lti_links).filter_by(id=link_id).where(is_free(now), lti_links.c.grades.is_not(None))
    )
    with site.database.write() as connection:
        taken = free.values(holder=secrets.token_hex(12), free_at=now + TERM)
        link = connection.execute(taken.returning(lti_links)).first()
    if link is None:
        yield None
        return
    lease, done = Lease(link), Event()
    renewer = Thread(target=_renew, args=[site, lease, done], daemon=True)
    renewer.start()
    try:
        yield lease
    finally:
        done.set()
        renewer.join()
    # After a crash the lease runs out instead, which spaces the tries.
    with site.database.write() as connection:
        lease.write(connection, holder=None, free_at=None)


def _renew(site: Site, lease: Lease, done: Event) -> None:
    while not done.wait(TERM.total_seconds() / 3):
        with suppress(DatabaseUnavailable), site.database.write() as connection:
            lease.write(connection, free_at=site.clock() + TERM)
