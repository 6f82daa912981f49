"""The tool's signing keys. They live in the database, so every node signs with the same one."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select, update

from grader.lti import ToolKey
from grader.services.callers import Caller
from grader.services.rights import require_admin
from grader.services.rows import from_row
from grader.services.site import Site
from grader.storage.statements import upsert
from grader.storage.tables import lti_keys

OVERLAP = timedelta(days=7)


@dataclass(frozen=True)
class ListedKey:
    generation: int
    key: ToolKey
    created_at: datetime
    listed_until: datetime | None


def listed_keys(site: Site) -> list[ListedKey]:
    """The one that signs comes first. It is made when it is first needed."""
    still = lti_keys.c.listed_until.is_(None) | (lti_keys.c.listed_until > site.clock())
    query = select(lti_keys).where(still).order_by(lti_keys.c.generation.desc())
    with site.database.read() as connection:
        rows = connection.execute(query).all()
    if not rows:
        _add(site, 1)
        return listed_keys(site)
    return [from_row(ListedKey, row, key=from_row(ToolKey, row)) for row in rows]


def signing_key(site: Site) -> ToolKey:
    return listed_keys(site)[0].key


def rotate_key(site: Site, caller: Caller, *, withdraw: bool = False) -> ToolKey:
    """`withdraw` takes the earlier keys off the list at once, as after a leak."""
    require_admin(caller)
    _add(site, listed_keys(site)[0].generation + 1, timedelta() if withdraw else OVERLAP)
    return signing_key(site)


def _add(site: Site, generation: int, overlap: timedelta = OVERLAP) -> None:
    now, key = site.clock(), ToolKey.generate()
    until = lti_keys.c.listed_until
    earlier = (lti_keys.c.generation < generation, until.is_(None) | (until > now + overlap))
    with site.database.write() as connection:
        new = upsert(connection.dialect, lti_keys).on_conflict_do_nothing()
        connection.execute(new, {"generation": generation, "created_at": now, **vars(key)})
        connection.execute(update(lti_keys).where(*earlier).values(listed_until=now + overlap))
