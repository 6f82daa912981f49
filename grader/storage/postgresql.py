"""Connects to PostgreSQL, either directly or through a pooler such as PgBouncer.

A pooler may run each transaction in another session. So nothing may be left in a session, such as a
setting or a prepared statement, unless the session is known to be the connection's own.
"""

import select
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import make_conninfo
from sqlalchemy import URL, Connection, create_engine, event, exc

from grader.errors import OperatorError
from grader.storage.outages import TIMEOUT_SECONDS, CircuitBreaker
from grader.storage.watchdog import SLOW_SECONDS, watching

_LIBPQ_DEFAULTS = {
    "connect_timeout": str(TIMEOUT_SECONDS),
    # After a failover the old server's connections are never closed, only silent.
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}
# A connection that has rested for longer is tested before use. A busy one is spared the round trip.
_TRUSTED_SECONDS = 1
_OUTAGES = (
    psycopg.OperationalError,
    errors.ReadOnlySqlTransaction,
    errors.IdleInTransactionSessionTimeout,
)

_DESCRIBE_SESSION = "SELECT pg_backend_pid(), current_setting('transaction_read_only') = 'on'"
# What is read after waiting for a lock must include what was committed meanwhile.
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"
# Every value but `off` makes a commit wait for the disk, so the others are kept.
_DURABLE_COMMITS = (
    "SELECT set_config('synchronous_commit', 'on', {is_local})"
    " WHERE current_setting('synchronous_commit') = 'off'"
)
_BEGIN_DURABLY = f"{_BEGIN}; {_DURABLE_COMMITS.format(is_local=True)}"
# The time-out could end a session in the middle of a request. PostgreSQL 13 does not have it.
_NO_IDLE_TIMEOUT = (
    "SELECT set_config('idle_session_timeout', '0', false)"
    " WHERE current_setting('idle_session_timeout', true) <> '0'"
)


@dataclass(frozen=True)
class _Host:
    """One of the servers that an address names."""

    conninfo: str = field(repr=False)
    breaker: CircuitBreaker

    def is_frozen(self) -> bool:
        try:
            _open(self.conninfo).close()
        except errors.ConnectionTimeout:
            self.breaker.trip()
            return True
        except psycopg.Error:
            pass  # A server that refuses a connection, such as for having too many, is awake.
        return False


class _Connection(psycopg.Connection[Any]):
    host: _Host
    begin: str
    is_read_only: bool
    taken_at: float | None = None


class PostgreSQL:
    def __init__(self, url: URL, **options: Any) -> None:
        self.engine = create_engine(url.set(query={**_LIBPQ_DEFAULTS, **url.query}), **options)
        _, self._address = self.engine.dialect.create_connect_args(self.engine.url)
        self._adapters = self._address.pop("context", None)
        if "," in self._address.get("host", ""):
            self._address.setdefault("target_session_attrs", "read-write")
        self._breaker = CircuitBreaker()
        event.listen(self.engine, "do_connect", lambda *_: self._connect())
        event.listen(self.engine, "checkout", lambda connection, *_: _check_out(connection))

    def watching(self, connection: Connection) -> AbstractContextManager[None]:
        """Within this block, the connection is cut off if its server freezes."""
        driver: Any = connection.connection.dbapi_connection
        return watching(driver.fileno(), driver.host)

    def begin_statement(self, connection: Connection) -> str:
        driver: Any = connection.connection.dbapi_connection
        return str(driver.begin)

    def is_outage(self, error: BaseException) -> bool:
        return isinstance(getattr(error, "orig", error), _OUTAGES)

    def _connect(self) -> _Connection:
        self._breaker.check()
        started = time.monotonic()
        try:
            connection = _open(context=self._adapters, **self._address)
        except psycopg.OperationalError:
            # A refusal comes quickly, so other callers need not be spared it.
            is_slow = time.monotonic() - started > SLOW_SECONDS
            (self._breaker.trip if is_slow else self._breaker.reset)()
            raise
        except psycopg.ProgrammingError as error:
            raise OperatorError(f"Mend the address of PostgreSQL: {str(error).strip()}.") from error
        self._breaker.reset()
        info = connection.info
        reached = {"host": info.host, "hostaddr": info.hostaddr, "port": info.port}
        address: dict[str, Any] = {**self._address, **reached, "target_session_attrs": None}
        connection.host = _Host(make_conninfo(**address), self._breaker)
        with watching(connection.fileno(), connection.host):
            _set_up(connection)
        return connection


def _open(conninfo: str = "", **address: Any) -> _Connection:
    """A pooler accepts connections even while its server is away, so this waits for an answer."""
    connection = _Connection.connect(conninfo, autocommit=True, **address)
    try:
        _ping(connection)
    except psycopg.Error:
        connection.close()
        raise
    return connection


def _set_up(connection: _Connection) -> None:
    [(process, connection.is_read_only)] = connection.execute(_DESCRIBE_SESSION)
    # A pooler greets its client with a made-up process id, since no one session is the client's.
    if process == connection.info.backend_pid:
        connection.execute(f"{_DURABLE_COMMITS.format(is_local=False)}; {_NO_IDLE_TIMEOUT}")
        connection.begin = _BEGIN
    else:
        connection.prepare_threshold = None
        connection.begin = _BEGIN_DURABLY


def _check_out(connection: _Connection) -> None:
    """Have the pool replace a connection that is no longer fit for use."""
    last, connection.taken_at = connection.taken_at, time.monotonic()
    if last is None:
        return
    if connection.is_read_only:
        # It could stay so after the database has begun to take writes again.
        raise exc.DisconnectionError
    # An idle connection has input if the other end has closed it.
    if connection.taken_at - last > _TRUSTED_SECONDS or _has_input(connection, 0):
        try:
            _ping(connection)
        except psycopg.Error as error:
            # The pool's other connections have been idle for even longer.
            raise exc.InvalidatePoolError from error


def _ping(connection: _Connection) -> None:
    """`execute` has no time limit, and would wait for ever for a frozen server."""
    connection.pgconn.send_query(b"SELECT 1")
    if not _has_input(connection, TIMEOUT_SECONDS):
        raise errors.ConnectionTimeout("the server does not answer")
    for result in list(iter(connection.pgconn.get_result, None)):
        if result.status != psycopg.pq.ExecStatus.TUPLES_OK:
            raise psycopg.OperationalError(result.get_error_message())


def _has_input(connection: _Connection, within_seconds: float) -> bool:
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(within_seconds * 1000))
