"""The log: a line of JSON for each event, on standard error."""

import json
import logging
import os
import re
from contextvars import ContextVar
from datetime import UTC, datetime

from grader.settings import Settings
from grader.web.monitoring.outlet import Outlet

REQUEST_ID: ContextVar[str | None] = ContextVar("request_id", default=None)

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


def start_logging(settings: Settings) -> None:
    """On a terminal it is plain text, and by default only what went wrong."""
    on_terminal = os.isatty(_STANDARD_ERROR)
    outlet = Outlet(_STANDARD_ERROR)
    outlet.setFormatter(_Plain() if on_terminal else _Json())
    level = (settings.log_level or ("warning" if on_terminal else "info")).upper()
    # Libraries chatter at the level of our requests.
    logging.basicConfig(handlers=[outlet], level="WARNING" if level == "INFO" else level)
    logging.getLogger("grader").setLevel(level)
    logging.captureWarnings(True)


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        """A record with `fields` vouches that it holds no secret."""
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


class _Plain(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = (f"{name}={value}" for name, value in getattr(record, "fields", {}).items())
        text = " ".join([super().format(record), *fields])
        return f"{record.levelname.title()}: {_without_secrets(text)}"


def _without_secrets(text: str) -> str:
    return _SECRET.sub("[hidden]", text)
