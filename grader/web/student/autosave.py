"""Merges what is typed on a quiz's pages into the saved answers, one box at a time.

Each edit says when it was typed, and the later text of a box wins. So a request that is repeated
or overtaken changes nothing, and a second tab never undoes what was not typed in it.
"""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from flask import request

from grader.errors import InputError, Message
from grader.marking import Problem
from grader.reading import one_effort
from grader.services.attempts.store import check_answers
from grader.services.coursework.saving import Boxes, Saved, with_answers
from grader.web.worksheet import boxes
from grader.web.worksheet.boxes import box_name

WORDS = "words."  # how the name of a box for words begins
_LATEST = 2**53  # JavaScript counts exactly up to here
_GARBLED = Message("This form is out of date, or cookies are blocked. Reload it and try again.")


def milliseconds(moment: datetime) -> int:
    return int(moment.timestamp() * 1000)


def texts_in(saved: Saved, problem: Problem | None) -> dict[str, str]:
    """The text of each box, by its name."""
    texts = {WORDS + slug: text for slug, text in saved.words.items()}
    if problem is None:
        cells = {
            step: [boxes.as_text(cell) for cell in boxes.flat(answer)]
            for step, answer in saved.answers.items()
        }
    else:
        cells = {
            step.name: boxes.boxes_of(saved.answers.get(step.name), problem, step)
            for step in problem.asked
        }
    texts |= {box_name(step, n): text for step in cells for n, text in enumerate(cells[step])}
    return texts | {name: text for name, (text, _) in typed_boxes(saved).items()}


def typed_boxes(saved: Saved) -> Boxes:
    return {**saved.boxes, **saved.word_boxes}


def script_edits() -> Boxes:
    """The edits that the page's script has sent."""
    edits = {}
    for name, edit in _json_field("edits").items():
        match edit:
            case [str(text), int(typed_at)] if 0 < typed_at < _LATEST:
                edits[name] = (text, typed_at)
            case _:
                raise InputError({"edits": _GARBLED})
    return edits


def form_texts() -> dict[str, str]:
    """The boxes of a posted worksheet. A browser sends line breaks as CRLF."""
    return {
        name: text.replace("\r\n", "\n")
        for name, text in request.form.items()
        if name.startswith(WORDS) or name.endswith("]")
    }


def form_edits(saved: Saved, now: datetime, *, is_submitted: bool) -> Boxes:
    """The boxes that differ from what the page showed, and all numbers that are being submitted."""
    shown = _json_field("shown")
    latest = max((typed_at for _, typed_at in typed_boxes(saved).values()), default=0)
    return {
        name: (text, max(milliseconds(now), latest + 1))
        for name, text in form_texts().items()
        if text != shown.get(name, "") or (is_submitted and text and not name.startswith(WORDS))
    }


@one_effort()
def merged(saved: Saved, problem: Problem | None, edits: Boxes) -> Saved:
    """Edits to boxes that the problem does not have are left out."""
    layout = boxes.layout_of(problem) if problem else boxes.layout_in(request.form)
    known = typed_boxes(saved)
    newer = {name: edit for name, edit in edits.items() if edit[1] > known.get(name, ("", 0))[1]}
    texts = texts_in(saved, problem) | {name: text for name, (text, _) in newer.items()}
    answers, typed = dict(saved.answers), dict(saved.boxes)
    for step in layout:
        names = [box_name(step.step, cell) for cell in range(math.prod(step.shape))]
        if changed := {name: newer[name] for name in names if name in newer}:
            typed |= changed
            check_answers({name: text for name, (text, _) in typed.items()})
            answers[step.step] = _answer(step, names, texts, typed)
    if typed != saved.boxes:
        saved = with_answers(saved, problem, answers, typed)
    asked = {WORDS + slug for slug in saved.words}
    written = {name: edit for name, edit in newer.items() if name in asked}
    words = {name.removeprefix(WORDS): text for name, (text, _) in written.items()}
    return replace(
        saved,
        words={**saved.words, **words},
        word_boxes={**saved.word_boxes, **written},
    )


def spread(saved: Saved, problem: Problem | None) -> Saved:
    """A whole step in its first box is spread over all its boxes, as the page will show it."""
    texts = texts_in(replace(saved, boxes={}), problem)
    moved = {
        name: (texts[name], typed_at)
        for name, (text, typed_at) in saved.boxes.items()
        if problem and texts.get(name, text) != text
    }
    return replace(saved, boxes={**saved.boxes, **moved})


def _answer(
    step: boxes.Boxes, names: Sequence[str], texts: Mapping[str, str], typed: Boxes
) -> object:
    cells = [texts.get(name, "") for name in names]
    first, *others = (typed.get(name, ("", 0))[1] for name in names)
    # A whole step in the first box replaces only what was typed before it. A posted form says
    # what that was, and a script's edits have their times.
    older = "|".join(cells[1:]) if first > max(others, default=0) else ""
    field = f"older:{step.step}"
    form = dict(zip(names, cells, strict=True)) | {field: request.form.get(field, older)}
    return boxes.answers_in(form, [step])[step.step]


def _json_field(name: str) -> dict[str, object]:
    try:
        value = json.loads(request.form.get(name, "{}"))
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise InputError({name: _GARBLED})
    return value
