"""The log: a line of JSON for each event, on standard error."""

import json
import logging
import os
import re
import time
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from logging.handlers import QueueHandler, QueueListener
from queue import Empty, Full, Queue

from grader.services.base.site import Site, open_site
from grader.settings import Settings

REQUEST_ID: ContextVar[str | None] = ContextVar("request_id", default=None)

MOST_WAITING = 10_000
_FLUSH_SECONDS = 1
_GATHERING_SECONDS = 0.05
_STANDARD_ERROR = 2
# Our own lines hold no secret, but a library's may quote an address or a header.
_SECRET = re.compile(
    r"""
      (?<=\?) [\w%.-]+ = [^\s'"]*                       # a query string
    | (?<=://) [^\s/@]+ (?=@)                           # a user and a password
    | (?<=[Bb]earer\ ) [^\s'"]+
    | (?<![\w-]) (?=[\w-]*[A-Z]) (?=[\w-]*[a-z]) [\w-]{32,}    # one of our random tokens
    """,
    re.VERBOSE | re.ASCII,
)
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode

logger = logging.getLogger(__name__)


def start_logging(settings: Settings) -> None:
    """On a terminal the log is plain text, and by default has only warnings and errors."""
    on_terminal = os.isatty(_STANDARD_ERROR)
    handler = NonBlockingHandler(_STANDARD_ERROR)
    handler.setFormatter(_PlainFormatter() if on_terminal else _JsonFormatter())
    level = (settings.log_level or ("warning" if on_terminal else "info")).upper()
    # At INFO, libraries would bury our own lines.
    logging.basicConfig(handlers=[handler], level="WARNING" if level == "INFO" else level)
    logging.getLogger("grader").setLevel(level)
    logging.captureWarnings(True)


class NonBlockingHandler(QueueHandler):
    """Queues lines for a thread to write, so that a stalled reader never holds up a request.

    When the queue is full, lines are dropped. A later line says how many.
    """

    queue: Queue[logging.LogRecord]
    _dropped: int

    def __init__(self, descriptor: int) -> None:
        super().__init__(Queue())
        self._descriptor = descriptor
        self._start_writer()
        os.register_at_fork(after_in_child=self._start_writer)

    def enqueue(self, record: logging.LogRecord) -> None:
        try:
            if self._dropped:
                notice = {"name": __name__, "levelname": "WARNING", "args": (self._dropped,)}
                notice["msg"] = "%d lines were dropped."
                super().enqueue(self.prepare(logging.makeLogRecord(notice)))
                self._dropped = 0
            super().enqueue(record)
        except Full:
            self._dropped += 1

    def flush(self) -> None:
        deadline = time.monotonic() + _FLUSH_SECONDS
        while self.queue.unfinished_tasks and time.monotonic() < deadline:
            time.sleep(0.01)

    def _start_writer(self) -> None:
        self.queue, self._dropped = Queue(MOST_WAITING), 0
        _Writer(self.queue, self._descriptor).start()


class _Writer(QueueListener):
    """A StreamHandler would hold its lock while the reader stalls, and the exit waits for that."""

    def __init__(self, queue: Queue[logging.LogRecord], descriptor: int) -> None:
        super().__init__(queue)
        self._descriptor = descriptor

    def dequeue(self, block: bool) -> logging.LogRecord:
        # Lines gather meanwhile, so that a busy worker does not wake this thread for each one.
        with suppress(Empty):
            return super().dequeue(False)
        time.sleep(_GATHERING_SECONDS)
        return super().dequeue(block)

    def handle(self, record: logging.LogRecord) -> None:
        line = f"{record.msg}\n".encode(errors="backslashreplace")
        # With a full disk or a closed pipe, there is nowhere to report the error.
        with suppress(OSError):
            while line:
                line = line[os.write(self._descriptor, line) :]


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        """A record with `fields` is one of ours and holds no secret, so it is not searched."""
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat("T", "milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "request_id": REQUEST_ID.get(),
        }
        if fields := getattr(record, "fields", None):
            return _encode({**line, "message": record.msg, **fields})
        line["message"] = _without_secrets(record.getMessage())
        if record.exc_info:
            line["traceback"] = _without_secrets(self.formatException(record.exc_info))
        return _encode(line)


class _PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = (f"{name}={value}" for name, value in getattr(record, "fields", {}).items())
        text = " ".join([super().format(record), *fields])
        return f"{record.levelname.title()}: {_without_secrets(text)}"


def _without_secrets(text: str) -> str:
    return _SECRET.sub("[hidden]", text)


def start_site() -> Site:
    """Start the log, open the site, and log each plugin that could not be loaded."""
    settings = Settings.from_environment()
    start_logging(settings)
    site = open_site(settings)
    for fault in site.catalogue.faults:
        logger.warning("%s", fault)
    return site
