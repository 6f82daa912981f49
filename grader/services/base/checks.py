"""Checks on what users send. They live here so that the API, pages and commands all share them."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import count
from zoneinfo import ZoneInfo

from grader.errors import InputError, Message

MAX_TEXT = 200
MAX_REASON = 2000
MAX_DEPTH = 32
MAX_SLUG = 64
SLUG = rf"[A-Za-z0-9][A-Za-z0-9._-]{{0,{MAX_SLUG - 1}}}"
# A few macros that call each other would take minutes to typeset.
LATEX_MACRO = re.compile(r"\\(def|newcommand|newenvironment)(?![a-zA-Z])")
_YEARS = range(1970, 3000)
# PostgreSQL cannot store NUL, and half of a surrogate pair has no UTF-8 form.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_CONTROL = re.compile("[\0-\x1f\x7f]")


def refuse(faults: Mapping[str, Message | None]) -> None:
    """Raise one InputError for all the fields that have a fault."""
    if found := {field: fault for field, fault in faults.items() if fault is not None}:
        raise InputError(found)


def character_fault(text: str) -> Message | None:
    if _UNSTORABLE.search(text):
        return Message("This holds a character that is not text, such as NUL.")
    return None


def tidied(text: str) -> str:
    """A browser sends line breaks as CRLF, which must neither look like an edit nor count twice."""
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def text_fault(text: str | None, longest: int = MAX_TEXT) -> Message | None:
    """Why optional text is not acceptable, or None if it is."""
    if text is not None and len(text) > longest:
        return Message("This is longer than {longest} characters.", longest=longest)
    return character_fault(text or "")


def required_text_fault(text: str, longest: int = MAX_TEXT) -> Message | None:
    return text_fault(text, longest) if text.strip() else Message("This cannot be empty.")


def slug_fault(slug: str) -> Message | None:
    if re.fullmatch(SLUG, slug):
        return None
    return Message("Use up to 64 letters, digits, dots, hyphens or underscores, such as week-1.")


def numbered_names(wanted: str, longest: int = MAX_SLUG) -> Iterator[str]:
    """Names to try until one is free: `hw`, `hw-2`, `hw-3` and so on, cut to fit `longest`."""
    for number in count(1):
        ending = "" if number == 1 else f"-{number}"
        yield wanted[: longest - len(ending)].rstrip() + ending


def username_fault(username: str) -> Message | None:
    if username != username.strip() or _CONTROL.search(username):
        return Message("A username cannot hold control characters, or start or end with a space.")
    return required_text_fault(username)


def range_fault(number: float | None, least: float, most: float) -> Message | None:
    if number is None or least <= number <= most:
        return None
    return Message("Give a number from {least} to {most}.", least=least, most=most)


def choice_fault(value: str | None, choices: Iterable[str]) -> Message | None:
    names = [str(choice) for choice in choices]
    if value is None or value in names:
        return None
    return Message("Choose one of: {choices}.", choices=", ".join(names))


def data_fault(value: object, depth: int = MAX_DEPTH) -> Message | None:
    """Why parsed JSON cannot be stored or sent back as valid JSON, or None if it can."""
    if isinstance(value, str):
        return character_fault(value)
    if isinstance(value, float) and not math.isfinite(value):
        return Message("NaN and infinity cannot be used. Give a finite number.")
    if isinstance(value, list | dict):
        if depth == 0:
            return Message("This is nested more than {depth} deep.", depth=MAX_DEPTH)
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            if fault := data_fault(item, depth - 1):
                return fault
    return None


def in_utc(field: str, moment: datetime | None, timezone: str) -> datetime | None:
    """A time without an offset is read in the zone. An hour that occurs twice means the first."""
    if moment is None:
        return None
    if moment.year not in _YEARS:
        refuse({field: Message("Give a time between the years 1970 and 2999.")})
    if moment.tzinfo is not None:
        return moment.astimezone(UTC)
    zone = ZoneInfo(timezone)
    exact = moment.replace(tzinfo=zone).astimezone(UTC)
    if exact.astimezone(zone).replace(tzinfo=None) != moment:
        refuse({field: Message("The clocks skip this time in {zone}.", zone=timezone)})
    return exact
