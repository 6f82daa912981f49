"""What a view needs to know about the request that it serves: its site, body and time."""

from datetime import datetime, timedelta
from functools import cached_property
from typing import IO, cast

from flask import Request, current_app, request
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.wsgi import LimitedStream

from grader.services.base.site import Site

SITE = "grader.site"
# The server may put a function under this name in the WSGI environment. See `arrival_time`.
SECONDS_WAITED = "grader.seconds_waited"


def current_site() -> Site:
    site: Site = current_app.extensions[SITE]
    return site


class WholeRequest(Request):
    """A request whose body is either read in full or refused.

    Under gunicorn, Werkzeug would take a body that ends before its Content-Length as complete, and
    would silently cut off a chunked one at the size limit.
    """

    @cached_property
    def stream(self) -> IO[bytes]:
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
    waited = request.environ[SECONDS_WAITED]() if SECONDS_WAITED in request.environ else 0
    return current_site().clock() - timedelta(seconds=waited)
