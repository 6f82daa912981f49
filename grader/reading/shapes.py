"""Fits nested lists to a step's shape, and says which cell is at fault."""

import math
from collections.abc import Callable
from typing import TypeVar

from grader.errors import Message
from grader.reading.refusal import MAX_LIST_NESTING, Misfit, Unreadable

Cell = TypeVar("Cell")
Shape = tuple[int, ...]


def squeezed(shape: Shape) -> Shape:
    """Without its axes of length 1, a row is a column and a lone cell is a number."""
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


def ragged() -> Misfit:
    return Misfit(Message("The rows differ in length, or a bracket is misplaced."))


def _check_list(items: list[object], shape: Shape, depth: int) -> None:
    if depth > MAX_LIST_NESTING:
        raise Misfit(Message("Lists may be nested {limit} deep at most.", limit=MAX_LIST_NESTING))
    if len(items) != 1 and (len(items),) != shape[:1]:
        raise misfit(shape, _apparent_shape(items))
    kinds = set(map(type, items))
    if list in kinds and kinds & {int, float}:
        raise ragged()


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
