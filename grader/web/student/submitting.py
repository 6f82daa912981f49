"""Shows a worksheet and takes its answers, in the same way for practice and for an assignment."""

import math
import secrets
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import cast

from flask import redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from grader.errors import InputError, Message
from grader.marking.result import nest
from grader.reading import Unreadable, one_effort, read_numbers
from grader.sdk.exercise import MOST_CELLS
from grader.services.assignments.deadlines import UnacceptedPenalty
from grader.services.attempts.marks import Answers, first_error
from grader.services.attempts.store import Attempt, Receipt, check_size, digest
from grader.services.base.rate_limit import person_key
from grader.services.base.refusals import Conflict, Forbidden, NotFound, TooOften
from grader.services.coursework.attempt_log import view_attempt
from grader.services.coursework.help import (
    Help,
    HelpRequest,
    HelpSheet,
    Kind,
    give_help,
    note_solution,
    unsettled_steps,
)
from grader.services.coursework.saving import NOT_TIMED
from grader.services.exercises import Posed
from grader.services.grades.rule import AttemptGrade
from grader.web.failures import Failure, failure_of
from grader.web.figures import Notation
from grader.web.pages import PageContext, current_language, flash, translate
from grader.web.student.quizzes import QuizSheet
from grader.web.student.words import NO_WORDS, WordsPart
from grader.web.worksheet.answers import Marks, StepMarks, form_steps, with_sources, written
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
from grader.web.worksheet.help import hint_view, working_view
from grader.web.worksheet.problems import problem_sheet

Submit = Callable[[Answers, str], Receipt]

# The key of the form that was just taken. The next worksheet passes it on to the script,
# which keeps what was typed until then.
_ACCEPTED = "accepted_form"
_LONGEST_KEY = 64
# They post the whole form, and do not submit its numbers.
OTHER_BUTTONS = {"help", "only_words", "save"}


@dataclass(frozen=True)
class WorksheetPage:
    """One problem, as one person sees it. `attempt` is the one whose marks the page shows.

    `grade` is what that attempt earns. Practice and previews have none.
    """

    posed: Posed
    url: Callable[..., str]
    attempt: Attempt | None
    can_submit: bool
    may_see_solution: bool
    help_kinds: Collection[Kind]
    help_sheet: Callable[[], HelpSheet]
    course: str | None  # whose own exercises may be offered for practising a mistake
    template: str
    context: Mapping[str, object]
    grade: AttemptGrade | None = None
    words: WordsPart = NO_WORDS
    quiz: QuizSheet | None = None


def take_answers(
    posed: Posed, submit: Submit, url: Callable[..., str], words: WordsPart = NO_WORDS
) -> Response | Exception | None:
    """Submit the answers, if the request sends any. Gives the way to their marks, or a refusal.

    Call it before building the page, which answers that are taken do not need.
    """
    if request.method != "POST" or request.form.keys() & OTHER_BUTTONS or words.error:
        return None
    try:
        with one_effort():
            receipt = _send(submit, answers_in(request.form, layout_of(posed.problem)))
    except (InputError, Forbidden, Conflict, TooOften) as error:
        return error
    if str(receipt.attempt.id) == request.form.get("after"):
        flash(Message("These are the answers that you sent last, so no attempt was used."), "info")
    return redirect(url(attempt=receipt.attempt.id, _anchor="result"), 303)


def serve(ctx: PageContext, page: WorksheetPage, refusal: Exception | None) -> ResponseReturnValue:
    """Show the worksheet. `refusal` is why `take_answers` took none."""
    if request.method != "POST":
        if "solution" in request.args and page.may_see_solution:
            note_solution(ctx.site, page.help_sheet())
        typed = submitted = _as_submitted(page)
        if page.quiz and page.can_submit:
            typed = typed_in(page.quiz.texts, layout_of(page.posed.problem))
        return _render(ctx, page, typed, page.attempt if typed == submitted else None)
    if "help" in request.form:
        return _help(ctx, page)
    if "only_words" in request.form or page.words.error:
        return _after_words(ctx, page)
    if refusal:
        failure = failure_of(refusal)
    else:
        # Saving never submits, even from a page whose quiz has since lost its time limit.
        failure = (page.quiz and page.quiz.failure) or failure_of(Conflict(NOT_TIMED))
    typed = typed_in(request.form, layout_of(page.posed.problem))
    is_held = isinstance(refusal, UnacceptedPenalty)
    return _render(ctx, page, typed, None, failure, is_held), failure.status


def _after_words(ctx: PageContext, page: WorksheetPage) -> ResponseReturnValue:
    """The numbers are not submitted, and come back as they were typed."""
    typed, marked = _as_left(page)
    failure = page.words.failure
    shown = _render(ctx, page, typed, marked, failure, page.words.is_held)
    return shown, failure.status if failure else 200


