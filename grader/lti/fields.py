"""Reads JSON that another party wrote: a value of the wrong type counts as absent."""

import json
import math
import re
from collections.abc import Mapping

Fields = Mapping[str, object]

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_LONGEST_IDENTIFIER = 255  # LTI's own limit


def parse_json(data: bytes) -> object:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def fields(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def text(value: object) -> str | None:
    """One line that is safe to log and to store."""
    if type(value) not in (str, int):
        return None
    return _UNPRINTABLE.sub(" ", str(value)).strip() or None


def identifier(value: object) -> str | None:
    """Never tidied, since that could make two ids one."""
    name = text(value)
    return name if name and name == str(value) and len(name) <= _LONGEST_IDENTIFIER else None


def texts(value: object) -> tuple[str, ...]:
    return tuple(filter(None, map(text, value))) if isinstance(value, list) else ()


def number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        result = float(value)
    except (ValueError, OverflowError):
        return None
    return result if math.isfinite(result) else None
