"""Splits text into nested lists of entries, and fits nested lists to a step's shape.

`lay_out` turns `1/2 [1 2; 3 4]` into two rows of two formulas. `fit` then checks those lists, or
lists that came as JSON, against the shape, and names the cell in any refusal.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from grader.errors import Message
from grader.reading.effort import spend
from grader.reading.refusals import (
    MAX_FORMULA_LENGTH,
    MAX_LIST_NESTING,
    MAX_TEXT_NESTING,
    Misfit,
    Unreadable,
)

Cell = TypeVar("Cell")
Shape = tuple[int, ...]


def squeezed(shape: Shape) -> Shape:
    """The shape without its axes of length 1, so that a row may be typed for a column."""
    return tuple(length for length in shape if length != 1)


def fit(
    answer: object, shape: Shape, read: Callable[[object, Shape], list[Cell]]
) -> list[Cell | None]:
    """The cells of `answer`, row by row, for a squeezed `shape`.

    `read` is given each value that is neither a list nor null, and the shape left for it to fill.
    """
    cells: list[Cell | None] = []
    waiting = [(answer, shape, 1)]
    while waiting:
        spend(2)
        node, rest, depth = waiting.pop()
        try:
            if isinstance(node, list):
                _check_list(node, rest, depth)
                inner = rest if len(node) == 1 else rest[1:]
                waiting += [(item, inner, depth + 1) for item in reversed(node)]
            else:
                cells.extend([None] * math.prod(rest) if node is None else read(node, rest))
        except Unreadable as error:
            raise type(error)(_located(error.message, len(cells), shape, rest)) from None
    return cells


def misfit(expected: Shape, found: Shape) -> Misfit:
    return Misfit(
        Message(
            "Expected {expected}, but found {found}.",
            expected=_describe(expected),
            found=_describe(found),
        )
    )


def _ragged() -> Misfit:
    return Misfit(Message("The rows differ in length, or a bracket is misplaced."))


def _check_list(items: list[object], shape: Shape, depth: int) -> None:
    if depth > MAX_LIST_NESTING:
        raise Misfit(Message("Lists may be nested {limit} deep at most.", limit=MAX_LIST_NESTING))
    if len(items) != 1 and (len(items),) != shape[:1]:
        raise misfit(shape, _apparent_shape(items))
    kinds = set(map(type, items))
    if list in kinds and kinds & {int, float}:
        raise _ragged()


def _apparent_shape(node: object) -> Shape:
    lengths: list[int] = []
    while isinstance(node, list) and len(lengths) < MAX_LIST_NESTING:
        lengths.append(len(node))
        node = node[0] if node else None
    return squeezed(tuple(lengths))


def _describe(shape: Shape) -> Message:
    match shape:
        case ():
            return Message("one entry")
        case (count,):
            return Message("{count} entries", count=count)
        case (rows, columns):
            return Message("{rows} rows of {columns} entries", rows=rows, columns=columns)
    return Message("an array of shape {shape}", shape=" × ".join(map(str, shape)))


def _located(cause: Message, cells_read: int, shape: Shape, rest: Shape) -> Message:
    place = [
        cells_read // math.prod(shape[axis + 1 :]) % shape[axis] + 1
        for axis in range(len(shape) - len(rest))
    ]
    match len(shape), place:
        case _, []:
            return cause
        case 1, [entry]:
            return Message("Entry {entry}: {cause}", entry=entry, cause=cause)
        case 2, [row]:
            return Message("Row {row}: {cause}", row=row, cause=cause)
        case 2, [row, column]:
            return Message(
                "Row {row}, column {column}: {cause}", row=row, column=column, cause=cause
            )
    return Message("At ({place}): {cause}", place=", ".join(map(str, place)), cause=cause)


# Brackets and separators

Entries: TypeAlias = "str | list[Entries]"

_PIECE = re.compile(r"[\[\]()]|\n\n|[\n;,\t]|[^\[\]()\n;,\t]+")
# This space is kept, since it makes the second bracket of (3/4) (0.75) a remark.
_BETWEEN_BRACKETS = re.compile(r"(?<=\)) ++\(")
_CLOSERS = {"[": "]", "(": ")"}
# Widest first: blocks, lines, rows, entries.
_SEPARATORS = (("\n\n",), ("\n",), (";",), (",", "\t"))


@dataclass(frozen=True)
class Bracket:
    source: str
    pieces: list["Piece"]

    def __str__(self) -> str:
        return self.source


Piece: TypeAlias = str | Bracket


def tidy_spaces(text: str) -> str:
    """Shortens runs of white space, and keeps only those tabs that stand between entries."""
    text = re.sub(r"\s+", _tidy_run, text.strip())
    return re.sub(r"(?<=[,;\[(])\t+|(?<!\t)\t++(?=[,;\])])", " ", text)


def match_brackets(text: str) -> list[Piece]:
    """The top level of `text`: separators, brackets, and the runs of text between them."""
    pieces: list[Piece] = []
    opened: list[tuple[int, list[Piece]]] = []
    for match in _PIECE.finditer(text):
        spend(1)
        piece = match[0]
        if piece in _CLOSERS:
            spend(2)
            opened.append((match.start(), pieces))
            pieces = []
            if len(opened) > MAX_TEXT_NESTING:
                raise Unreadable(
                    Message("Brackets may be nested {limit} deep at most.", limit=MAX_TEXT_NESTING)
                )
        elif piece in _CLOSERS.values():
            if not opened or _CLOSERS[text[opened[-1][0]]] != piece:
                raise Unreadable(Message("A closing bracket has no opening bracket to match it."))
            start, outer = opened.pop()
            outer.append(Bracket(text[start : match.end()], pieces))
            pieces = outer
        elif piece.strip(" ") or _BETWEEN_BRACKETS.match(text, match.start()):
            pieces.append(piece)
    if opened:
        raise Unreadable(Message("A bracket is not closed. Was part of the answer cut off?"))
    return pieces


def entries(pieces: list[Piece], level: int = 0) -> Entries:
    spend(3 + len(pieces) / 4)
    if len(pieces) < 2 or level == len(_SEPARATORS):
        return _entry(pieces)
    parts: list[list[Piece]] = [[]]
    for piece in pieces:
        if piece in _SEPARATORS[level]:
            parts.append([])
        else:
            parts[-1].append(piece)
    if "\n" in _SEPARATORS[level][0]:
        parts = [part for part in parts if part]
    elif not parts[-1]:
        parts.pop()
    found = [entries(part, level + 1) for part in parts]
    if not found:
        return _entry([])
    if len(set(map(type, found))) > 1:
        raise _ragged()
    return found[0] if len(found) == 1 else found


def _source(pieces: list[Piece]) -> str:
    return "".join(map(str, pieces))


def _entry(pieces: list[Piece]) -> Entries:
    """A bracket that stands alone is a list. Beside anything else it is part of a formula."""
    match pieces:
        case [Bracket() as bracket]:
            inner = entries(bracket.pieces)
            return [inner] if isinstance(inner, str) and bracket.source[0] == "[" else inner
    text = re.sub(r"[\t\n]", " ", _source(pieces)).strip()
    if text in {"", ",", ";"}:
        raise Unreadable(Message("An entry is empty."))
    return text


def _tidy_run(match: re.Match[str]) -> str:
    run = match[0]
    return "\n" * min(run.count("\n"), 2) or "\t" * run.count("\t") or " " * min(len(run), 2)


# Spaces, common factors and transposes

_AFTER_VALUE = r"(?<=[\w.%)\]])(?<!sqrt)(?<!cbrt)(?<!exp)(?<!ln)(?<!lg)(?<!log)"
_ANY_GAP = re.compile(rf"(?i){_AFTER_VALUE} +(?=[-+]?[\w.(\[√∛∜])")
_SURE_GAP = re.compile(rf"(?i){_AFTER_VALUE} +(?=[-+][\w.(\[√∛∜])|(?<=\]) *(?=\[)")
_TUPLE_BEFORE_TUPLE = re.compile(r",[^(),]*+\)(?=\()")
_LIST_OF_GAPS = re.compile(r"\[[^\[\],;\t\n]*+\]")

_TRANSPOSE = re.compile(r"(?<=[\])]) ?(?:\^ ?(?:[Tt]|\([Tt]\))|\.?'|\.?T)$")
_SUM_OR_LIST = re.compile(r"(?:[\d).%πi]|(?<![\d.])e) *[-+]|[,;\t\n=]")
_ITEM_NUMBER = re.compile(r"\d+\.? +|\d+\.|\(\d+\) *")


def lay_out(text: str, *, spaces_separate: bool, several: bool) -> Entries:
    """The text's entries. `several` says that the step has many cells, which may share a factor."""
    text, transposes = _TRANSPOSE.subn("", text)
    before, body, after = _split_off_factors(text) if several else ("", text, "")
    if transposes and (after or len(match_brackets(body)) > 1):
        raise Unreadable(Message("Put brackets around all that is transposed."))
    array = entries(match_brackets(_mark_gaps(body, spaces_separate)))
    if before or after:
        array = _scaled(array, before, after)
    return _transposed(array) if transposes else array


