"""What a view needs to know about the request that it serves: its site, body and time."""

import socket
import struct
import sys
import time
from datetime import datetime, timedelta
from functools import cached_property
from typing import IO, cast

from flask import Request, current_app, request
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.wsgi import LimitedStream

from grader.services.site import Site

SITE = "grader.site"

# Linux's `struct tcp_info`, up to `tcpi_last_data_recv`: milliseconds since data last arrived.
_LAST_DATA_RECEIVED = struct.Struct("52xI")
_CLOCK_MONOTONIC_COARSE = 6


def current_site() -> Site:
    site: Site = current_app.extensions[SITE]
    return site


class WholeRequest(Request):
    """A request whose body is read whole or not at all.

    Under gunicorn, Werkzeug would take a body that ends before its Content-Length as complete,
    and would silently cut off a chunked one at the size limit.
    """

    @cached_property
    def stream(self) -> IO[bytes]:  # type: ignore[override]
        body, length, limit = self.input_stream, self.content_length, self.max_content_length
        assert limit is not None
        if length is None and "wsgi.input_terminated" in self.environ:
            return cast(IO[bytes], _ChunkedBody(body, limit + 1, is_max=True))
        if length is not None and length > limit:
            raise RequestEntityTooLarge
        return cast(IO[bytes], LimitedStream(body, length or 0))


class _ChunkedBody(LimitedStream):
    def readall(self) -> bytes:
        body = super().readall()
        if self.is_exhausted:
            raise RequestEntityTooLarge
        return body


def arrival_time() -> datetime:
    """When the request's last byte reached this machine.

    The kernel keeps this time, so it leaves out any wait for a worker, and no header can forge it.
    A client that sends its body slowly gains nothing: by that moment, its answers were fixed.
    """
    request.get_data()  # Wait for the last byte, if it is still to come.
    waited = _seconds_since_last_byte(request.environ.get("gunicorn.socket"))
    return current_site().clock() - timedelta(seconds=waited)


def _seconds_since_last_byte(connection: socket.socket | None) -> float:
    """Only Linux tells, and only for TCP."""
    if sys.platform != "linux" or connection is None or connection.family == socket.AF_UNIX:
        return 0
    info = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _LAST_DATA_RECEIVED.size)
    [milliseconds] = _LAST_DATA_RECEIVED.unpack(info)
    # The kernel counts whole ticks. One too many could date an attempt before the previous one.
    tick = time.clock_getres(_CLOCK_MONOTONIC_COARSE)
    return max(0, int(milliseconds) / 1000 - tick)
