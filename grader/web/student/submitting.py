"""Shows a worksheet and takes its answers, in the same way for practice and for an assignment."""

import math
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from flask import redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from grader.errors import InputError, Message
from grader.marking.problem import MOST_CELLS
from grader.marking.result import nest
from grader.reading import Unreadable, read_numbers
from grader.services.assignments.deadlines import UnacceptedPenalty
from grader.services.attempts.marks import Answers
from grader.services.attempts.store import Attempt, Receipt, check_size, digest
from grader.services.base.rate_limit import person_key
from grader.services.base.refusals import Conflict, Forbidden, NotFound, TooOften
from grader.services.coursework.attempt_log import view_attempt
from grader.services.exercises import Posed
from grader.services.grades.rule import AttemptGrade
from grader.web.failures import Failure, failure_of
from grader.web.pages import PageContext, flash, translate
from grader.web.worksheet.answers import form_steps, written
from grader.web.worksheet.boxes import (
    MISSHAPEN,
    Boxes,
    Typed,
    answer_of,
    answers_in,
    as_text,
    boxes_of,
    fits_one_box,
    layout_in,
    layout_of,
    read_shape,
    typed_in,
)
from grader.web.worksheet.problems import problem_sheet

Submit = Callable[[Answers, str], Receipt]

# The key of the form that was just taken. The next worksheet passes it on to the script,
# which keeps what was typed until then.
_ACCEPTED = "accepted_form"
_LONGEST_KEY = 64


@dataclass(frozen=True)
class WorksheetPage:
    """One problem, as one person sees it. `attempt` is the one whose marks the page shows.

    `grade` is what that attempt earns. Practice and previews have none.
    """

    posed: Posed
    url: Callable[..., str]
    submit: Submit
    attempt: Attempt | None
    can_submit: bool
    may_see_solution: bool
    template: str
    context: Mapping[str, object]
    grade: AttemptGrade | None = None


def serve(ctx: PageContext, page: WorksheetPage) -> ResponseReturnValue:
    if request.method != "POST":
        return _render(ctx, page, _as_submitted(page))
    layout = layout_of(page.posed.problem)
    typed = typed_in(request.form, layout)
    try:
        receipt = _send(page.submit, answers_in(request.form, layout))
    except (InputError, Forbidden, Conflict, TooOften) as error:
        failure = failure_of(error)
        is_held = isinstance(error, UnacceptedPenalty)
        return _render(ctx, page, typed, failure, is_held), failure.status
    if str(receipt.attempt.id) == request.form.get("after"):
        flash(Message("These are the answers that you sent last, so no attempt was used."), "info")
    return redirect(page.url(attempt=receipt.attempt.id, _anchor="result"), 303)


def keep_unmarked(submit: Submit) -> ResponseReturnValue:
    """Store the answers unmarked if the exercise has broken, so that they count as on time."""
    receipt = _send(submit, answers_in(request.form, layout_in(request.form)))
    return redirect(url_for(".attempt", attempt_id=receipt.attempt.id), 303)


def named_attempt(ctx: PageContext, posed: Posed) -> Attempt | None:
    """The attempt that the address names, if the caller may see it and it is on these numbers."""
    attempt_id = request.args.get("attempt", type=int)
    if attempt_id is None:
        return None
    try:
        detail = view_attempt(ctx.site, ctx.caller, attempt_id)
    except NotFound:
        return None
    is_of_this_sheet = (detail.attempt.exercise, detail.config) == (posed.plugin.id, posed.config)
    return detail.attempt if is_of_this_sheet else None


def _send(submit: Submit, answers: Answers) -> Receipt:
    # The idempotency key covers the answers, so a form that is edited and resent counts anew.
    key = request.form.get("key", "")
    receipt = submit(answers, digest([key, request.full_path, answers]))
    session[_ACCEPTED] = key[:_LONGEST_KEY]
    return receipt


def _as_submitted(page: WorksheetPage) -> Typed:
    problem, answers = page.posed.problem, page.attempt.answers if page.attempt else {}
    return {step.name: boxes_of(answers.get(step.name), problem, step) for step in problem.asked}


def _render(
    ctx: PageContext,
    page: WorksheetPage,
    typed: Typed,
    failure: Failure | None = None,
    is_held: bool = False,
) -> str:
    problem = page.posed.problem
    # Marks belong to what was submitted, and not to what has been typed since.
    marked = None if failure else page.attempt
    solution = page.may_see_solution and "solution" in request.args
    sheet = problem_sheet(page.posed, marked, solution=solution)
    errors = failure.errors if failure else {}
    return render_template(
        page.template,
        page=page,
        sheet=sheet,
        marked=marked,
        failure=failure,
        is_held=is_held,
        steps=form_steps(problem, sheet.wording, typed, marked, errors),
        form_key=secrets.token_urlsafe(16),
        draft_owner=_draft_owner(ctx),
        draft_sheet=digest([page.url(), page.posed.config]),
        accepted_key=None if failure else session.pop(_ACCEPTED, None),
        **page.context,
    )


def _draft_owner(ctx: PageContext) -> str:
    """An anonymous id, which keeps apart the drafts of people who share a browser."""
    owner = person_key(ctx.caller.user_id, ctx.caller.enrolment_id)
    return digest([ctx.site.secret_key, "draft", owner])


def read(ctx: PageContext) -> dict[str, object]:
    """Tell the page's script how a step's boxes would be read. This never sees the answer key.

    If the first box holds the whole step, the reply has `cells` to spread over all the boxes.
    """
    boxes = request.form.getlist("box")
    check_size(boxes)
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
