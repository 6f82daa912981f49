"""Wraps the web application in what only a real server needs.

From the outside in, a request gets its true address and scheme from trusted proxies, then an id, a
line in the log and a count, a way to tell how long it has waited, and then its turn.
"""

import logging
import random
import re
import socket
import struct
import sys
import time
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from ipaddress import IPv4Address, IPv6Address, ip_address
from threading import Lock
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask

from grader.server.logs import REQUEST_ID
from grader.server.metrics import Metrics
from grader.services.base.site import Site
from grader.settings import Network
from grader.web.app import create_app
from grader.web.context import SECONDS_WAITED

logger = logging.getLogger("grader.requests")

_USABLE_ID = re.compile(r"[A-Za-z0-9_.=-]{8,64}")
# Linux's `struct tcp_info`, up to `tcpi_last_data_recv`: milliseconds since data last arrived.
_LAST_DATA_RECEIVED = struct.Struct("52xI")
_CLOCK_MONOTONIC_COARSE = 6
_LONGEST_WAIT_FOR_A_TURN = 0.03  # seconds


def create_wsgi_app(site: Site) -> Flask:
    app = create_app(site)
    metrics = Metrics(site) if site.settings.metrics_token else None
    if metrics:
        app.register_blueprint(metrics.blueprint)
    logged = RequestLog(ArrivalTime(TakingTurns(app.wsgi_app)), metrics)
    app.wsgi_app = BehindProxies(logged, site.settings.trusted_proxies)  # type: ignore[method-assign]
    return app


class BehindProxies:
    """Takes the client's address and scheme from headers, if a trusted proxy sent them.

    Werkzeug's ProxyFix only counts hops, so it would also believe a client that connects directly.
    """

    def __init__(self, inner: WSGIApplication, trusted: tuple[Network, ...]) -> None:
        self._inner = inner
        self._trusted = trusted
        self._is_proxy = lru_cache(maxsize=1024)(self._is_trusted)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if self._trusted and self._is_proxy(environ.get("REMOTE_ADDR", "")):
            self._apply_headers(environ)
        else:
            environ.pop("HTTP_X_REQUEST_ID", None)
        return self._inner(environ, start_response)

    def _apply_headers(self, environ: WSGIEnvironment) -> None:
        # Each proxy appends its peer's address. Those before an untrusted one may be forged.
        for hop in map(str.strip, reversed(environ.get("HTTP_X_FORWARDED_FOR", "").split(","))):
            if _parse_address(hop) is None:
                break
            environ["REMOTE_ADDR"] = hop
            if not self._is_proxy(hop):
                break
        scheme = environ.get("HTTP_X_FORWARDED_PROTO", "").rpartition(",")[2].strip().lower()
        if scheme in ("http", "https"):
            environ["wsgi.url_scheme"] = scheme

    def _is_trusted(self, text: str) -> bool:
        address = _parse_address(text)
        return address is not None and any(address in network for network in self._trusted)


@lru_cache(maxsize=1024)
def _parse_address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


class RequestLog:
    """Gives each request an id, a line in the log and a count in the metrics.

    It logs the route's pattern, never the path or the query, because links hold secrets there.
    """

    def __init__(self, inner: WSGIApplication, metrics: Metrics | None) -> None:
        self._inner = inner
        self._metrics = metrics

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        started = time.perf_counter()
        request_id = environ.get("HTTP_X_REQUEST_ID", "")
        if not _USABLE_ID.fullmatch(request_id):
            request_id = f"{random.getrandbits(64):016x}"

        def start(status: str, headers: list[tuple[str, str]], *more: Any) -> Callable[..., object]:
            self._record(environ, int(status[:3]), time.perf_counter() - started)
            return start_response(status, [*headers, ("X-Request-ID", request_id)], *more)

        before = REQUEST_ID.set(request_id)
        try:
            return self._inner(environ, start)
        finally:
            REQUEST_ID.reset(before)

    def _record(self, environ: WSGIEnvironment, status: int, seconds: float) -> None:
        rule = getattr(environ.get("werkzeug.request"), "url_rule", None)
        if self._metrics:
            self._metrics.count(rule.endpoint if rule else "none", status, seconds)
        fields = {
            "method": environ["REQUEST_METHOD"],
            "route": rule and rule.rule,
            "status": status,
            "ms": round(seconds * 1000, 1),
            "address": environ.get("REMOTE_ADDR"),
        }
        logger.info("request", extra={"fields": fields})


class ArrivalTime:
    """Lets the application ask the kernel how long ago the request's last byte arrived.

    That includes the time in the kernel's queue of connections, which no worker can see. Only Linux
    keeps this time, and only for TCP.
    """

    def __init__(self, inner: WSGIApplication) -> None:
        self._inner = inner

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        connection = environ.get("gunicorn.socket")
        if sys.platform == "linux" and connection and connection.family != socket.AF_UNIX:
            environ[SECONDS_WAITED] = partial(_seconds_since_last_byte, connection)
        return self._inner(environ, start_response)


def _seconds_since_last_byte(connection: socket.socket) -> float:
    info = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _LAST_DATA_RECEIVED.size)
    [milliseconds] = _LAST_DATA_RECEIVED.unpack(info)
    # The kernel counts whole ticks. One too many could date an attempt before the previous one.
    tick = time.clock_getres(_CLOCK_MONOTONIC_COARSE)
    return max(0, int(milliseconds) / 1000 - tick)


class TakingTurns:
    """Runs a worker's quick requests one after another, and lets others pass a slow one.

    Threads that run together hand Python's lock to each other at every query. That wastes processor
    time, and keeps the database's locks held for longer.
    """

    def __init__(self, inner: WSGIApplication) -> None:
        self._inner = inner
        self._turn = Lock()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        has_turn = self._turn.acquire(timeout=_LONGEST_WAIT_FOR_A_TURN)
        try:
            return self._inner(environ, start_response)
        finally:
            if has_turn:
                self._turn.release()
