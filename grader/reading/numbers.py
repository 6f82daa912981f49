"""Reads an answer whose cells are numbers."""

import json
import math
import re
from contextlib import suppress

from grader.errors import Message
from grader.reading.formulas import PLAIN_NUMBER, finite
from grader.reading.refusal import Unreadable, check_length, not_finite, too_large
from grader.reading.shapes import Shape, fit, misfit, squeezed
from grader.reading.typed import read_typed

_PLAIN_LIST = re.compile(r"\[[-+\d.eE, \[\]]*+")


def read_numbers(raw: object, shape: Shape) -> list[float | None]:
    """The cells of any decoded JSON value, row by row. None is a blank cell."""
    return fit(raw, squeezed(shape), _read_value)


def _read_value(value: object, shape: Shape) -> list[float | None]:
    if isinstance(value, str):
        return _read_text(value, shape)
    if isinstance(value, bool):
        raise Unreadable(Message("Expected a number, but found true or false."))
    if not isinstance(value, int | float):
        raise Unreadable(Message("Expected a number, text or a list, but found an object."))
    if shape:
        raise misfit(shape, ())
    try:
        if not math.isfinite(value):
            raise not_finite()
    except OverflowError:
        raise too_large() from None
    return [value + 0.0]


def _read_text(text: str, shape: Shape) -> list[float | None]:
    """The commonest forms go by short cuts. If one fails, the long way gives the cause."""
    check_length(text)
    if not shape and PLAIN_NUMBER.fullmatch(text):
        return [finite(float(text))]
    if _PLAIN_LIST.fullmatch(text):
        with suppress(ValueError, RecursionError, Unreadable):
            return fit(json.loads(text), shape, _read_value)
    return read_typed(text, shape)
