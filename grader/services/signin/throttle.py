"""Slows down guessing at a password, account by account.

No limit is on an address alone, which a whole classroom may share. A browser that has signed in
to the account before is counted by itself, so no stranger can use up its tries.
"""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection, delete

from grader.services.rate_limit import spend
from grader.services.site import Site
from grader.storage.tables import rate_windows

PERIOD = timedelta(minutes=5)
TRIES_FROM_ONE_SOURCE = 10
TRIES_FROM_ALL_STRANGERS = 100
_PREFIX = "sign-in "


@dataclass(frozen=True)
class Source:
    """`known_to` is the person whom this browser last signed in as, and `browser` its id then."""

    address: str
    known_to: str | None = None
    browser: str = ""


def count_try(site: Site, person: str, source: Source) -> None:
    """Before the password is checked, so that tries sent together all count. Raises TooOften."""
    now = site.clock()
    with site.database.write() as connection:
        spend(connection, _key(person, source), TRIES_FROM_ONE_SOURCE, now, PERIOD)
        if source.known_to != person:
            spend(connection, _PREFIX + person, TRIES_FROM_ALL_STRANGERS, now, PERIOD)


def forgive(site: Site, connection: Connection, person: str, source: Source) -> None:
    """Also sweeps away the counts that have run out."""
    over = rate_windows.c.key.startswith(_PREFIX) & (rate_windows.c.ends_at <= site.clock())
    forgiven = rate_windows.c.key == _key(person, source)
    connection.execute(delete(rate_windows).where(forgiven | over))


def _key(person: str, source: Source) -> str:
    where = source.browser if source.known_to == person else source.address
    return f"{_PREFIX}{person} from {where}"
