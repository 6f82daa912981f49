"""Brings a database up to the schema that this code needs."""

import logging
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
from grader.storage.sqlite import new_backup_path, take_snapshot, write_lock

logger = logging.getLogger(__name__)

_ADVISORY_LOCK = int.from_bytes(b"grader")


def migrate(database: Database) -> None:
    """Migrate in one transaction. Nodes that start together take turns, and the first does it."""
    if is_current(database) and has_queue(database):
        return
    with database.read() as connection:
        refuse_newer(_revision(connection))
        if database.file:
            with write_lock(database.file):
                # This lets readers go on while one process writes. The file remembers it.
                connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()
            # SQLite alters a table by dropping it, which must not cascade to other tables.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        try:
            with database.transaction(connection):
                if not database.file:
                    connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
                _back_up_if_behind(database, _revision(connection))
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


def refuse_newer(revision: str | None) -> None:
    if revision is not None and revision not in _known_revisions():
        raise OperatorError(
            f"The database has schema {revision}, which is newer than this version of the grader. "
            "Nothing was changed. Install the newer version again."
        )


def _back_up_if_behind(database: Database, revision: str | None) -> None:
    """This runs under the migration's lock, so the backup is complete and made only once."""
    if database.file and revision in _known_revisions()[1:]:
        backup = new_backup_path(database.file, f"before-upgrade-from-{revision}")
        take_snapshot(database.file, backup)
        logger.warning("The database is being upgraded. Its backup is %s", backup)


def _revision(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


@cache
def _known_revisions() -> tuple[str, ...]:
    """Newest first."""
    scripts = ScriptDirectory.from_config(alembic_config())
    return tuple(script.revision for script in scripts.walk_revisions())
