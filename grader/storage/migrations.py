"""Brings a database up to the schema that this code needs."""

from functools import cache

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, select

from grader.bundle import bundled_folder
from grader.errors import OperatorError
from grader.storage.database import Database
from grader.storage.queue import create_queue, has_queue

_ADVISORY_LOCK = int.from_bytes(b"grader")


def migrate(database: Database) -> None:
    """All or nothing. Nodes that start together take turns, and the first does the work."""
    if is_current(database) and has_queue(database):
        return
    with database.read() as connection:
        _refuse_newer(connection)
        if database.file:
            database.use_write_ahead_log(connection)
            # SQLite alters a table by dropping it, which must not cascade to other tables.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        try:
            with database.transaction(connection):
                if not database.file:
                    connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
                command.upgrade(alembic_config(connection), "head")
                create_queue(database, connection)
        finally:
            connection.invalidate()


def is_current(database: Database) -> bool:
    with database.read() as connection:
        return _revision(connection) == _known_revisions()[0]


def alembic_config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(bundled_folder("migrations")).replace("%", "%%"))
    return config


def _refuse_newer(connection: Connection) -> None:
    revision = _revision(connection)
    if revision is not None and revision not in _known_revisions():
        raise OperatorError(
            f"The database has schema {revision}, which is newer than this version of the grader. "
            "Nothing was changed. Install the newer version again."
        )


def _revision(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


@cache
def _known_revisions() -> tuple[str, ...]:
    """Newest first."""
    scripts = ScriptDirectory.from_config(alembic_config())
    return tuple(script.revision for script in scripts.walk_revisions())