def _mark_gaps(text: str, spaces_separate: bool) -> str:
    """Puts a tab wherever a space ends an entry. As in MATLAB, `1 -2` is two and `1 - 2` is one."""
    if spaces_separate:
        text = _TUPLE_BEFORE_TUPLE.sub("\\g<0>\t", _ANY_GAP.sub("\t", text))
    else:
        text = _LIST_OF_GAPS.sub(lambda row: _ANY_GAP.sub("\t", row[0]), text)
    return _SURE_GAP.sub("\t", text)


def _split_off_factors(text: str) -> tuple[str, str, str]:
    """`1/2 [1, 3]` and `(1, 3)/2` as the factor before the list, the list, and what follows it."""
    pieces = match_brackets(text)
    lists = [index for index, piece in enumerate(pieces) if _is_list(piece)]
    outline = "".join("()" if isinstance(piece, Bracket) else piece for piece in pieces)
    if len(lists) != 1 or _SUM_OR_LIST.search(outline):
        return "", text, ""
    [index] = lists
    before, after = _source(pieces[:index]), _source(pieces[index + 1 :]).strip()
    too_long = len(before + after) > MAX_FORMULA_LENGTH
    if too_long or _ITEM_NUMBER.fullmatch(before) or (after and after[0] not in "*·/"):
        return "", text, ""
    factor = {"-": "-1", "+": "1"}.get(before.strip(), before.strip().rstrip("*·"))
    return factor, str(pieces[index]), after


def _is_list(piece: Piece) -> bool:
    return isinstance(piece, Bracket) and bool(re.search(r"[\[,;\t\n]", piece.source))


def _scaled(array: Entries, before: str, after: str) -> Entries:
    if isinstance(array, str):
        return f"({before or 1})*({array}){after}"
    return [_scaled(item, before, after) for item in array]


def _transposed(array: Entries) -> Entries:
    if isinstance(array, str) or isinstance(array[0], str):
        return array
    if any(isinstance(entry, list) and len(entry) > 1 for row in array for entry in row):
        raise Unreadable(Message("Only a vector or a matrix can be transposed."))
    if len(set(map(len, array))) > 1:
        raise _ragged()
    return [list(column) for column in zip(*array, strict=True)]
