"""Verified copies of a SQLite database, which may be in use meanwhile."""

import os
import sqlite3
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from grader.errors import OperatorError


def new_backup_path(file: Path, occasion: str) -> Path:
    """An unused name in the folder `backups`, beside the database."""
    stem = f"{occasion}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
    names = (f"{stem}{f'-{number}' if number else ''}.sqlite3" for number in count())
    folder = file.parent / "backups"
    # A `-wal` file that is there without its database takes the name too.
    return next(folder / name for name in names if not any(folder.glob(f"{name}*")))


def take_snapshot(source: Path, target: Path) -> str:
    """Returns its schema's revision. `target` appears whole, private and on disk, or not at all."""
    try:
        if target.exists():
            raise OperatorError(f"{target} exists already. Choose another name.")
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            draft.touch(0o600)
            revision = _copy(source, draft)
            flush(draft)
            draft.rename(target)
        flush(target.parent)
    except (OSError, sqlite3.Error) as error:
        raise OperatorError(f"{source} cannot be copied to {target.parent}: {error}.") from error
    return revision


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _copy(source: Path, draft: Path) -> str:
    with (
        closing(sqlite3.connect(f"{source.absolute().as_uri()}?mode=ro", uri=True)) as original,
        closing(sqlite3.connect(draft)) as copy,
    ):
        # In one step it reads one moment's state, and holds up no writer.
        original.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")
        return _verify(copy, source)


def _verify(copy: sqlite3.Connection, source: Path) -> str:
    [verdict] = copy.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        raise OperatorError(f"{source} is damaged ({verdict}). Use an earlier backup.")
    versioned = copy.execute(
        "SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'"
    ).fetchone()
    row = versioned and copy.execute("SELECT version_num FROM alembic_version").fetchone()
    if not row:
        raise OperatorError(f"{source} is not a grader's database.")
    return str(row[0])
