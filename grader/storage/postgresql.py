"""Connections that tell a slow statement from a frozen server, and give up only on the latter."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.errors import ConnectionTimeout

from grader.errors import OperatorError
from grader.storage.outages import Silence

T = TypeVar("T")

_SLOW_SECONDS = 1


def connect(silence: Silence, *arguments: Any, **named: Any) -> psycopg.Connection[Any]:
    silence.check()
    try:
        connection = _Watchful.connect(*arguments, **named)
    except ConnectionTimeout:
        silence.begin()
        raise
    except psycopg.OperationalError:
        # A refusal is quick, so nobody needs to be spared it.
        silence.end()
        raise
    except psycopg.ProgrammingError as error:
        raise OperatorError(f"Mend the address of PostgreSQL: {str(error).strip()}.") from error
    silence.end()
    connection.is_frozen = partial(_is_frozen, silence, *arguments, **named)
    return connection


def _is_frozen(silence: Silence, *arguments: Any, **named: Any) -> bool:
    """A server that refuses a new connection, for having too many, is at least awake."""
    try:
        psycopg.connect(*arguments, **named).close()
    except ConnectionTimeout:
        silence.begin()
        return True
    except psycopg.OperationalError:
        pass
    return False


class _Watchful(psycopg.Connection[Any]):
    is_frozen: Callable[[], bool]

    def wait(self, gen: PQGen[T], *arguments: Any, **named: Any) -> T:
        return super().wait(self._watching(gen), *arguments, **named)

    def _watching(self, exchange: PQGen[T]) -> PQGen[T]:
        """The driver wakes an exchange ten times a second, with nothing if nothing has come."""
        suspicious_at = time.monotonic() + _SLOW_SECONDS
        try:
            wanted = next(exchange)
            while True:
                ready = yield wanted
                if not ready and time.monotonic() > suspicious_at:
                    if self.is_frozen():
                        self.close()
                        raise psycopg.OperationalError("the server has stopped answering")
                    suspicious_at = time.monotonic() + _SLOW_SECONDS
                wanted = exchange.send(ready)
        except StopIteration as finished:
            result: T = finished.value
            return result
