"""What is particular to SQLite: its engine, the locks on its file, and verified copies."""

import fcntl
import os
import sqlite3
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event

from grader.errors import OperatorError
from grader.storage.outages import TIMEOUT_SECONDS, DatabaseUnavailable

# The first version that has RETURNING.
_OLDEST = (3, 35)


def sqlite_engine(url: URL, **options: Any) -> Engine:
    _refuse_old_library()
    _create_private_file(Path(str(url.database)))
    engine = create_engine(url, connect_args={"timeout": TIMEOUT_SECONDS}, **options)
    event.listen(engine, "connect", _configure)
    return engine


def _refuse_old_library() -> None:
    if sqlite3.sqlite_version_info < _OLDEST:
        found, oldest = (".".join(map(str, v)) for v in (sqlite3.sqlite_version_info, _OLDEST))
        raise OperatorError(
            f"This Python has SQLite {found}, and the grader needs {oldest} or later. "
            "Use a Python with a newer SQLite, or set GRADER_DATABASE_URL to PostgreSQL."
        )


def _create_private_file(path: Path) -> None:
    """The file holds keys and secrets, and SQLite gives its side files the same mode."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Closing any descriptor of a file drops this process's SQLite locks on it.
        if not path.exists():
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
    except OSError as error:
        raise OperatorError(
            f"The database {path} cannot be created: {error.strerror}. "
            "Set GRADER_DATA_DIR to a folder that you may write to."
        ) from error


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    try:
        # FULL flushes the log at every commit, so an acknowledged attempt survives a power cut.
        connection.execute("PRAGMA synchronous = FULL")
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError as error:
        raise OperatorError(
            f"The SQLite file is damaged: {error}. Put a backup in its place with `grader restore`."
        ) from error
    # On macOS, an ordinary flush stops at the disk's cache.
    connection.execute("PRAGMA fullfsync = ON")
    connection.execute("PRAGMA foreign_keys = ON")


@contextmanager
def write_lock(file: Path) -> Iterator[None]:
    """Writers queue in the kernel, because SQLite's own sleep and retry starves some of them."""
    try:
        descriptor = os.open(f"{file}.lock", os.O_CREAT | os.O_RDWR, 0o600)
    except OSError as error:
        raise DatabaseUnavailable(error) from error
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def mark_in_use(file: Path, user: object) -> None:
    """Prevent `exclusive_use` while `user` exists, in this process or one forked from it."""
    descriptor = _open_in_use_file(file)
    weakref.finalize(user, os.close, descriptor)
    fcntl.flock(descriptor, fcntl.LOCK_SH)


@contextmanager
def exclusive_use(file: Path) -> Iterator[None]:
    """Raises OperatorError if the database is in use. A process that starts meanwhile waits."""
    descriptor = _open_in_use_file(file)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise OperatorError(
                f"{file} is in use. Nothing was changed. Stop the server and its workers first."
            ) from None
        yield
    finally:
        os.close(descriptor)


def in_use_file(file: Path) -> Path:
    return Path(f"{file.resolve()}.in-use")


def _open_in_use_file(file: Path) -> int:
    try:
        return os.open(in_use_file(file), os.O_CREAT | os.O_RDONLY, 0o600)
    except OSError as error:
        raise DatabaseUnavailable(error) from error


def new_backup_path(file: Path, occasion: str) -> Path:
    """An unused name in the folder `backups`, beside the database."""
    stem = f"{occasion}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
    names = (f"{stem}{f'-{number}' if number else ''}.sqlite3" for number in count())
    folder = file.parent / "backups"
    # A `-wal` file that is there without its database takes the name too.
    return next(folder / name for name in names if not any(folder.glob(f"{name}*")))


def take_snapshot(source: Path, target: Path) -> str:
    """Make a verified copy, even of a database in use, and return its schema's revision.

    `target` appears whole, private and on disk, or not at all.
    """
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
        # Copying in one step gives the state at one moment, and holds up no writer.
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
