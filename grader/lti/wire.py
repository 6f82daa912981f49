"""Makes requests talk over a socket that we opened, and cuts that socket off on time."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Timer
from time import monotonic
from typing import Any

from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection, HTTPSConnection


class _Connection(HTTPConnection):
    def __init__(self, *args: Any, opened: socket.socket, **options: Any) -> None:
        super().__init__(*args, **options)
        self._opened = opened

    def _new_conn(self) -> socket.socket:  # the hook that urllib3's own SOCKS support uses
        return self._opened


class _TlsConnection(_Connection, HTTPSConnection):
    """The certificate is still checked against the name in the URL."""


class SocketAdapter(HTTPAdapter):
    """Used without a Session, it knows no proxy variables, .netrc, cookies or redirects."""

    def __init__(self, opened: socket.socket) -> None:
        super().__init__()
        self._opened = opened

    def get_connection_with_tls_context(self, *args: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **options)
        pool.ConnectionCls = _TlsConnection if pool.scheme == "https" else _Connection
        pool.conn_kw["opened"] = self._opened
        return pool


def connect(addresses: Sequence[str], port: int, deadline: float) -> socket.socket:
    """To the first address that answers. Each gets its share of the time left."""
    failure = OSError("no address")
    for tried, address in enumerate(addresses):
        try:
            return _open(address, port, seconds_until(deadline) / (len(addresses) - tried))
        except OSError as error:
            failure = error
    raise failure


@contextmanager
def cut_off(opened: socket.socket, deadline: float) -> Iterator[None]:
    """A socket's own time-out starts afresh with each byte, so a slow drip would outlast it."""
    with opened.dup() as handle:  # TLS takes the original over
        timer = Timer(seconds_until(deadline), _shut_down, [handle])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
            seconds_until(deadline)  # a reply that was cut short can look whole


def seconds_until(deadline: float) -> float:
    if (left := deadline - monotonic()) <= 0:
        raise TimeoutError
    return left


def _open(address: str, port: int, seconds: float) -> socket.socket:
    opened = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        opened.settimeout(seconds)
        opened.connect((address, port))
    except OSError:
        opened.close()
        raise
    opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return opened


def _shut_down(handle: socket.socket) -> None:
    with suppress(OSError):
        handle.shutdown(socket.SHUT_RDWR)
