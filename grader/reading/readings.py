"""Tries each way to split text into entries, and accepts one only if it has no rival."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

from grader.errors import Message
from grader.reading.commas import (
    CommaReading,
    commas_may_separate,
    commas_within_numbers,
)
from grader.reading.formulas import check_words, read_entry
from grader.reading.layout import lay_out
from grader.reading.refusal import Misfit, Unreadable, ambiguous
from grader.reading.shapes import Shape, fit, misfit

_STRAY_SPACE = re.compile(r"[-+]?[\d.]++,?(?: ++[-+]?[\d.]++)++")


@dataclass(frozen=True)
class _Reading:
    text: str
    spaces_separate: bool = True
    doubtful: bool = False

    def cells(self, shape: Shape) -> list[float]:
        array = lay_out(self.text, spaces_separate=self.spaces_separate, several=bool(shape))
        return [cell for cell in fit(array, shape, _read_cell) if cell is not None]


def only_reading(text: str, shape: Shape) -> list[float]:
    causes: list[Unreadable] = []
    fitting: dict[tuple[float, ...], _Reading] = {}
    for reading in _readings(text):
        try:
            cells = reading.cells(shape)
        except Unreadable as cause:
            if not reading.doubtful and (reading.spaces_separate or not causes):
                causes.append(cause)
            continue
        if reading == _Reading(text):
            return cells  # Any other reading joins entries, so it has too few.
        fitting.setdefault(tuple(cells), reading)
    if not fitting and not shape and _STRAY_SPACE.fullmatch(text):
        joined = _Reading(text.replace(" ", "").replace(",", "."), doubtful=True)
        with suppress(Unreadable):
            fitting[tuple(joined.cells(shape))] = joined
    match list(fitting):
        case [only] if not fitting[only].doubtful:
            return list(only)
        case [only]:
            raise ambiguous(text, list(only), lay_out(text, spaces_separate=True, several=True))
        case [first, second, *_]:
            raise ambiguous(text, list(first), list(second))
    raise _likeliest(causes, text)


def _readings(text: str) -> Iterator[_Reading]:
    """Every reading once, the most literal first."""
    if commas_may_separate(text):
        yield _Reading(text)
    marked = [CommaReading(text)] if commas_may_separate(text) else []
    marked += [reading for reading in commas_within_numbers(text) if reading.text != text]
    others = [
        _Reading(lines, spaces_separate, commas.doubtful)
        for commas, spaces_separate in product(marked, (True, False))
        for lines in (commas.text, _unwrapped(commas.text))
        if spaces_separate or " " in lines or ")(" in lines
    ]
    yield from (reading for reading in dict.fromkeys(others) if reading != _Reading(text))


def _unwrapped(text: str) -> str:
    """Inside brackets, a line may break only because it is long."""
    return re.sub(r"\n+", " ", text) if text.startswith(("[", "(")) else text


def _read_cell(entry: object, shape: Shape) -> list[float]:
    if shape:
        raise misfit(shape, ())
    return [read_entry(str(entry))]


def _likeliest(causes: list[Unreadable], text: str) -> Unreadable:
    """A bad entry in a reading of the right shape says more than a wrong count does."""
    for cause in causes:
        if not isinstance(cause, Misfit):
            return cause
    check_words(text)
    if re.search(r"\d,\d++,\d", text) or not causes:
        advice = Message("If a comma is a decimal mark, put semicolons between the entries.")
        if not causes:
            return Unreadable(advice)
        return Misfit(Message("{cause} {advice}", cause=causes[0].message, advice=advice))
    return causes[0]
