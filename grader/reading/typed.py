"""Reads typed or pasted text: down to bare notation first, then into cells."""

import math
import re
from itertools import pairwise

from grader.errors import Message
from grader.reading.brackets import tidy_spaces
from grader.reading.characters import fold_characters
from grader.reading.formulas import agree
from grader.reading.labels import without_labels
from grader.reading.latex import from_latex
from grader.reading.printouts import bracket_scaled_block, from_printout, without_size_line
from grader.reading.readings import only_reading
from grader.reading.refusal import MAX_EQUAL_ARRAYS, Unreadable, ambiguous
from grader.reading.shapes import Shape

_SPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        (r"^\*\*([^*]++)\*\*$", r"\1"),
        (r"\*\*", "^"),
        (r"(?<=[\d.)])(?<!\b0) ?[xX] ?(?=[-\d.(])", "*"),
        (r"(?i)per ?cent\b", "%"),
        (r"[负負]", "-"),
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


def read_typed(typed: str, shape: Shape) -> list[float | None]:
    text = tidy_spaces(fold_characters(typed))
    if not text:
        return [None] * math.prod(shape)
    text = _bare_notation(text, math.prod(shape))
    if not text:
        raise Unreadable(Message("There is no number here."))
    if shape and _PERCENT_AFTER_LIST.search(text):
        raise _shared_percent()
    sides = _BETWEEN_ARRAYS.split(text, MAX_EQUAL_ARRAYS - 1) if shape else [text]
    arrays = [only_reading(side.strip(), shape) for side in sides]
    for earlier, later in pairwise(arrays):
        if not all(map(agree, earlier, later)):
            raise ambiguous(text, earlier, later)
    cells = arrays[-1]
    if shape and _PERCENT_ON_LAST.fullmatch(text) and max(cells[:-1]) > 1:
        raise _shared_percent()
    return [*cells]


def _bare_notation(text: str, size: int) -> str:
    text = tidy_spaces(from_latex(from_printout(_unquoted(text))))
    for pattern, plain in _SPELLINGS:
        text = pattern.sub(plain, text)
    text = without_size_line(_unquoted(without_labels(text)), size)
    text = _QUOTED_CELL.sub(_quoted_cell, _ANGLE_BRACKETS.sub(r"[\1]", text), count=size)
    return tidy_spaces(bracket_scaled_block(text))


def _unquoted(text: str) -> str:
    return text[1:-1] if _WHOLLY_QUOTED.fullmatch(text) else text


def _quoted_cell(match: re.Match[str]) -> str:
    """A spreadsheet quotes a cell so that its commas separate nothing."""
    [value] = only_reading(tidy_spaces(match[1] or match[2]), ())
    return f" {value!r} "


def _shared_percent() -> Unreadable:
    return Unreadable(
        Message("The % could apply to every entry or only to the last. Write it after each.")
    )
