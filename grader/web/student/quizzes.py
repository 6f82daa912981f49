"""What a timed quiz adds to a student's pages: starting, saving, the time and handing in."""

import json
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue

from grader.errors import InputError, Message
from grader.marking import Problem
from grader.services.assignments.deadlines import Terms
from grader.services.base.refusals import Conflict, Forbidden
from grader.services.coursework.assignments import view_assignment
from grader.services.coursework.quizzes import QuizAddress, finish_quiz, start_quiz, view_quiz
from grader.services.coursework.saving import Saved, edit_saved, view_saved
from grader.services.coursework.worksheets import ProblemAddress
from grader.web.context import arrival_time
from grader.web.failures import Failure, failure_of
from grader.web.pages import PageContext, flash
from grader.web.student import autosave


@dataclass(frozen=True)
class QuizSheet:
    """A worksheet's saved boxes, by name. `failure` is why this request's were not saved."""

    texts: dict[str, str]
    failure: Failure | None = None

    @property
    def shown(self) -> str:
        """The boxes as the server has them from this page, so that only changes are saved."""
        if self.failure:
            return request.form.get("shown", "{}")
        return json.dumps(autosave.form_texts() if request.method == "POST" else self.texts)


def start(ctx: PageContext, course: str, assignment: str) -> ResponseReturnValue:
    start_quiz(ctx.site, ctx.caller, QuizAddress(course, assignment))
    first = view_assignment(ctx.site, ctx.caller, course, assignment).problems[0].slug
    return redirect(url_for(".problem", course=course, assignment=assignment, problem=first), 303)


def finish(ctx: PageContext, course: str, assignment: str) -> ResponseReturnValue:
    finish_quiz(ctx.site, ctx.caller, QuizAddress(course, assignment))
    flash(Message("Your quiz is handed in."))
    return redirect(url_for(".assignment", course=course, assignment=assignment), 303)


def quiz_time(ctx: PageContext, course: str, assignment: str) -> dict[str, object]:
    return _time(ctx, view_quiz(ctx.site, ctx.caller, QuizAddress(course, assignment)).terms)


def saved_boxes(ctx: PageContext, course: str, assignment: str, problem: str) -> dict[str, object]:
    """Take the script's edits, if it sends any, and tell it the time and what is saved."""
    site, caller, address = ctx.site, ctx.caller, ProblemAddress(course, assignment, problem)
    if request.method == "POST":
        now, edits = arrival_time(), autosave.script_edits()
        view = edit_saved(site, caller, address, partial(autosave.merged, edits=edits), now)
    else:
        view = view_saved(site, caller, address)
    times = [typed_at for _, typed_at in autosave.typed_boxes(view.saved).values()]
    texts = autosave.texts_in(view.saved, view.problem)
    return _time(ctx, view.terms) | {"texts": texts, "latest": max(times, default=0)}


def quiz_sheet(
    ctx: PageContext, address: ProblemAddress, arrived_at: datetime, *, only_words: bool = False
) -> QuizSheet:
    """Whichever button posted the form, its boxes are saved first."""
    site, caller, failure = ctx.site, ctx.caller, None

    def edit(saved: Saved, problem: Problem | None) -> Saved:
        is_submitted = not {"save", "help"} & request.form.keys()
        edits = autosave.form_edits(saved, arrived_at, is_submitted=is_submitted)
        if only_words:
            edits = {name: edit for name, edit in edits.items() if name.startswith(autosave.WORDS)}
            return autosave.merged(saved, problem, edits)
        return autosave.spread(autosave.merged(saved, problem, edits), problem)

    if request.method == "POST":
        try:
            edit_saved(site, caller, address, edit, arrived_at)
        except (InputError, Forbidden, Conflict) as error:
            failure = failure_of(error)
    view = view_saved(site, caller, address)
    return QuizSheet(autosave.texts_in(view.saved, view.problem), failure)


def after_saving(ctx: PageContext, address: ProblemAddress) -> ResponseReturnValue:
    """The button's value says whether to stay, or to go on to the next problem or the overview."""
    course, assignment = address.course, address.assignment
    url = partial(url_for, course=course, assignment=assignment)
    slugs = [
        each.slug for each in view_assignment(ctx.site, ctx.caller, course, assignment).problems
    ]
    if request.form["save"] != "next":
        flash(Message("Your answers are saved."))
        return redirect(url(".problem", problem=address.problem), 303)
    following = next(iter(slugs[slugs.index(address.problem) + 1 :]), None)
    endpoint = ".problem" if following else ".assignment"
    return redirect(url(endpoint, problem=following), 303)


def _time(ctx: PageContext, terms: Terms) -> dict[str, object]:
    now = ctx.site.clock()
    return {"now": autosave.milliseconds(now), "ends": autosave.milliseconds(terms.ends_at or now)}
