"""Says how a step's boxes would be read. It knows no problem, so it can give nothing away."""

import math
import re

from flask import request

from grader.errors import InputError, Message
from grader.marking.cells import nest
from grader.marking.problem import MOST_CELLS
from grader.reading import Unreadable, read_numbers
from grader.services.attempts.size import check_size
from grader.web.pages import Visit, translate
from grader.web.student.answer_view import written
from grader.web.student.boxes import Shape, answer_of, as_text, fits_one_box

_SHAPE = re.compile(r"([1-9][0-9]{0,3}(,[1-9][0-9]{0,3})?)?")


def read(visit: Visit) -> dict[str, object]:
    """`cells` comes with a first box that can only be a whole step, to be spread over the rest."""
    boxes = request.form.getlist("box")
    check_size(boxes)
    shape = _shape(request.form.get("shape", ""), len(boxes))
    try:
        cells = read_numbers(answer_of(boxes, shape), shape)
    except Unreadable as unreadable:
        return {"words": translate(unreadable.message), "unreadable": True}
    values = written(cells[0] if len(cells) == 1 else nest(cells, shape))
    words = translate(Message("Read as {values}", values=values))
    return {"words": words, "cells": None if fits_one_box(boxes[0]) else [*map(as_text, cells)]}


def _shape(text: str, boxes: int) -> Shape:
    if _SHAPE.fullmatch(text):
        shape = tuple(int(length) for length in text.split(",") if length)
        if math.prod(shape) == boxes <= MOST_CELLS:
            return shape
    cause = Message("Expected a step's shape, and a box for each of its cells.")
    raise InputError({"shape": cause})
