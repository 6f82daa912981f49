"""Tries each way to split text into entries, and accepts one only if it has no rival."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from grader.errors import Message
from grader.reading.commas import commas_may_separate, commas_within_numbers
from grader.reading.formulas import check_words, read_entry
from grader.reading.layout import lay_out
from grader.reading.refusal import Ambiguous, Misfit, Unreadable, ambiguous
from grader.reading.shapes import Shape, fit, misfit

_STRAY_SPACE = re.compile(r"[-+]?[\d.]++,?(?: ++[\d.]++)++|\S++(?: ++[-+]\S++)++")


@dataclass(frozen=True)
class _Reading:
    """Text in which commas only separate. A doubtful reading is a rival, but never wins."""

    text: str
    spaces_separate: bool = True
    doubtful: bool = False

    def cells(self, shape: Shape) -> list[float]:
        array = lay_out(self.text, spaces_separate=self.spaces_separate, several=bool(shape))
        return [cell for cell in fit(array, shape, _read_cell) if cell is not None]


def only_reading(text: str, shape: Shape) -> list[float]:
    causes: list[Unreadable] = []
    fitting: dict[_Reading, list[float]] = {}
    for reading in _readings(text):
        try:
            cells = reading.cells(shape)
        except Unreadable as cause:
            if (reading.spaces_separate or isinstance(cause, Ambiguous)) and not reading.doubtful:
                causes.append(cause)
            continue
        if reading == _Reading(text):
            return cells  # Every other reading joins entries, so it has too few.
        if cells not in fitting.values():
            fitting[reading] = cells
    rivals = list(fitting.values())
    if all(reading.doubtful for reading in fitting):
        raise _explained(text, causes, rivals or _guesses(text, shape))
    if len(rivals) > 1:
        raise ambiguous(text, *rivals[:2])
    return rivals[0]


def _readings(text: str) -> Iterator[_Reading]:
    """Every reading once, the most literal first."""
    for marked, doubtful in _comma_readings(text):
        for spaces_separate in (True, False):
            for lines in dict.fromkeys([marked, _unwrapped(marked)]):
                yield _Reading(lines, spaces_separate, doubtful)


def _comma_readings(text: str) -> Iterator[tuple[str, bool]]:
    if commas_may_separate(text):
        yield text, False
    yield from commas_within_numbers(text)


def _unwrapped(text: str) -> str:
    """Inside brackets, a line may break only because it is long."""
    return re.sub(r"\n+", " ", text) if text.startswith(("[", "(")) else text


def _read_cell(entry: object, shape: Shape) -> list[float]:
    if shape:
        raise misfit(shape, ())
    return [read_entry(str(entry))]


def _guesses(text: str, shape: Shape) -> list[list[float]]:
    """What a slip of the hand may have meant: 21 for `2 1`, [1.5, 2] or [1, 5.2] for `1,5,2`."""
    mended = []
    if not shape and _STRAY_SPACE.fullmatch(text):
        mended = [text.replace(" ", "").replace(",", ".")]
    elif re.search(r"\d,\d++,\d", text):
        first, *_, last = (comma.start() for comma in re.finditer(r"(?<=\d),(?=\d)", text))
        mended = [f"{text[:at]}.{text[at + 1 :]}" for at in (first, last)]
    guesses = []
    for guess in mended:
        with suppress(Unreadable):
            guesses.append(_Reading(guess).cells(shape))
    return guesses


def _explained(text: str, causes: list[Unreadable], guesses: list[list[float]]) -> Unreadable:
    """A bad entry in a reading of the right shape says more than a wrong count does."""
    for cause in causes:
        if not isinstance(cause, Misfit):
            return cause
    check_words(text)
    if not causes:
        return Unreadable(
            Message("The commas are unclear. Use a point for decimals, and commas between entries.")
        )
    if not guesses:
        return causes[0]
    first, second, *_ = *guesses, lay_out(text, spaces_separate=True, several=True)
    doubt = ambiguous(text, first, second).message
    return Misfit(Message("{cause} {doubt}", cause=causes[0].message, doubt=doubt))
