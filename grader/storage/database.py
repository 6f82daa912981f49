"""Connections for reading, and durable transactions for writing."""

import fcntl
import os
import sqlite3
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import Connection, exc

from grader.settings import Settings
from grader.storage.engines import database_url, postgresql_engine, sqlite_engine, sqlite_file
from grader.storage.outages import DatabaseUnavailable as DatabaseUnavailable
from grader.storage.outages import Silence
from grader.storage.statements import kept_cursor

_MOST_SPARE = 4


class Database:
    def __init__(self, settings: Settings) -> None:
        url = database_url(settings)
        self.file = sqlite_file(url)
        self.engine = sqlite_engine(url) if self.file else postgresql_engine(url)
        self._lock_file = f"{self.file}.lock"
        self._locked_out = Silence()
        # Going through the pool costs more than a prebuilt statement does.
        self._spare: deque[Connection] = deque()
        driver = self.engine.dialect.loaded_dbapi
        self._outages = (exc.OperationalError, exc.TimeoutError, driver.OperationalError)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection on which each statement sees whatever was committed before it."""
        try:
            connection, is_clean = self._connect(), False
            try:
                yield connection
                # SQLAlchemy begins one with any statement but a prebuilt one, and must end it.
                is_clean = not (connection.in_transaction() or connection.invalidated)
            except self._outages:
                if not self.file:
                    # After a restart every pooled connection is dead, not only this one.
                    connection.invalidate()
                    self.close()
                raise
            finally:
                if is_clean and len(self._spare) < _MOST_SPARE:
                    self._spare.append(connection)
                else:
                    connection.close()
        except self._outages as error:
            raise DatabaseUnavailable(error) from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends. Never open one inside another."""
        with self.read() as connection, self.transaction(connection):
            yield connection

    @contextmanager
    def transaction(self, connection: Connection) -> Iterator[None]:
        """As `write`, on a connection that has only been read from so far."""
        driver = connection.connection
        is_trial = self._locked_out.check()
        with self._turn():
            if not is_trial:
                self._locked_out.check()
            self._begin(connection)
            try:
                yield
                driver.commit()
            except BaseException:
                if not connection.invalidated:
                    driver.rollback()
                raise

    def use_write_ahead_log(self, connection: Connection) -> None:
        """Let SQLite's readers go on while one writes. The file remembers this."""
        with self._turn():
            connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()

    def close(self) -> None:
        """Close the idle connections, as before a fork. New ones open when they are needed."""
        with suppress(IndexError):
            while True:
                spare = self._spare.pop()
                spare.invalidate()
                spare.close()
        self.engine.dispose()

    def _connect(self) -> Connection:
        try:
            return self._spare.pop()
        except IndexError:
            return self.engine.connect()

    def _begin(self, connection: Connection) -> None:
        # A deferred SQLite transaction fails, not waits, if another writes first. On PostgreSQL,
        # what is read after waiting for a lock must include what was committed meanwhile.
        begin = "BEGIN IMMEDIATE" if self.file else "BEGIN ISOLATION LEVEL READ COMMITTED"
        try:
            kept_cursor(connection, begin).execute(begin)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                # Our own writers take turns, so another program holds the file.
                self._locked_out.begin()
            raise
        self._locked_out.end()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Queue in the kernel: SQLite's own waiting is sleep and retry, which starves some."""
        if self.file is None:
            yield
            return
        try:
            descriptor = os.open(self._lock_file, os.O_CREAT | os.O_RDWR, 0o600)
        except OSError as error:
            raise DatabaseUnavailable(error) from error
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)
