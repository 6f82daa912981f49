"""Between a step's answer and the worksheet's boxes, of which there is one for each cell."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from grader.marking import Problem, read_step
from grader.marking.cells import nest, plain_values
from grader.reading import Unreadable, read_numbers
from grader.sdk.steps import Step

Shape = tuple[int, ...]
Typed = Mapping[str, Sequence[str]]  # by step, the text in each box, row by row


def box_name(step: str, cell: int) -> str:
    return f"{step}[{cell}]"


def typed_in(form: Mapping[str, str], problem: Problem) -> Typed:
    return {
        step.name: [form.get(box_name(step.name, cell), "") for cell in range(step.key.size)]
        for step in problem.asked
    }


def answers_of(typed: Typed, problem: Problem) -> dict[str, Any]:
    return {
        step.name: nest(typed[step.name], step.shape)
        if step.options
        else answer_of(typed[step.name], step.shape)
        for step in problem.asked
    }


def answer_of(boxes: Sequence[str], shape: Shape) -> Any:
    """A whole vector or matrix may stand in the first box, if the others are empty."""
    first, *others = boxes
    if not others or any(box.strip() for box in others) or not first.strip():
        return nest(boxes, shape)
    if _cells_in(first, shape):
        return first
    # A box holds one line, so a matrix that is pasted without JavaScript loses its rows.
    if cells := _cells_in(first, (len(boxes),)):
        return nest(cells, shape)
    return nest(boxes, shape) if fits_one_box(first) else first


def fits_one_box(text: str) -> bool:
    return _cells_in(text, ()) is not None


def boxes_of(answer: object, problem: Problem, step: Step) -> list[str]:
    """A stored answer as it was typed, or else as it was read."""
    if (texts := texts_of(answer, step.shape)) and not step.options:
        return texts
    try:
        read = plain_values(step, read_step(problem, step, answer))
    except Unreadable:
        return [str(answer), *[""] * (step.key.size - 1)]
    return [as_text(cell) for cell in flat(read)]


def texts_of(answer: object, shape: Shape) -> list[str] | None:
    """None unless the answer came cell by cell."""
    cells = flat(answer)
    return [as_text(cell) for cell in cells] if len(cells) == math.prod(shape) else None


def flat(nested: object) -> list[Any]:
    if not isinstance(nested, list):
        return [nested]
    return [cell for item in nested for cell in flat(item)]


def as_text(cell: object) -> str:
    if isinstance(cell, float):
        # A count must keep every digit, and a fraction needs no binary noise.
        return str(int(cell)) if cell.is_integer() and abs(cell) < 2**53 else f"{cell:.15g}"
    return "" if cell is None else str(cell)


def shape_of(nested: object) -> Shape:
    return np.shape(np.array(nested, dtype=object))[:2]


def _cells_in(text: str, shape: Shape) -> list[float | None] | None:
    with suppress(Unreadable):
        return read_numbers(text, shape)
    return None
