"""The attempt log, and one attempt beside its answer key, with the reason for each cell's mark."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from flask import request
from flask.typing import ResponseReturnValue

from grader.errors import Message
from grader.services.assignments.deadlines import last_moment
from grader.services.attempts.marks import Mark
from grader.services.attempts.search import Filters
from grader.services.attempts.store import Attempt
from grader.services.base.paging import Page
from grader.services.base.refusals import NotFound
from grader.services.coursework.attempt_log import (
    AttemptDetail,
    export_attempts,
    list_attempts,
    view_attempt,
)
from grader.services.coursework.help import help_on_sheet, helped_attempts
from grader.web.downloads import download
from grader.web.figures import symbol
from grader.web.instructor.context import CourseContext, done
from grader.web.instructor.names import Names
from grader.web.instructor.second_looks import carry_out
from grader.web.pages import form_errors, page_paging
from grader.web.pages.fields import Form, LocalTime, Text
from grader.web.pages.forms import FormErrors, kept_errors
from grader.web.worksheet.answers import SIGNS, attempt_steps, written
from grader.web.worksheet.boxes import flat
from grader.web.worksheet.problems import sheet_of_attempt

_RULES = {
    "key": Message("Agrees with the key"),
    "own-correct-values": Message("Follows from the student's own right values"),
    "own-earlier-values": Message("Follows from the student's earlier slip"),
    "mistake-already-charged": Message("The same mistake has cost marks already"),
    "accepted": Message("Meets the open question's test"),
    "no-match": Message("Agrees with neither the key nor the student's earlier values"),
    "blank": Message("Left blank"),
}


class FilterForm(Form):
    person = Text(blank=None)
    username = Text(blank=None)
    section = Text(blank=None)
    assignment = Text(blank=None)
    problem = Text(blank=None)
    status = Text(blank=None)
    mistake = Text(blank=None)
    since = LocalTime()
    until = LocalTime()


def log(ctx: CourseContext) -> ResponseReturnValue:
    page = Page[Attempt]((), None)
    with form_errors() as errors:
        page = list_attempts(ctx.site, ctx.caller, _filters(ctx), page_paging())
    views = ctx.assignments()
    assigned = (problem.exercise for view in views for problem in view.problems)
    return ctx.page(
        "log.html",
        errors,
        page=page,
        helped=helped_attempts(ctx.site, [each.id for each in page.items]),
        chosen={name: text for name in FilterForm().data if (text := request.args.get(name))},
        titles={view.policy.slug: view.policy.title for view in views},
        problems=sorted(
            {(problem.slug, problem.slug) for view in views for problem in view.problems}
        ),
        members=ctx.members_named(*(each.username for each in page.items)),
        sections=ctx.sections(),
        names=Names(ctx.catalogue(), [*assigned, *(each.exercise for each in page.items)]),
    )


def export_log(ctx: CourseContext, format: str) -> ResponseReturnValue:
    lines = export_attempts(ctx.site, ctx.caller, _filters(ctx), format)
    return download(f"{ctx.course}-attempts.{format}", lines)


def attempt(ctx: CourseContext, attempt_id: int) -> ResponseReturnValue:
    detail = view_attempt(ctx.site, ctx.caller, attempt_id)
    if detail.attempt.course != ctx.course or not detail.marks:
        raise NotFound(Message("This course has no such attempt."))
    errors = FormErrors()
    if request.method == "POST":
        with kept_errors() as errors:
            return done(carry_out(ctx, attempt_id), ".attempt", attempt_id=attempt_id)
        # The refusal may be due to a change that came after the reading above.
        detail = view_attempt(ctx.site, ctx.caller, attempt_id)
    return _attempt_page(ctx, detail, errors)


def _attempt_page(
    ctx: CourseContext, detail: AttemptDetail, errors: FormErrors
) -> ResponseReturnValue:
    assert detail.marks
    attempt = detail.attempt
    sheet, mark = sheet_of_attempt(ctx.site, detail), detail.marks[-1]
    step_name = sheet.notation.name if sheet else lambda name: symbol(name).text
    return ctx.page(
        "attempt.html",
        errors,
        talk=detail.discussion,
        attempt=attempt,
        marks=detail.marks,
        grade=detail.grade,
        view=ctx.assignment(attempt.assignment) if attempt.assignment else None,
        member=ctx.members_named(attempt.username).get(attempt.username),
        sheet=sheet,
        steps=attempt_steps(attempt, sheet.notation if sheet else None, mark.evidence),
        cells=list(cell_evidence(mark, step_name)),
        step_name=step_name,
        config=detail.config,
        help_used=help_on_sheet(ctx.site, attempt.id),
    )


def _filters(ctx: CourseContext) -> Filters:
    form = FilterForm.read(request.args, meta={"zone": ctx.zone})
    # The box holds whole minutes, so "until 23:59" must include all that "due 23:59" accepts.
    form.until.data = form.until.data and last_moment(form.until.data)
    return Filters(course=ctx.course, **form.data)


@dataclass(frozen=True)
class CellEvidence:
    name: str
    status: str
    sign: str
    read: str
    key: str
    tolerance: str
    rule: Message | str
    weight: float


def cell_evidence(mark: Mark, step_name: Callable[[str], str]) -> Iterator[CellEvidence]:
    for name, step in (mark.steps or {}).items():
        evidence = (mark.evidence or {})[name]
        shape = np.shape(step["cells"])
        tolerances = np.broadcast_to(evidence["tolerance"], shape).ravel().tolist()
        parts = (step["cells"], step["read"], evidence["key"], evidence["rule"])
        cells = zip(np.ndindex(shape), tolerances, *map(flat, parts), strict=True)
        for place, tolerance, status, read, key, rule in cells:
            yield CellEvidence(
                name=f"{step_name(name)}{[index + 1 for index in place] or ''}",
                status=status,
                sign=SIGNS[status],
                read=written(read),
                key=written(key),
                tolerance=f"±{tolerance or 0:.4g}",
                rule=_RULES.get(rule, rule),
                weight=evidence["weight"],
            )
