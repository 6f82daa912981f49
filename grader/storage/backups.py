"""Backs up a SQLite installation, and puts a backup in its place."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from grader.errors import OperatorError
from grader.settings import Settings
from grader.storage.engines import database_url, sqlite_file
from grader.storage.migrations import refuse_newer
from grader.storage.presence import marker_of, sole_use
from grader.storage.snapshots import flush, new_backup_path, take_snapshot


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
    """Returns where the database that was there is now kept."""
    file = _file(settings, "pg_restore").resolve()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with sole_use(file), tempfile.TemporaryDirectory(dir=file.parent) as folder:
            draft = Path(folder, file.name)
            refuse_newer(take_snapshot(backup, draft))
            with closing(sqlite3.connect(draft)) as connection:
                connection.execute("PRAGMA journal_mode = WAL")
            _hand_over(file, draft, marker_of(file))
            kept = _set_aside(file)
            draft.rename(file)
            flush(file.parent)
    except (OSError, sqlite3.Error) as error:
        raise OperatorError(f"{backup} cannot be restored to {file}: {error}.") from error
    return kept


def _hand_over(file: Path, *made: Path) -> None:
    """To the database's owner, since anything of root's would lock out the account that serves."""
    if os.geteuid() == 0:
        owner = (file if file.exists() else file.parent).stat()
        for path in made:
            os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def _set_aside(file: Path) -> Path | None:
    """Moved unread, since it may be damaged, and with its log, which holds the newest commits."""
    parts = [end for end in ("", "-wal", "-shm", "-journal") if Path(f"{file}{end}").exists()]
    if not parts:
        return None
    kept = new_backup_path(file, "before-restore")
    if not kept.parent.exists():
        kept.parent.mkdir(mode=0o700)
        _hand_over(file, kept.parent)
    for end in parts:
        Path(f"{file}{end}").rename(f"{kept}{end}")
    flush(kept.parent)
    return kept


def _file(settings: Settings, instead: str) -> Path:
    file = sqlite_file(database_url(settings))
    if file is None:
        raise OperatorError(f"This is for SQLite. On PostgreSQL use {instead}: docs/backups.md.")
    return file
