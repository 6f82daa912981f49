"""Reads an answer whose cells are numbers.

Text is first reduced to plain notation. Its commas, spaces and line breaks can each mean several
things, so every meaning is tried against the step's shape: `1,5` is 1.5 where one number is
expected, and [1, 5] where two are. The text is read only if exactly one meaning fits.
"""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from grader.errors import Message
from grader.reading.arrays import Shape, fit, lay_out, misfit, squeezed, tidy_spaces
from grader.reading.effort import one_effort, spend
from grader.reading.formulas import PLAIN_NUMBER, agree, check_words, finite, read_entry
from grader.reading.labels import without_labels, without_own_label
from grader.reading.notation import (
    bracket_scaled_block,
    fold_characters,
    from_latex,
    from_printout,
    from_table,
    without_size_line,
)
from grader.reading.refusals import (
    MAX_EQUAL_ARRAYS,
    Ambiguous,
    Misfit,
    Unreadable,
    ambiguous,
    check_length,
    not_finite,
    too_large,
)

_PLAIN_LIST = re.compile(r"\[[-+\d.eE, \[\]]*+")


def read_numbers(
    raw: object, shape: Shape, name: str | None = None, formula: str | None = None
) -> list[float | None]:
    """The cells of any decoded JSON value, row by row. None is a blank cell.

    `name` is the step's. It is accepted as a label even if it is one like `W_T` or `columns`.
    So is the step's formula, which `formula` gives as a `formula_digest`.
    """
    with one_effort():
        if isinstance(raw, str):
            raw = without_own_label(raw, name, formula)
        elif isinstance(raw, list) and len(raw) == 1 and isinstance(raw[0], str):
            raw = [without_own_label(raw[0], name, formula)]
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
    """Plain numbers and lists are read directly. If that fails, the full reader says why."""
    check_length(text)
    spend(2 + len(text) / 8)
    if not shape and PLAIN_NUMBER.fullmatch(plain := text.strip(" ").replace("−", "-")):
        return [finite(float(plain))]
    if _PLAIN_LIST.fullmatch(text):
        with suppress(ValueError, RecursionError, Unreadable):
            return fit(json.loads(text), shape, _read_value)
    return _read_typed(text, shape)


# Typed or pasted text

_SPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        (r"^\*\*([^*]++)\*\*$", r"\1"),
        (r"\*\*", "^"),
        (r"(?<=[\d.)])(?<!(?<![\d.])0) ?[xX] ?(?=[-\d.(])", "*"),
        (r"(?i)per ?cent(?:ages?|s)?\b", "%"),
        (r"[负負](?![对對][数數])", "-"),
        (r"百分之 ?([\d.]*\d)", r"\1%"),
        (r"(?<![\d.])(\d++) ?又 ?(\d++/\d++|\(\d++/\d++\))", r"(\1+\2)"),
        (r"根[号號]", "√"),
        (r"(?<=[\d%\])]),? ?(?:and|[和与與及]) ?(?=[-+\d.(\[√])", " , "),
        (r"(\.\d{3,}+)\.{3,6}", r"\1"),
    ]
]
_WHOLLY_QUOTED = re.compile(r""""([^"]*+)"|'([^']*+)'""")
_QUOTED_CELL = re.compile(r""""([^"\t\n]++)"|(?<![\w\]).])'([^'\t\n]++)'""")
_ANGLE_BRACKETS = re.compile(r"^<([^<>]*+)>")
_BETWEEN_ARRAYS = re.compile(r"= *(?=\[)|(?<=\)) *= *(?=\()")
_PERCENT_AFTER_LIST = re.compile(r"[\])] *%$")
_PERCENT_ON_LAST = re.compile(r"[^%]*+%[\s\])]*+")
_NO_PART_OF_A_NUMBER = re.compile(r"[\[\]]++|[^-\d.]")
_BULLETS = re.compile(r"(?:^|\n) ?- [^\n]++")


def _read_typed(typed: str, shape: Shape) -> list[float | None]:
    text = tidy_spaces(fold_characters(typed))
    if not text:
        return [None] * math.prod(shape)
    spend(50 + len(typed) / 2 + 2 * len(_NO_PART_OF_A_NUMBER.findall(text)))
    if len(_BULLETS.findall(text)) == math.prod(shape[:1]) > 1:
        raise Ambiguous(
            Message("The dashes could be bullets or minus signs. Write a minus like -1.")
        )
    text = _bare_notation(text, shape)
    if not text:
        raise Unreadable(Message("There is no number here."))
    if shape and _PERCENT_AFTER_LIST.search(text):
        raise _shared_percent()
    sides = _BETWEEN_ARRAYS.split(text, MAX_EQUAL_ARRAYS - 1) if shape else [text]
    arrays = [_only_reading(side.strip(), shape) for side in sides]
    for earlier, later in pairwise(arrays):
        if not all(map(agree, earlier, later)):
            raise ambiguous(text, earlier, later)
    cells = arrays[-1]
    if shape and _PERCENT_ON_LAST.fullmatch(text) and max(cells[:-1]) > 1:
        raise _shared_percent()
    return [*cells]


