"""Sends prepared requests over loopback. It uses bare sockets, to leave the cores to the server."""

import json
import socket
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, takewhile
from selectors import EVENT_READ, DefaultSelector
from statistics import median

MOST_SECONDS = 60


def prepare(path: str, token: str, body: object = None) -> bytes:
    """A POST if there is a body, and else a GET."""
    content = "" if body is None else json.dumps(body)
    return (
        f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\nHost: localhost\r\n"
        f"Authorization: Bearer {token}\r\nContent-Type: application/json\r\n"
        f"Content-Length: {len(content)}\r\n\r\n{content}"
    ).encode()


@dataclass
class Run:
    statuses: Counter[int] = field(default_factory=Counter)
    waits: list[float] = field(default_factory=list)
    seconds: float = 0.0

    @property
    def rate(self) -> float:
        return len(self.waits) / self.seconds

    @property
    def median(self) -> float:
        return median(self.waits)

    @property
    def p99(self) -> float:
        return sorted(self.waits)[int(len(self.waits) * 0.99)]

    def expect(self, status: int) -> "Run":
        assert set(self.statuses) == {status}, f"Expected {status}, but got {self.statuses}."
        return self


def send(port: int, requests: Iterable[bytes], connections: int) -> Run:
    """Each connection sends a request as soon as it has the reply to its last."""
    run, started = Run(), time.perf_counter()
    waiting = takewhile(lambda _: time.perf_counter() < started + MOST_SECONDS, requests)
    with DefaultSelector() as selector:
        for first in islice(waiting, connections):
            _Client(port, selector, run, waiting).ask(first)
        while selector.get_map():
            ready = selector.select(MOST_SECONDS)
            assert ready, "The server has stopped answering."
            for key, _ in ready:
                key.data.receive()
    run.seconds = time.perf_counter() - started
    return run


class _Client:
    def __init__(
        self, port: int, selector: DefaultSelector, run: Run, waiting: Iterator[bytes]
    ) -> None:
        self._port, self._selector, self._run, self._waiting = port, selector, run, waiting
        self._socket: socket.socket | None = None

    def ask(self, request: bytes) -> None:
        self._asked_at, self._reply = time.perf_counter(), b""
        if self._socket is None:
            self._socket = socket.socket()
            self._socket.connect(("127.0.0.1", self._port))
            self._selector.register(self._socket, EVENT_READ, self)
        self._socket.sendall(request)

    def receive(self) -> None:
        assert self._socket
        more = self._socket.recv(2**16)
        assert more, "The server hung up before its reply was whole."
        self._reply += more
        head, gap, body = self._reply.partition(b"\r\n\r\n")
        if not gap or len(body) < int(head.partition(b"Content-Length:")[2].split(None, 1)[0]):
            return
        self._run.waits.append(time.perf_counter() - self._asked_at)
        self._run.statuses[int(head[9:12])] += 1
        following = next(self._waiting, None)
        if following is None or b"Connection: close" in head:
            self._selector.unregister(self._socket)
            self._socket.close()
            self._socket = None
        if following is not None:
            self.ask(following)
