"""Gives up on a frozen PostgreSQL server without cutting off slow statements.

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
from typing import Protocol

SLOW_SECONDS = 1
_POLL_SECONDS = 0.2


class Server(Protocol):
    def is_frozen(self) -> bool: ...


@contextmanager
def watching(descriptor: int, server: Server) -> Iterator[None]:
    """Within this block, the socket is shut if the server freezes."""
    # A copy of the descriptor, since libpq may close its own and the number be used again.
    use = _Use(os.dup(descriptor), time.monotonic() + SLOW_SECONDS)
    _watchdog.watch(use, server)
    try:
        yield
    finally:
        _watchdog.release(use)


@dataclass(eq=False)
class _Use:
    descriptor: int
    slow_at: float


class _Watchdog:
    """One thread in each process. Whoever takes a use out of the dict closes its descriptor."""

    def __init__(self) -> None:
        self._uses: dict[_Use, Server] = {}
        self._process: int | None = None
        os.register_at_fork(after_in_child=self._uses.clear)

    def watch(self, use: _Use, server: Server) -> None:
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

    def _check(self, server: Server) -> None:
        is_frozen = server.is_frozen()
        for use in [use for use, its_server in self._uses.copy().items() if its_server == server]:
            use.slow_at = time.monotonic() + SLOW_SECONDS
            if is_frozen and self._uses.pop(use, None) is not None:
                with suppress(OSError), socket.socket(fileno=use.descriptor) as connection:
                    connection.shutdown(socket.SHUT_RDWR)


_watchdog = _Watchdog()
