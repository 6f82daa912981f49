"""Counts uses in the database, so that one limit holds across all workers and nodes.

Every request also draws on an allowance of processor time, which is in `allowances.py`.
"""

from datetime import datetime, timedelta

from sqlalchemy import Connection, Dialect, Insert, bindparam, case

from grader.services.base.allowances import MINUTE
from grader.services.base.refusals import TooOften
from grader.services.base.site import Site
from grader.storage.columns import Moment
from grader.storage.statements import Prebuilt, upsert
from grader.storage.tables import rate_windows


def count_use(
    connection: Connection, key: str, limit: int, now: datetime, period: timedelta = MINUTE
) -> None:
    """Count one use in the caller's transaction, and raise TooOften if it is over the limit.

    A period starts at its first use. A limit of 0 means no limit.
    """
    if limit == 0:
        return
    window = _COUNT_USE.first(connection, key=key, ends_at=now + period, used=1, now=now)
    if window.used > limit:
        raise TooOften.until(window.ends_at, now)


def count_try(site: Site, person: str) -> None:
    """Call it before a submission is read and marked. It needs no query. Raises TooOften."""
    site.tries.count(person, site.settings.rate_limit, site.clock())


def count_stored(site: Site, connection: Connection, person: str) -> None:
    """Count an attempt across all nodes, in the transaction that stores it. Raises TooOften."""
    now = site.clock()
    try:
        count_use(connection, person, site.settings.rate_limit, now)
    except TooOften as refusal:
        site.tries.stop(person, now + timedelta(seconds=refusal.seconds))
        raise


def _count_use(dialect: Dialect) -> Insert:
    new = upsert(dialect, rate_windows)
    ended = rate_windows.c.ends_at <= bindparam("now", type_=Moment)
    return new.on_conflict_do_update(
        index_elements=["key"],
        set_={
            "ends_at": case((ended, new.excluded.ends_at), else_=rate_windows.c.ends_at),
            "used": case((ended, 1), else_=rate_windows.c.used + 1),
        },
    ).returning(*rate_windows.c["ends_at", "used"])


_COUNT_USE = Prebuilt(_count_use)


def person_key(user_id: int | None, enrolment_id: int | None) -> str:
    """Identifies a person in rate limits, idempotency keys and logs."""
    return f"user:{user_id}" if user_id is not None else f"enrolment:{enrolment_id}"


def help_key(person: str) -> str:
    """Help has a limit of its own, so that it never keeps anyone from submitting."""
    return f"help:{person}"


def words_key(person: str) -> str:
    """Saving words has a limit of its own too."""
    return f"words:{person}"
