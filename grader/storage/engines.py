"""Turns the operator's settings into an engine for SQLite or PostgreSQL."""

import os
import sqlite3
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from grader.errors import OperatorError
from grader.settings import Settings
from grader.storage.outages import PATIENCE_SECONDS, Silence

# Reads need no transaction, and Database.write opens its own with the statement that it needs.
_OPTIONS = {"isolation_level": "AUTOCOMMIT", "pool_size": 8, "max_overflow": 8, "pool_timeout": 5}
_POSTGRESQL_DEFAULTS = {
    "connect_timeout": str(PATIENCE_SECONDS),
    # After a failover the old server's connections are never closed, only silent.
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir / "grader.sqlite3"))
    try:
        url = make_url(settings.database_url)
    except (ArgumentError, ValueError):
        url = URL.create("unreadable")
    if url.drivername.partition("+")[0] in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise OperatorError(
        "GRADER_DATABASE_URL names neither PostgreSQL nor a SQLite file. "
        "Write postgresql://USER:PASSWORD@HOST/NAME or sqlite:////PATH/TO/FILE."
    )


def sqlite_file(url: URL) -> Path | None:
    return Path(str(url.database)) if url.get_backend_name() == "sqlite" else None


def postgresql_engine(url: URL) -> Engine:
    try:
        from grader.storage.postgresql import connect
    except ImportError as error:
        raise OperatorError(
            "PostgreSQL needs its driver. Install it: pip install 'stepwise-grader[postgresql]'."
        ) from error
    url = url.set(query={**_POSTGRESQL_DEFAULTS, **url.query})
    engine, silence = create_engine(url, hide_parameters=True, **_OPTIONS), Silence()
    event.listen(
        engine,
        "do_connect",
        lambda _dialect, _record, args, named: connect(silence, *args, **named),
    )
    event.listen(engine, "connect", _configure_postgresql)
    return engine


def _configure_postgresql(connection: Any, _record: object) -> None:
    """A commit must wait for the disk. Every value but `off` does, so the others are kept."""
    connection.execute(
        "SELECT set_config('synchronous_commit', 'on', false)"
        " WHERE current_setting('synchronous_commit') = 'off'"
    )
    connection.commit()


def sqlite_engine(url: URL) -> Engine:
    _create_private_file(Path(str(url.database)))
    engine = create_engine(
        url, connect_args={"timeout": PATIENCE_SECONDS}, hide_parameters=True, **_OPTIONS
    )
    event.listen(engine, "connect", _configure_sqlite)
    return engine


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


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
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
