"""Backs up and restores a SQLite installation, and moves one to PostgreSQL."""

import hashlib
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, Text, func, inspect, select, table, text, type_coerce

from grader.errors import OperatorError
from grader.settings import Settings
from grader.storage.columns import Json
from grader.storage.database import Database, database_url, sqlite_file
from grader.storage.migrations import migrate, refuse_newer
from grader.storage.queue import TABLE_PREFIX
from grader.storage.sqlite import exclusive_use, flush, in_use_file, new_backup_path, take_snapshot
from grader.storage.tables import metadata

_SIDE_FILES = ("-wal", "-shm", "-journal")

_BATCH = 500
# It is called with each table's name and number of rows, once they are verified.
Report = Callable[[str, int], None]


def back_up(settings: Settings, target: Path | None = None) -> Path:
    """It never migrates, so any version can back up any database. `target` may be a folder."""
    file = _sqlite_file_of(settings, "pg_dump")
    if not file.is_file():
        raise OperatorError(f"There is no database at {file}. Check GRADER_DATA_DIR.")
    usual = new_backup_path(file, "grader")
    target = target / usual.name if target and target.is_dir() else target or usual
    take_snapshot(file, target)
    return target


def restore(settings: Settings, backup: Path) -> Path | None:
    """Returns where the database that was there is now kept.

    The old database stays in its place, whole, until one rename replaces it. So a restore that is
    killed at any point leaves either the old database or the restored one.
    """
    file = _sqlite_file_of(settings, "pg_restore").resolve()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with exclusive_use(file), _workspace(file) as folder:
            draft = folder / "restored" / file.name
            refuse_newer(take_snapshot(backup, draft))
            with closing(sqlite3.connect(draft)) as connection:
                connection.execute("PRAGMA journal_mode = WAL")
            _give_to_owner(file, draft, in_use_file(file))
            kept = _keep_copy(file, folder)
            if kept and _merge_log(file):
                _merge_log(kept)
            # SQLite would apply the old database's log to the restored one.
            for suffix in _SIDE_FILES:
                Path(f"{file}{suffix}").unlink(missing_ok=True)
            flush(file.parent)
            draft.rename(file)
            flush(file.parent)
    except (OSError, sqlite3.Error) as error:
        raise OperatorError(f"{backup} cannot be restored to {file}: {error}.") from error
    return kept


@contextmanager
def _workspace(file: Path) -> Iterator[Path]:
    """Its name is fixed, so that the next restore clears away what a killed one left."""
    folder = Path(f"{file}.restoring")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


def _give_to_owner(file: Path, *made: Path) -> None:
    """A file that belonged to root would lock out the account that runs the server."""
    if os.geteuid() == 0:
        owner = (file if file.exists() else file.parent).stat()
        for path in made:
            os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def _keep_copy(file: Path, workspace: Path) -> Path | None:
    """Copy the database byte for byte, since it may be damaged.

    Its log holds the newest commits, and goes first, so that the copy never appears without it.
    """
    suffixes = [suffix for suffix in (*_SIDE_FILES, "") if Path(f"{file}{suffix}").exists()]
    if not suffixes:
        return None
    kept = new_backup_path(file, "before-restore")
    if not kept.parent.exists():
        kept.parent.mkdir(mode=0o700)
        _give_to_owner(file, kept.parent)
    for suffix in suffixes:
        copy = Path(shutil.copy(f"{file}{suffix}", workspace))
        _give_to_owner(file, copy)
        flush(copy)
        copy.rename(f"{kept}{suffix}")
        flush(kept.parent)
    return kept


def _merge_log(file: Path) -> bool:
    """Move the write-ahead log's commits into the file. False if that is missing or damaged."""
    if not (file.exists() and file.stat().st_size):
        return False
    try:
        with closing(sqlite3.connect(file)) as connection:
            is_busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        return False
    if is_busy:
        raise OperatorError(f"Another program is using {file}. Close it, and restore again.")
    return True


