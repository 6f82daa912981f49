"""The pages on which staff go through a pile of papers: find one, type it in, find the next.

One form holds all of a paper's problems, so each field's name starts with `PROBLEM/`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue

from grader.errors import InputError, Message
from grader.plugins.statements import Wording
from grader.services.assignments.model import AssignedProblem
from grader.services.attempts.store import Attempt
from grader.services.base.paging import Paging
from grader.services.base.refusals import Conflict
from grader.services.exams import entries
from grader.services.exams.codes import as_code
from grader.services.exams.entries import EnteredMeanwhile, Entry, PaperView
from grader.services.exams.overview import PaperState, Sitting, exam_overview, list_sittings
from grader.services.exams.papers import ExamAddress, has_code
from grader.services.exams.sittings import give_paper
from grader.services.exercises import Posed
from grader.web.figures import Notation
from grader.web.instructor.context import CourseContext
from grader.web.pages import current_language, flash
from grader.web.pages.fields import Form, Text
from grader.web.pages.forms import FormErrors
from grader.web.worksheet.answers import StepView, attempt_steps, form_steps
from grader.web.worksheet.boxes import Boxes, answers_in, boxes_of, flat, layout_of, typed_in

_MOST_MATCHES = 12


class Writer(Form):
    """`holder` is whom the page showed as having the paper."""

    username = Text()
    holder = Text()


@dataclass(frozen=True)
class EnteredProblem:
    """`history` has the entries with their marks, newest first. The boxes began from `seen`."""

    problem: AssignedProblem
    title: str
    steps: Sequence[StepView]
    history: Sequence[tuple[Attempt, Sequence[StepView]]]
    seen: int
    is_stale: bool


def find_paper(ctx: CourseContext, assignment: str) -> ResponseReturnValue:
    """A code or a single fitting name opens the paper. `saved` is the one that was just entered."""
    site, caller, address = ctx.site, ctx.caller, ExamAddress(ctx.course, assignment)
    search, saved = request.args.get("search", "").strip(), request.args.get("saved")
    if search and has_code(site, caller, address, search):
        return redirect(url_for(".enter_paper", code=as_code(search)))
    matches = _matches(ctx, address)
    if len(matches) == 1 and matches[0].code:
        return redirect(url_for(".enter_paper", code=matches[0].code))
    last = entries.view_paper(site, caller, address, saved) if saved else None
    return ctx.page(
        "find_paper.html",
        view=ctx.assignment(assignment),
        to_enter=exam_overview(site, caller, address).states[PaperState.TO_ENTER],
        search=search,
        matches=matches,
        last=last,
        problems=[_shown(last, *pair) for pair in last.posed.problems] if last else (),
    )


def paper_writer(ctx: CourseContext, assignment: str, code: str) -> ResponseReturnValue:
    site, caller, address = ctx.site, ctx.caller, ExamAddress(ctx.course, assignment)
    if request.method == "POST":
        form = Writer.read()
        try:
            give_paper(site, caller, address, code, form.username.data, seen=form.holder.data)
            return redirect(url_for(".enter_paper", code=code), 303)
        except Conflict as conflict:
            flash(conflict.message, "danger")
            return redirect(url_for(".paper_writer", code=code), 303)
    return ctx.page(
        "paper_writer.html",
        view=ctx.assignment(assignment),
        found=entries.view_paper(site, caller, address, code),
        matches=_matches(ctx, address),
    )


def enter_paper(ctx: CourseContext, assignment: str, code: str) -> ResponseReturnValue:
    site, caller, address = ctx.site, ctx.caller, ExamAddress(ctx.course, assignment)
    found, errors = entries.view_paper(site, caller, address, code), FormErrors()
    stale: Sequence[str] = ()
    if request.method == "POST":
        try:
            entries.enter_paper(site, caller, address, code, _typed_entries(found))
            return redirect(url_for(".find_paper", saved=found.posed.paper.code), 303)
        except InputError as error:
            errors.update(error.errors)
        except Conflict as conflict:
            errors["form"], errors.changes = conflict.message, {}
            stale = conflict.slugs if isinstance(conflict, EnteredMeanwhile) else ()
            found = entries.view_paper(site, caller, address, code)
    elif found.posed.paper.student is None:
        return redirect(url_for(".paper_writer", code=code))
    return ctx.page(
        "enter_paper.html",
        errors,
        view=ctx.assignment(assignment),
        found=found,
        problems=[_shown(found, *pair, errors, stale) for pair in found.posed.problems],
    )


def _matches(ctx: CourseContext, address: ExamAddress) -> Sequence[Sitting]:
    search, paging = request.args.get("search", "").strip(), Paging(limit=_MOST_MATCHES)
    return (
        list_sittings(ctx.site, ctx.caller, address, paging, search=search).items if search else ()
    )


def _fields_of(problem: AssignedProblem) -> dict[str, str]:
    """The problem's part of the form, under the names that a worksheet's own form has."""
    prefix = f"{problem.slug}/"
    return {
        name.replace(prefix, "", 1): text
        for name, text in request.form.items()
        if name.removeprefix("older:").startswith(prefix)
    }


def _seen(problem: AssignedProblem) -> int | None:
    return request.form.get(f"seen:{problem.slug}", type=int)


def _typed_entries(found: PaperView) -> dict[str, Entry]:
    """Empty boxes may be another TA's to fill, so they count as left blank only on request."""
    typed = {}
    for problem, posed in found.posed.problems:
        fields, layout, seen = _fields_of(problem), layout_of(posed.problem), _seen(problem)
        if seen is not None and (seen or "blank" in request.form or _has_values(fields, layout)):
            typed[problem.slug] = Entry(answers_in(fields, layout), seen)
    return typed


def _has_values(fields: Mapping[str, str], layout: Sequence[Boxes]) -> bool:
    return any(text.strip() for text in flat(list(typed_in(fields, layout).values())))


def _shown(
    found: PaperView,
    problem: AssignedProblem,
    posed: Posed,
    errors: Mapping[str, Message] | None = None,
    stale: Sequence[str] = (),
) -> EnteredProblem:
    """A refused form keeps what was typed. Once it has shown a newer entry, it may replace that."""
    wording = posed.plugin.wording(posed.problem, current_language())
    history, seen = found.entries[problem.slug], _seen(problem)
    latest, is_stale = next(iter(history), None), problem.slug in stale
    if seen is None:
        steps = _as_entered(posed, wording, latest)
    else:
        typed = typed_in(_fields_of(problem), layout_of(posed.problem))
        steps = form_steps(posed.problem, wording, typed)
    if seen is None or is_stale:
        seen = latest.id if latest else 0
    notation = Notation(posed.problem, wording)
    return EnteredProblem(
        problem,
        problem.title or wording.title,
        [_prefixed(step, f"{problem.slug}/", errors or {}) for step in steps],
        [
            (
                entry,
                [_prefixed(step, f"{entry.id}/", {}) for step in attempt_steps(entry, notation)],
            )
            for entry in history
        ],
        seen,
        is_stale,
    )


def _as_entered(posed: Posed, wording: Wording, latest: Attempt | None) -> list[StepView]:
    problem, answers = posed.problem, latest.answers if latest else {}
    typed = {step.name: boxes_of(answers.get(step.name), problem, step) for step in problem.asked}
    return form_steps(problem, wording, typed, latest)


def _prefixed(step: StepView, prefix: str, errors: Mapping[str, Message]) -> StepView:
    cells = [replace(cell, name=prefix + cell.name) for cell in step.cells]
    return replace(step, name=prefix + step.name, cells=cells, error=errors.get(prefix + step.name))
