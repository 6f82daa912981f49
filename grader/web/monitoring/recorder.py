"""Gives each request an id, a line in the log and a count."""

import logging
import random
import re
import time
from collections.abc import Callable, Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask

from grader.web.monitoring.logs import REQUEST_ID
from grader.web.monitoring.tally import Tally

logger = logging.getLogger("grader.requests")

TALLY = "grader.tally"
_UNMATCHED = "none"
_USABLE_ID = re.compile(r"[A-Za-z0-9_.=-]{8,64}")


class Recorder:
    """It logs the route's pattern, never the path or the query, where links carry their secrets."""

    def __init__(self, app: Flask) -> None:
        self._inner: WSGIApplication = app.wsgi_app
        self._tally = app.extensions[TALLY] = Tally([_UNMATCHED, *app.view_functions])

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
        self._tally.add(rule.endpoint if rule else _UNMATCHED, status, seconds)
        if logger.isEnabledFor(logging.INFO):
            # Not `logger.info`, which would search the stack for its caller.
            record = logging.LogRecord(logger.name, logging.INFO, "", 0, "request", None, None)
            record.fields = {
                "method": environ["REQUEST_METHOD"],
                "route": rule and rule.rule,
                "status": status,
                "ms": round(seconds * 1000, 1),
                "address": environ.get("REMOTE_ADDR"),
            }
            logger.handle(record)
