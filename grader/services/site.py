"""One installation, as every service sees it."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from sqlalchemy import select

from grader.plugins import Catalogue, load_catalogue
from grader.services.cache import Cache
from grader.settings import Settings
from grader.storage.database import Database
from grader.storage.database import DatabaseUnavailable as DatabaseUnavailable
from grader.storage.migrations import is_current, migrate
from grader.storage.statements import upsert
from grader.storage.tables import site_secrets

Clock = Callable[[], datetime]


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
    """Made by the first node that needs it, and the same on every node from then on."""
    stored = select(site_secrets.c.value).where(site_secrets.c.name == name)
    with database.read() as connection:
        if connection.scalar(stored) is None:
            new = upsert(connection.dialect, site_secrets).on_conflict_do_nothing()
            with database.transaction(connection):
                connection.execute(new, {"name": name, "value": secrets.token_urlsafe(48)})
        return str(connection.scalar(stored))


def is_ready(site: Site) -> bool:
    """Whether the database has this code's schema. Raises DatabaseUnavailable if it is away."""
    return is_current(site.database)