def _as_left(page: WorksheetPage) -> tuple[Typed, Attempt | None]:
    """What is in the boxes, and the attempt, whose marks hold for as long as that is unchanged."""
    submitted = _as_submitted(page)
    # A locked form does not send its choices.
    typed = typed_in(request.form, layout_of(page.posed.problem)) if page.can_submit else submitted
    return typed, page.attempt if typed == submitted else None


@one_effort()
def _help(ctx: PageContext, page: WorksheetPage) -> ResponseReturnValue:
    """A help button posts the whole form, with `kind:cell:step`. Nothing is submitted."""
    problem, layout = page.posed.problem, layout_of(page.posed.problem)
    typed, marked = _as_left(page)
    kind, cell, step = [*request.form["help"].split(":", 2), "", ""][:3]
    if kind == "back":
        return _render(ctx, page, typed, marked)
    lines = {name[5:]: text for name, text in request.form.items() if name.startswith("line:")}
    notation = Notation(problem, page.posed.plugin.wording(problem, current_language()))
    names = {each.name: notation.name(each.name) for each in problem.steps}
    try:
        answers = marked.answers if marked else answers_in(request.form, layout)
        place = int(cell) if cell.isdecimal() and len(cell) < 9 else -1
        asked = HelpRequest(cast("Kind", kind), step, answers, place, lines)
        given = give_help(ctx.site, page.help_sheet(), asked, names)
    except (InputError, Forbidden, Conflict, TooOften) as error:
        failure = failure_of(error)
        if lines:
            return _render_working(ctx, page, step, lines, None, failure), failure.status
        return _render(ctx, page, typed, None, failure), failure.status
    if given.working:
        return _render_working(ctx, page, step, lines, given)
    return _render(ctx, page, typed, None if given.marks else marked, given=given)


def _render_working(
    ctx: PageContext,
    page: WorksheetPage,
    step: str,
    lines: Mapping[str, str],
    given: Help | None,
    failure: Failure | None = None,
) -> str:
    """The worksheet's boxes go along unseen, and after a refusal so do the lines."""
    sheet, groups = problem_sheet(page.posed), []
    if given and given.working:
        groups = list(working_view(given, given.working, sheet.notation, lines))
    own = {"csrf_token", "form_id", "help", "checked", *(f"line:{n}" for n in lines if given)}
    return render_template(
        "student/working.html",
        page=page,
        sheet=sheet,
        step=step,
        groups=groups,
        failure=failure,
        asked=request.form["help"],
        carried=[(name, text) for name, text in request.form.items() if name not in own],
        draft_owner=draft_owner(ctx),
        draft_sheet=digest([page.url(), page.posed.config, request.form["help"]]),
        is_checked="checked" in request.form,
        is_unreadable=given and given.unreadable,
        wrong_line=given and given.wrong_line,
    )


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
    marked: Attempt | None,
    failure: Failure | None = None,
    is_held: bool = False,
    given: Help | None = None,
) -> str:
    """Marks belong to what was submitted, so there is no `marked` once other text is typed."""
    problem = page.posed.problem
    solution = page.may_see_solution and request.method != "POST" and "solution" in request.args
    marks, unsettled = _marks_to_show(page, marked, given)
    sheet = problem_sheet(page.posed, marks, solution=solution)
    steps = form_steps(problem, sheet.wording, typed, marks, failure.errors if failure else {})
    return render_template(
        page.template,
        page=page,
        sheet=sheet,
        marked=marked,
        failure=failure,
        is_held=is_held,
        steps=with_sources(steps, page.posed, of_gradients=bool(page.help_kinds)),
        unsettled=unsettled,
        hint=given and hint_view(given, sheet.notation),
        is_returned=request.method == "POST",
        form_key=secrets.token_urlsafe(16),
        draft_owner=draft_owner(ctx),
        draft_sheet=digest([page.url(), page.posed.config]),
        accepted_key=None if request.method == "POST" else session.pop(_ACCEPTED, None),
        **page.context,
    )


def _marks_to_show(
    page: WorksheetPage, marked: Attempt | None, given: Help | None
) -> tuple[Marks | None, set[str]]:
    """The marks, and the steps that have none yet because later answers could change it."""
    if given and given.marks:
        settled = {name: mark.to_json() for name, mark in given.marks.items() if mark}
        return StepMarks(settled, first_error(settled, ())), given.marks.keys() - settled.keys()
    if not (marked and marked.steps and marked.assignment is None):
        return marked, set()
    unsettled = unsettled_steps(page.posed, marked)
    settled = {name: dict(mark) for name, mark in marked.steps.items() if name not in unsettled}
    return StepMarks(settled, marked.first_error), unsettled


def draft_owner(ctx: PageContext) -> str:
    """An anonymous id, which keeps apart the drafts of people who share a browser."""
    owner = person_key(ctx.caller.user_id, ctx.caller.enrolment_id)
    return digest([ctx.site.secret_key, "draft", owner])


@one_effort()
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
