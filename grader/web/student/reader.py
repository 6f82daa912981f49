"""Says how a step's boxes would be read. It knows no problem, so it can give nothing away."""

import math

from flask import request

from grader.errors import InputError, Message
from grader.marking.cells import nest
from grader.marking.problem import MOST_CELLS
from grader.reading import Unreadable, read_numbers
from grader.services.attempts.store import _check_size
from grader.web.pages import Visit, translate
from grader.web.student.answer_view import written
from grader.web.student.boxes import MISSHAPEN, Boxes, answer_of, as_text, fits_one_box, read_shape


def read(visit: Visit) -> dict[str, object]:
    """`cells` comes with a first box that can only be a whole step, to be spread over the rest."""
    boxes = request.form.getlist("box")
    _check_size(boxes)
    shape = read_shape(request.form.get("shape", ""))
    if not math.prod(shape) == len(boxes) <= MOST_CELLS:
        raise InputError({"shape": MISSHAPEN})
    layout = Boxes(request.form.get("step", ""), shape, False, request.form.get("formula"))
    answer = answer_of(boxes, layout, request.form.get("older", ""))
    try:
        cells = read_numbers(answer, shape, layout.step, layout.formula)
    except Unreadable as unreadable:
        return {"words": translate(unreadable.message), "unreadable": True}
    values = written(cells[0] if len(cells) == 1 else nest(cells, shape))
    words = translate(Message("Read as {values}", values=values))
    is_whole = bool(boxes[0].strip()) and not fits_one_box(boxes[0])
    return {"words": words, "cells": [*map(as_text, cells)] if is_whole else None}
