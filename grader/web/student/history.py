"""A student's own attempts: the list, and one of them as it was marked and discussed."""

from collections.abc import Iterable

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from grader.errors import Message
from grader.services.assignments.model import NOT_RELEASED
from grader.services.attempts.search import Filters
from grader.services.attempts.store import Attempt
from grader.services.base.refusals import Conflict, Forbidden, NotFound
from grader.services.base.rights import Course
from grader.services.coursework.assignments import list_assignments
from grader.services.coursework.attempt_log import own_attempts, own_versions, view_attempt
from grader.services.coursework.discussions import note_read
from grader.services.coursework.help import help_on_sheet
from grader.services.coursework.second_looks import ask_second_look, withdraw_second_look
from grader.services.people.courses import list_courses
from grader.web.figures import symbol
from grader.web.pages import PageContext, flash, page_paging
from grader.web.pages.fields import Form, Text, Whole
from grader.web.pages.forms import FormErrors, kept_errors
from grader.web.worksheet.answers import attempt_steps
from grader.web.worksheet.problems import sheet_of_attempt


def history(ctx: PageContext) -> str:
    site, caller = ctx.site, ctx.caller
    page = own_attempts(site, caller, Filters(), page_paging())
    courses = _courses(ctx)
    titles = _titles(ctx, courses, page.items)
    own = own_versions(site, page.items)
    return _render(ctx, "history.html", courses, page=page, titles=titles, own=own)


def attempt(ctx: PageContext, attempt_id: int) -> ResponseReturnValue:
    errors = FormErrors()
    if request.method == "POST":
        with kept_errors() as errors:
            flash(_carry_out(ctx, attempt_id))
            return redirect(url_for(".attempt", attempt_id=attempt_id), 303)
    detail = view_attempt(ctx.site, ctx.caller, attempt_id)
    if detail.is_withheld:
        raise Forbidden(NOT_RELEASED)
    note_read(ctx.site, detail.discussion)
    sheet, courses = sheet_of_attempt(ctx.site, detail), _courses(ctx)
    page = _render(
        ctx,
        "attempt.html",
        courses,
        attempt=detail.attempt,
        grade=detail.grade,
        talk=detail.discussion,
        sheet=sheet,
        steps=attempt_steps(detail.attempt, sheet.notation if sheet else None),
        step_name=sheet.notation.name if sheet else lambda name: symbol(name).text,
        titles=_titles(ctx, courses, [detail.attempt]),
        help_used=help_on_sheet(ctx.site, attempt_id),
        errors=errors,
    )
    return page, errors.status


class RequestForm(Form):
    step = Text()
    text = Text()
    withdraw = Whole()


def _carry_out(ctx: PageContext, attempt_id: int) -> Message:
    form, where = RequestForm.read(), (ctx.site, ctx.caller, attempt_id)
    try:
        if form.withdraw.data is not None:
            withdraw_second_look(*where, form.withdraw.data)
            return Message("Your request is withdrawn.")
        ask_second_look(*where, form.step.data, form.text.data)
    except NotFound as gone:
        # The page comes back, with what was typed, if the student may still see it.
        raise Conflict(gone.message) from None
    return Message("Your request is sent. The answer will appear on this page.")


def _courses(ctx: PageContext) -> dict[str, Course]:
    return {access.course.slug: access.course for access in list_courses(ctx.site, ctx.caller)}


def _titles(
    ctx: PageContext, courses: dict[str, Course], attempts: Iterable[Attempt]
) -> dict[tuple[str, ...], str | None]:
    """The instructor's titles: by course and assignment, and by course, assignment and problem."""
    titles: dict[tuple[str, ...], str | None] = {}
    for course in courses.keys() & {each.course for each in attempts if each.assignment}:
        for view in list_assignments(ctx.site, ctx.caller, course):
            titles[course, view.policy.slug] = view.policy.title
            titles |= {(course, view.policy.slug, each.slug): each.title for each in view.problems}
    return titles


def _render(ctx: PageContext, template: str, courses: dict[str, Course], **context: object) -> str:
    # Practice belongs to no course, but the newest one is the best guess at where the student is.
    zone = [*courses.values()][-1].timezone if courses else "UTC"
    return render_template(
        f"student/{template}", courses=courses, zone=zone, catalogue=ctx.site.catalogue, **context
    )