def _bare_notation(text: str, shape: Shape) -> str:
    size = math.prod(shape)
    text = tidy_spaces(from_latex(from_printout(_unquoted(text))))
    for pattern, plain in _SPELLINGS:
        text = pattern.sub(plain, text)
    text = without_size_line(from_table(_unquoted(without_labels(text, shape))), size)
    text = _QUOTED_CELL.sub(_quoted_cell, _ANGLE_BRACKETS.sub(r"[\1]", text), count=size)
    return tidy_spaces(bracket_scaled_block(text))


def _unquoted(text: str) -> str:
    return text[1:-1] if _WHOLLY_QUOTED.fullmatch(text) else text


def _quoted_cell(match: re.Match[str]) -> str:
    """A spreadsheet quotes a cell so that its commas separate nothing."""
    spend(30)
    [value] = _only_reading(tidy_spaces(match[1] or match[2]), ())
    return f" {value!r} "


def _shared_percent() -> Unreadable:
    return Unreadable(
        Message("The % could apply to every entry or only to the last. Write it after each.")
    )


# The ways to split text into entries

_STRAY_SPACE = re.compile(r"[-+]?[\d.]++,?(?: ++[\d.]++)++|\S++(?: ++[-+]\S++)++")


@dataclass(frozen=True)
class _Reading:
    """One meaning of the text, rewritten so that every comma separates entries.

    A doubtful reading is never chosen, but it can make another one ambiguous.
    """

    text: str
    spaces_separate: bool = True
    doubtful: bool = False

    def cells(self, shape: Shape) -> list[float]:
        spend(25 + len(self.text) / 2)
        array = lay_out(self.text, spaces_separate=self.spaces_separate, several=bool(shape))
        return [cell for cell in fit(array, shape, _read_cell) if cell is not None]


def _only_reading(text: str, shape: Shape) -> list[float]:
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
    if _commas_may_separate(text):
        yield text, False
    yield from _commas_within_numbers(text)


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
    """The most helpful refusal. A bad entry is reported before a wrong number of entries."""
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


# A comma between digits: a separator, a decimal mark or a thousands mark

_NUMERAL = re.compile(r"[\d.]++(?:,[\d.]++)*+")
_DECIMAL_COMMA = re.compile(r"\d+(?:,\d+)?|[1-9]\d{0,2}(?:(?:\.\d{3})+,\d+|(?:\.\d{3}){2,})")
_THOUSANDS_COMMA = re.compile(r"[\d.]+|[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")

# No entry starts with a zero and another digit, so 1,05 and 2,099 are single numbers.
_CANNOT_SEPARATE = re.compile(r"\d,0\d")
_BARE_LIST = re.compile(r"\[\s*+[^\s\[\];]++\s*+\]|(?<![a-z√∛∜^*/])\([^\s();]++\)(?!\^[^Tt])")
_TIGHT_SEPARATOR = re.compile(r"\d,[^\s\d\])]|[^\d\s],\d|/\d++,\d++/")


def _commas_may_separate(text: str) -> bool:
    return not _CANNOT_SEPARATE.search(text)


def _commas_within_numbers(text: str) -> Iterator[tuple[str, bool]]:
    """`text` without thousands marks, and with points for decimal commas, where each can be.

    One convention holds for the whole text. Each result comes with a flag that is true if the
    text is more probably a list of the wrong length.
    """
    numerals = _NUMERAL.findall(text)
    with_comma = ["," in numeral for numeral in numerals]
    list_like = _commas_may_separate(text) and _looks_like_a_list(text)
    if any(with_comma) and all(map(_THOUSANDS_COMMA.fullmatch, numerals)):
        yield _rewritten(text, {",": None}), list_like
    if all(map(_DECIMAL_COMMA.fullmatch, numerals)):
        uneven = any(with_comma) and not all(with_comma) and bool(re.search(r"\d, ", text))
        yield (
            _rewritten(text, {",": ".", ".": None}),
            list_like or (uneven and _commas_may_separate(text)),
        )


def _looks_like_a_list(text: str) -> bool:
    bracketed = any("," in inside for inside in _BARE_LIST.findall(text))
    return bracketed or bool(_TIGHT_SEPARATOR.search(text))


def _rewritten(text: str, marks: dict[str, str | None]) -> str:
    table = str.maketrans(marks)
    return _NUMERAL.sub(lambda numeral: numeral[0].translate(table), text)
