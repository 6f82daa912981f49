"""Reads numbers and times from a form's text, and writes them back into one."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from grader.errors import Message
from grader.services.checks import refuse
from grader.services.courses import time_zones
from grader.services.refusals import Conflict
from grader.web.pages import form_errors
from grader.web.pages.forms import FormErrors

T = TypeVar("T")
_LONGEST_SLUG = 48


class Fields:
    """A blank gives None. So does bad text, until `check` refuses all of it together."""

    def __init__(self, form: Mapping[str, str]) -> None:
        self._form = form
        self._faults: dict[str, Message] = {}

    def text(self, name: str) -> str | None:
        return self._form.get(name, "").strip() or None

    def number(self, name: str) -> float | None:
        return self._read(name, _finite, Message("Give a number, such as 2.5."))

    def required_number(self, name: str) -> float:
        self.require(name, self.text(name), Message("This cannot be empty."))
        return self.number(name) or 0.0

    def whole(self, name: str) -> int | None:
        return self._read(name, int, Message("Give a whole number."))

    def share(self, name: str, blank: float) -> float:
        """Typed as a percentage."""
        percent = self.number(name)
        if percent is not None and not 0 <= percent <= 100:
            self._faults[name] = Message("Give a percentage from 0 to 100.")
        return blank if percent is None else round(percent / 100, 14)

    def time(self, name: str, was: datetime | None = None, zone: str = "UTC") -> datetime | None:
        """A time left as it was keeps its seconds, and its side of a clock change."""
        if was and self.text(name) == local_text(was, zone):
            return was
        cause = Message("Give a date and a time, such as 2030-01-31 23:59.")
        return self._read(name, datetime.fromisoformat, cause)

    def json_object(self, name: str) -> dict[str, Any] | None:
        cause = Message("Give a JSON object, like the example below.")
        return self._read(name, _json_object, cause)

    def require(self, name: str, given: object, cause: Message) -> None:
        if not given:
            self._faults[name] = cause

    def check(self) -> None:
        refuse(self._faults)

    def _read(self, name: str, parse: Callable[[str], T], cause: Message) -> T | None:
        text = self.text(name)
        try:
            return None if text is None else parse(text)
        except (ValueError, RecursionError):
            self._faults[name] = cause
            return None


@contextmanager
def kept_errors() -> Iterator[FormErrors]:
    """As `form_errors`, but a conflict also comes back to the form, so nothing typed is lost."""
    with form_errors() as errors:
        try:
            yield errors
        except Conflict as conflict:
            errors["form"] = conflict.message


def local_text(when: datetime | None, zone: str) -> str:
    """As a datetime-local box holds it."""
    return f"{when.astimezone(ZoneInfo(zone)):%Y-%m-%dT%H:%M}" if when else ""


def number_text(value: float | None) -> str:
    return "" if value is None else f"{value:.15g}"


def zone_choices() -> list[tuple[str, str]]:
    return [(zone, zone.replace("_", " ")) for zone in sorted(time_zones())]


def json_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def slug_from(title: str, fallback: str, taken: Collection[str] = ()) -> str:
    latin = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    stem = re.sub(r"[^a-z0-9]+", "-", latin)[:_LONGEST_SLUG].strip("-")
    if not re.search("[a-z]", stem):
        stem = f"{fallback}-{stem}".strip("-")
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(text)
    return value


def _json_object(text: str) -> dict[str, Any]:
    if not isinstance(value := json.loads(text), dict):
        raise ValueError(text)
    return value
