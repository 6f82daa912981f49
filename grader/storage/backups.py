"""Backs up a SQLite installation, and puts a backup in its place."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from grader.errors import OperatorError
from grader.settings import Settings
from grader.storage.engines import database_url, sqlite_file
from grader.storage.migrations import refuse_newer
from grader.storage.presence import marker_of, sole_use
from grader.storage.snapshots import flush, new_backup_path, take_snapshot

_SIDE_FILES = ("-wal", "-shm", "-journal")


def back_up(settings: Settings, target: Path | None = None) -> Path:
    """It never migrates, so any version can back up any database. `target` may be a folder."""
    file = _file(settings, "pg_dump")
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
    file = _file(settings, "pg_restore").resolve()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with sole_use(file), _workspace(file) as folder:
            draft = folder / "restored" / file.name
            refuse_newer(take_snapshot(backup, draft))
            with closing(sqlite3.connect(draft)) as connection:
                connection.execute("PRAGMA journal_mode = WAL")
            _hand_over(file, draft, marker_of(file))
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


def _hand_over(file: Path, *made: Path) -> None:
    """To the database's owner, since anything of root's would lock out the account that serves."""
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
        _hand_over(file, kept.parent)
    for suffix in suffixes:
        copy = Path(shutil.copy(f"{file}{suffix}", workspace))
        _hand_over(file, copy)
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


def _file(settings: Settings, instead: str) -> Path:
    file = sqlite_file(database_url(settings))
    if file is None:
        raise OperatorError(f"This is for SQLite. On PostgreSQL use {instead}: docs/backups.md.")
    return file
