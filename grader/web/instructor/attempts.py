"""The attempt log, and one attempt beside its key."""

from flask import request
from flask.typing import ResponseReturnValue

from grader.errors import Message
from grader.services.attempts.search import Filters
from grader.services.attempts.store import Attempt
from grader.services.base.paging import Page
from grader.services.base.refusals import NotFound
from grader.services.coursework.attempt_log import export_attempts, list_attempts, view_attempt
from grader.web.downloads import download
from grader.web.instructor.evidence import cell_evidence
from grader.web.instructor.mistakes import MistakeNames
from grader.web.instructor.staff import Staff
from grader.web.pages import form_errors, page_paging
from grader.web.pages.fields import Form, LocalTime, Text
from grader.web.student.answer_view import attempt_steps
from grader.web.student.history import sheet_of_attempt


class FilterForm(Form):
    username = Text(blank=None)
    assignment = Text(blank=None)
    problem = Text(blank=None)
    status = Text(blank=None)
    mistake = Text(blank=None)
    since = LocalTime()
    until = LocalTime()


def log(staff: Staff) -> ResponseReturnValue:
    page = Page[Attempt]((), None)
    with form_errors() as errors:
        page = list_attempts(staff.site, staff.caller, _filters(staff), page_paging())
    views = staff.assignments()
    assigned = (problem.exercise for view in views for problem in view.problems)
    return staff.page(
        "log.html",
        errors,
        page=page,
        chosen={name: text for name in FilterForm().data if (text := request.args.get(name))},
        titles={view.policy.slug: view.policy.title for view in views},
        problems=sorted(
            {(problem.slug, problem.slug) for view in views for problem in view.problems}
        ),
        members=staff.members(),
        mistakes=MistakeNames(
            staff.catalogue(), [*assigned, *(each.exercise for each in page.items)]
        ),
    )


def export_log(staff: Staff, format: str) -> ResponseReturnValue:
    lines = export_attempts(staff.site, staff.caller, _filters(staff), format)
    return download(f"{staff.course}-attempts.{format}", lines)


def attempt(staff: Staff, attempt_id: int) -> ResponseReturnValue:
    detail = view_attempt(staff.site, staff.caller, attempt_id)
    attempt = detail.attempt
    if attempt.course != staff.course or not detail.marks:
        raise NotFound(Message("This course has no such attempt."))
    sheet, mark = sheet_of_attempt(staff.site, detail), detail.marks[-1]
    return staff.page(
        "attempt.html",
        attempt=attempt,
        marks=detail.marks,
        grade=detail.grade,
        view=staff.assignment(attempt.assignment) if attempt.assignment else None,
        member=staff.members().get(attempt.username),
        sheet=sheet,
        steps=attempt_steps(attempt, sheet.notation if sheet else None, mark.evidence),
        cells=list(cell_evidence(mark)),
        config=detail.config,
    )


def _filters(staff: Staff) -> Filters:
    form = FilterForm.read(request.args, meta={"zone": staff.zone})
    return Filters(course=staff.course, **form.data)
