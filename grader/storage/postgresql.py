"""Connects to PostgreSQL, and gives up on a frozen server without cutting off slow statements.

libpq's time-outs notice a machine that has gone. They miss a frozen server, whose kernel still
acknowledges every packet. So when a connection has been in use for a second, a watchdog thread
opens a new one. If that times out, it shuts the old one's socket, and the waiting statement fails.
"""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import Thread
from typing import Any

import psycopg
from psycopg.errors import ConnectionTimeout
from sqlalchemy import URL, create_engine, event

from grader.errors import OperatorError
from grader.storage.outages import TIMEOUT_SECONDS, CircuitBreaker

_SLOW_SECONDS = 1
_POLL_SECONDS = 0.2
_LIBPQ_DEFAULTS = {
    "connect_timeout": str(TIMEOUT_SECONDS),
    # After a failover the old server's connections are never closed, only silent.
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}
# Every value but `off` makes a commit wait for the disk, so the others are kept.
_DURABLE_COMMITS = (
    "SELECT set_config('synchronous_commit', 'on', false)"
    " WHERE current_setting('synchronous_commit') = 'off'"
)


class PostgreSQL:
    def __init__(self, url: URL, **options: Any) -> None:
        self.engine = create_engine(url.set(query={**_LIBPQ_DEFAULTS, **url.query}), **options)
        _, self._address = self.engine.dialect.create_connect_args(self.engine.url)
        self._breaker = CircuitBreaker()
        event.listen(self.engine, "do_connect", lambda *_: self._connect())

    @contextmanager
    def watching(self, connection: Any) -> Iterator[None]:
        """Within this block, the driver's connection is cut off if the server freezes."""
        # A copy of the descriptor, since libpq may close its own and the number be used again.
        use = _Use(os.dup(connection.fileno()), time.monotonic() + _SLOW_SECONDS)
        _watchdog.watch(use, self)
        try:
            yield
        finally:
            _watchdog.release(use)

    def _connect(self) -> psycopg.Connection[Any]:
        self._breaker.check()
        try:
            connection = psycopg.connect(**self._address, autocommit=True)
        except ConnectionTimeout:
            self._breaker.trip()
            raise
        except psycopg.OperationalError:
            # A refusal comes quickly, so other callers need not be spared it.
            self._breaker.reset()
            raise
        except psycopg.ProgrammingError as error:
            raise OperatorError(f"Mend the address of PostgreSQL: {str(error).strip()}.") from error
        self._breaker.reset()
        with self.watching(connection):
            connection.execute(_DURABLE_COMMITS)
        return connection

    def is_frozen(self) -> bool:
        try:
            psycopg.connect(**self._address).close()
        except ConnectionTimeout:
            self._breaker.trip()
            return True
        except psycopg.Error:
            pass  # A server that refuses a connection, such as for having too many, is awake.
        return False


@dataclass(eq=False)
class _Use:
    descriptor: int
    slow_at: float


class _Watchdog:
    """One thread in each process. Whoever takes a use out of the dict closes its descriptor."""

    def __init__(self) -> None:
        self._uses: dict[_Use, PostgreSQL] = {}
        self._process: int | None = None
        os.register_at_fork(after_in_child=self._uses.clear)

    def watch(self, use: _Use, server: PostgreSQL) -> None:
        self._uses[use] = server
        if self._process != os.getpid():
            self._process = os.getpid()
            Thread(target=self._run, daemon=True).start()

    def release(self, use: _Use) -> None:
        if self._uses.pop(use, None) is not None:
            os.close(use.descriptor)

    def _run(self) -> None:
        while True:
            time.sleep(_POLL_SECONDS)
            now = time.monotonic()
            for server in {
                server for use, server in self._uses.copy().items() if use.slow_at < now
            }:
                self._check(server)

    def _check(self, server: PostgreSQL) -> None:
        is_frozen = server.is_frozen()
        for use in [use for use, its_server in self._uses.copy().items() if its_server is server]:
            use.slow_at = time.monotonic() + _SLOW_SECONDS
            if is_frozen and self._uses.pop(use, None) is not None:
                with suppress(OSError), socket.socket(fileno=use.descriptor) as connection:
                    connection.shutdown(socket.SHUT_RDWR)


_watchdog = _Watchdog()