def _sqlite_file_of(settings: Settings, instead: str) -> Path:
    file = sqlite_file(database_url(settings))
    if file is None:
        raise OperatorError(f"This is for SQLite. On PostgreSQL use {instead}: docs/backups.md.")
    return file


def copy_to_postgresql(settings: Settings, url: str, report: Report) -> None:
    """Copy everything or nothing. The server must be stopped, or later attempts would be lost."""
    file = sqlite_file(database_url(settings))
    if file is None or not file.is_file():
        raise OperatorError(
            "There is no SQLite database to copy. "
            "Check GRADER_DATA_DIR, and set GRADER_DATABASE_URL to PostgreSQL only afterwards."
        )
    if not url.startswith("postgres"):
        raise OperatorError("Name the target as postgresql://USER:PASSWORD@HOST/NAME.")
    source, target = Database(settings), Database(replace(settings, database_url=url))
    try:
        with exclusive_use(file):
            with target.read() as connection:
                _refuse_data(connection)
            migrate(source)
            migrate(target)
            with source.write() as old, target.write() as new:
                _copy_all(old, new, report)
    finally:
        source.close()
        target.close()


def _copy_all(old: Connection, new: Connection, report: Report) -> None:
    quoted = map(new.dialect.identifier_preparer.format_table, metadata.sorted_tables)
    names = ", ".join(quoted)
    new.exec_driver_sql(f"LOCK TABLE {names}")
    _refuse_data(new)
    for each in metadata.sorted_tables:
        _copy_table(old, new, each)
        rows, _ = copied = _fingerprint(new, each)
        if copied != _fingerprint(old, each):
            raise OperatorError(f"The copy of {each.name} differs, so nothing was kept.")
        report(each.name, rows)
    # Use SQLite's counters, not the largest ids, so that a deleted row's id is never used again.
    for name, last in old.execute(text("SELECT name, seq FROM sqlite_sequence WHERE seq > 0")):
        new.execute(select(func.setval(func.pg_get_serial_sequence(name, "id"), last)))
    new.exec_driver_sql(f"ANALYZE {names}")


def _refuse_data(connection: Connection) -> None:
    for name in inspect(connection).get_table_names():
        is_bookkeeping = name == "alembic_version" or name.startswith(f"{TABLE_PREFIX}_")
        if not is_bookkeeping and connection.scalar(select(1).select_from(table(name)).limit(1)):
            raise OperatorError(
                f"The target holds data, in {name}. Nothing was copied. Create an empty database."
            )


def _copy_table(old: Connection, new: Connection, each: Table) -> None:
    quote = new.dialect.identifier_preparer.quote
    statement = f"COPY {quote(each.name)} ({', '.join(map(quote, each.c.keys()))}) FROM STDIN"
    cursor: Any = new.connection.cursor()
    driver = new.dialect.loaded_dbapi
    try:
        for batch in _batches(old, each):
            with cursor.copy(statement) as copy:
                for row in batch:
                    copy.write_row(row)
    except (driver.DataError, driver.IntegrityError) as error:
        raise OperatorError(
            f"A row of {each.name} does not fit, so nothing was kept: {error}"
        ) from error


def _fingerprint(connection: Connection, each: Table) -> tuple[int, int]:
    """A count and a sum of digests, since the two databases sort text differently."""
    rows = total = 0
    for batch in _batches(connection, each):
        rows += len(batch)
        total += sum(int.from_bytes(hashlib.sha256(repr(row).encode()).digest()) for row in batch)
    return rows, total


def _batches(connection: Connection, each: Table) -> Iterator[Sequence[tuple[object, ...]]]:
    """JSON stays text, so that it is copied and compared to the character."""
    columns = (type_coerce(c, Text) if isinstance(c.type, Json) else c for c in each.c)
    with connection.execute(select(*columns).execution_options(yield_per=_BATCH)) as result:
        for batch in result.partitions():
            yield [tuple(row) for row in batch]
