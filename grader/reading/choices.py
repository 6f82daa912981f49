"""Reads an answer whose cells are chosen from options."""

import math
from collections.abc import Sequence

from grader.errors import Message
from grader.reading.numbers import split
from grader.reading.refusal import Unreadable


def read_choices(
    raw: object, shape: tuple[int, ...], spellings: Sequence[Sequence[str]]
) -> list[int | None]:
    """The option chosen in each cell, row by row. None is a blank cell."""
    cells = split(raw, math.prod(shape))
    return [None if cell is None else _choice(str(cell), spellings) for cell in cells]


def _choice(text: str, spellings: Sequence[Sequence[str]]) -> int:
    for fold in (str, str.casefold):
        for option, texts in enumerate(spellings):
            if fold(text) in map(fold, texts):
                return option
    raise Unreadable(Message("Choose one of: {options}.", options=[s[0] for s in spellings]))
