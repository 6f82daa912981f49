"""Converts between a step's answer and the worksheet's input boxes, one for each cell."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.errors import InputError, Message
from grader.marking import Problem, read_step
from grader.marking.result import nest, plain_values
from grader.reading import Misfit, TooMuchWork, Unreadable, any_effort, one_effort, read_numbers
from grader.sdk.exercise import MOST_CELLS
from grader.sdk.steps import Step
from grader.services.attempts.store import check_size

Shape = tuple[int, ...]
Typed = Mapping[str, Sequence[str]]  # by step, the text in each box, row by row

_SHAPE = re.compile(r"([1-9][0-9]{0,3}(,[1-9][0-9]{0,3})?)?")
MISSHAPEN = Message("Expected a step's shape, and a box for each of its cells.")


@dataclass(frozen=True)
class Boxes:
    """How one step is laid out in the form."""

    step: str
    shape: Shape
    is_choice: bool
    formula: str | None = None  # its digest


def box_name(step: str, cell: int) -> str:
    return f"{step}[{cell}]"


def layout_of(problem: Problem) -> list[Boxes]:
    return [
        Boxes(step.name, step.shape, bool(step.options), problem.formula_digests.get(step.name))
        for step in problem.asked
    ]


def layout_in(form: Mapping[str, str]) -> list[Boxes]:
    """Read the layout from the form's hidden fields, for when the exercise is broken."""
    fields = ((*name.partition(":"), text) for name, text in form.items())
    layout = [
        Boxes(step, read_shape(text), kind == "choices")
        for kind, colon, step, text in fields
        if colon and kind in ("choices", "numbers")
    ]
    if sum(math.prod(boxes.shape) for boxes in layout) > MOST_CELLS:
        raise InputError({"shape": MISSHAPEN})
    return layout


def read_shape(text: str) -> Shape:
    if not _SHAPE.fullmatch(text):
        raise InputError({"shape": MISSHAPEN})
    return tuple(int(length) for length in text.split(",") if length)


def typed_in(form: Mapping[str, str], layout: Sequence[Boxes]) -> Typed:
    return {
        boxes.step: [
            form.get(box_name(boxes.step, cell), "") for cell in range(math.prod(boxes.shape))
        ]
        for boxes in layout
    }


@one_effort()
def answers_in(form: Mapping[str, str], layout: Sequence[Boxes]) -> dict[str, Any]:
    typed = typed_in(form, layout)
    check_size(typed)
    return {
        boxes.step: nest(typed[boxes.step], boxes.shape)
        if boxes.is_choice
        else answer_of(typed[boxes.step], boxes, form.get(f"older:{boxes.step}", ""))
        for boxes in layout
    }


def answer_of(boxes: Sequence[str], layout: Boxes, older: str) -> Any:
    """Turn a step's boxes into its answer.

    The first box may hold the whole vector or matrix, if the others are empty or were filled before
    it. `older` is what they held when the first was typed in, joined by bars.
    """
    first, *others = boxes
    shape, labels = layout.shape, (layout.step, layout.formula)
    if not others or not first.strip():
        return nest(boxes, shape)
    is_filled = any(box.strip() for box in others)
    if is_filled and ("|".join(others) != older or fits_one_box(first)):
        return nest(boxes, shape)
    with suppress(Unreadable):
        try:
            read_numbers(first, shape, *labels)
        except Misfit:
            # A box holds one line, so a matrix that is pasted without JavaScript loses its rows.
            return nest(read_numbers(first, (len(boxes),), *labels), shape)
        return first
    return nest(boxes, shape) if is_filled or fits_one_box(first) else first


def fits_one_box(text: str) -> bool:
    """With no effort left to find out, it is taken to fit, so the boxes stay as they were typed."""
    try:
        read_numbers(text, ())
    except Unreadable as refusal:
        return isinstance(refusal, TooMuchWork)
    return True


@any_effort()
def boxes_of(answer: object, problem: Problem, step: Step) -> list[str]:
    """A stored answer as it was typed, or else as it was read."""
    if answer is None:
        return [""] * step.key.size
    if (texts := texts_of(answer, step.shape)) and not step.options:
        return texts
    try:
        read = plain_values(step, read_step(problem, step, answer))
    except Unreadable:
        return [str(answer), *[""] * (step.key.size - 1)]
    return [as_text(cell) for cell in flat(read)]


def texts_of(answer: object, shape: Shape) -> list[str] | None:
    """The text for each box, or None if the answer was not given cell by cell."""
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
