"""One installation, as every service sees it: its settings, database, exercises and caches."""

import gc
import secrets
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from threading import Lock
from typing import TypeVar, cast

from sqlalchemy import select

from grader.plugins import Catalogue, load_catalogue
from grader.services.base.allowances import Allowances, Tries
from grader.settings import Settings
from grader.storage.database import Database
from grader.storage.database import DatabaseUnavailable as DatabaseUnavailable
from grader.storage.migrations import is_current, migrate
from grader.storage.statements import upsert
from grader.storage.tables import site_secrets

T = TypeVar("T")

Clock = Callable[[], datetime]

# Python's default of 700 new objects would start a collection every few requests.
_COLLECT_AFTER = 10_000


class Cache:
    """A bounded cache that drops the least recently used value first.

    A value must never change for its key, since one worker cannot clear another worker's cache.
    """

    def __init__(self, size: int) -> None:
        self._free: float = size
        self._values: OrderedDict[Hashable, tuple[object, float]] = OrderedDict()
        self._lock = Lock()

    def get(
        self, key: Hashable, make: Callable[[], T], room: Callable[[T], float] = lambda _: 1
    ) -> T:
        """The cached value, or a new one from `make`. `room` says how much space it takes."""
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
                return cast(T, self._values[key][0])
        value = make()
        with self._lock:
            if key not in self._values:
                self._values[key] = value, (taken := room(value))
                self._free -= taken
            while self._free < 0 and self._values:
                _, (_, freed) = self._values.popitem(last=False)
                self._free += freed
        return value


def system_clock() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True)
class Site:
    settings: Settings
    database: Database
    catalogue: Catalogue
    secret_key: str = field(repr=False)
    clock: Clock = system_clock
    posed_problems: Cache = field(default_factory=lambda: Cache(1024))
    assignments: Cache = field(default_factory=lambda: Cache(256))
    course_exercises: Cache = field(default_factory=lambda: Cache(256))
    clients: Cache = field(default_factory=lambda: Cache(1))
    allowances: Allowances = field(default_factory=Allowances)
    tries: Tries = field(default_factory=Tries)


def open_site(settings: Settings, clock: Clock = system_clock) -> Site:
    """Migrate and load the exercises. No connection stays open, so the process may fork."""
    database = Database(settings)
    database.mark_in_use()
    migrate(database)
    secret_key = settings.secret_key or shared_secret(database, "secret_key")
    database.close()
    catalogue = load_catalogue(settings.exercise_path, settings.plugin_seconds)
    return Site(settings, database, catalogue, secret_key, clock)


def shared_secret(database: Database, name: str) -> str:
    """A stored secret. The first node that needs it creates it, and all nodes share it."""
    stored = select(site_secrets.c.value).where(site_secrets.c.name == name)
    with database.read() as connection:
        if connection.scalar(stored) is None:
            new = upsert(connection.dialect, site_secrets).on_conflict_do_nothing()
            with database.transaction(connection):
                connection.execute(new, {"name": name, "value": secrets.token_urlsafe(48)})
        return str(connection.scalar(stored))


def is_ready(site: Site) -> bool:
    """Whether the database has this code's schema. Raises DatabaseUnavailable in an outage."""
    if not is_current(site.database):
        return False
    site.database.require_writable()
    return True


def tune_garbage_collector() -> None:
    """Make collections rarer and cheaper. Call it once everything is loaded, before any fork.

    Scanning the loaded objects would be slow, and would copy memory that forked workers share.
    """
    gc.freeze()
    gc.set_threshold(_COLLECT_AFTER)
