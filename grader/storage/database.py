"""Connections for reading, and durable transactions for writing, on SQLite or PostgreSQL."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from sqlalchemy import URL, Connection, exc, make_url

from grader.errors import OperatorError
from grader.settings import Settings
from grader.storage.outages import CircuitBreaker
from grader.storage.outages import DatabaseUnavailable as DatabaseUnavailable
from grader.storage.sqlite import mark_in_use, sqlite_engine, write_lock
from grader.storage.statements import kept_cursor

if TYPE_CHECKING:
    from grader.storage.postgresql import PostgreSQL

_ENGINE_OPTIONS = {
    # Reads need no transaction, and `Database.transaction` begins its own.
    "isolation_level": "AUTOCOMMIT",
    "hide_parameters": True,
    "pool_size": 8,
    "max_overflow": 8,
    "pool_timeout": 5,
    # The connection that was used last has the warmest caches.
    "pool_use_lifo": True,
}
_SEVERAL_HOSTS = re.compile(r"(?P<start>[^/]+//(.*@)?)(?P<hosts>[^/?@]+,[^/?@]+)(?P<end>/[^@]*)")


class Database:
    """`file` is the SQLite file, or None on PostgreSQL."""

    def __init__(self, settings: Settings) -> None:
        url = database_url(settings)
        self.file = sqlite_file(url)
        self._server = None if self.file else _postgresql(url)
        self.engine = self._server.engine if self._server else sqlite_engine(url, **_ENGINE_OPTIONS)
        self._locked_out = CircuitBreaker()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection on which each statement sees whatever was committed before it."""
        try:
            with self.engine.connect() as connection:
                if self._server is None:
                    yield connection
                    return
                try:
                    with self._server.watching(connection):
                        yield connection
                except Exception as error:
                    if self._server.is_outage(error):
                        # After a restart or a failover, the other connections are no better.
                        connection.invalidate()
                        self.close()
                    raise
        except Exception as error:
            if self._is_outage(error):
                raise DatabaseUnavailable(error) from error
            raise

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends. Never open one inside another."""
        with self.read() as connection, self.transaction(connection):
            yield connection

    @contextmanager
    def transaction(self, connection: Connection) -> Iterator[None]:
        """Like `write`, but on a connection from `read`."""
        driver = connection.connection
        is_trial = self._locked_out.check()
        with write_lock(self.file) if self.file else nullcontext():
            if not is_trial:
                # The writer ahead of this one may have just timed out.
                self._locked_out.check()
            self._begin(connection)
            try:
                yield
                driver.commit()
            except BaseException as error:
                if self._server and self._server.is_outage(error):
                    # Leaving in mid-transaction makes a pooler drop the session behind it too.
                    connection.invalidate()
                if not connection.invalidated:
                    driver.rollback()
                raise

    def require_writable(self) -> None:
        """Raise DatabaseUnavailable if PostgreSQL is read-only. Nothing is written."""
        if self._server:
            with self.write() as connection:
                connection.exec_driver_sql("DELETE FROM alembic_version WHERE false")

    def mark_in_use(self) -> None:
        """Keep `grader restore` and `grader db copy` away from a SQLite file while it is open."""
        if self.file:
            mark_in_use(self.file, self)

    def close(self) -> None:
        """Close the idle connections, as before a fork. New ones open when they are needed."""
        self.engine.dispose()

    def _is_outage(self, error: Exception) -> bool:
        if isinstance(error, exc.OperationalError | exc.TimeoutError | sqlite3.OperationalError):
            return True
        return self._server is not None and self._server.is_outage(error)

    def _begin(self, connection: Connection) -> None:
        # A deferred SQLite transaction fails, not waits, if another writes first.
        begin = self._server.begin_statement(connection) if self._server else "BEGIN IMMEDIATE"
        try:
            kept_cursor(connection, begin).execute(begin)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                # Our own writers take turns, so another program holds the file.
                self._locked_out.trip()
            raise
        self._locked_out.reset()


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir / "grader.sqlite3"))
    try:
        url = _parse_url(settings.database_url)
    except (exc.ArgumentError, ValueError):
        url = URL.create("unreadable")
    if url.drivername.partition("+")[0] in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise OperatorError(
        "GRADER_DATABASE_URL names neither PostgreSQL nor a SQLite file. "
        "Write postgresql://USER:PASSWORD@HOST/NAME or sqlite:////PATH/TO/FILE."
    )


def _parse_url(text: str) -> URL:
    """libpq reads several hosts as `a:5432,b:5432`, and SQLAlchemy only as query parameters."""
    several = _SEVERAL_HOSTS.fullmatch(text)
    if several is None:
        return make_url(text)
    hosts = [urlsplit(f"//{host}") for host in several["hosts"].split(",")]
    query = {
        "host": ",".join(host.hostname or "" for host in hosts),
        "port": ",".join(str(host.port or "") for host in hosts),
    }
    return make_url(several["start"] + several["end"]).update_query_dict(query)


def sqlite_file(url: URL) -> Path | None:
    return Path(str(url.database)) if url.get_backend_name() == "sqlite" else None


def _postgresql(url: URL) -> "PostgreSQL":
    try:
        from grader.storage.postgresql import PostgreSQL
    except ImportError as error:
        raise OperatorError(
            "PostgreSQL needs its driver. Install it: pip install 'stepwise-grader[postgresql]'."
        ) from error
    return PostgreSQL(url, **_ENGINE_OPTIONS)
