"""Reads an answer whose cells are numbers."""

import math
import re
import unicodedata

from grader.errors import Message
from grader.reading.refusal import Unreadable


def read_numbers(raw: object, shape: tuple[int, ...]) -> list[float | None]:
    """The cells of an answer, row by row. None is a blank cell."""
    return [None if cell is None else _number(cell) for cell in split(raw, math.prod(shape))]


def split(raw: object, size: int) -> list[object]:
    cells = _flatten(raw, 4)
    if cells == [None]:
        return cells * size
    if len(cells) != size:
        raise Unreadable(Message("Expected {size} entries.", size=size))
    return cells


def _flatten(raw: object, depth: int) -> list[object]:
    if isinstance(raw, list) and depth:
        return [cell for item in raw for cell in _flatten(item, depth - 1)]
    if isinstance(raw, str):
        text = unicodedata.normalize("NFKC", raw).replace("−", "-")
        return list(re.findall(r"[^\s,;\[\]]+", text)) or [None]
    return [raw]


def _number(cell: object) -> float:
    try:
        value = float(str(cell).replace("%", "e-2"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise Unreadable(Message("This is not a finite number."))
    return value + 0.0
