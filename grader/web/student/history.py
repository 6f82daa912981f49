"""A student's own attempts: the list, and one of them as it was marked."""

from collections.abc import Iterable

from flask import render_template

from grader.services.attempts.search import Filters
from grader.services.attempts.store import Attempt
from grader.services.base.rights import Course
from grader.services.coursework.assignments import list_assignments
from grader.services.coursework.attempt_log import own_attempts, own_versions, view_attempt
from grader.services.coursework.help import help_on_sheet
from grader.services.people.courses import list_courses
from grader.web.pages import PageContext, page_paging
from grader.web.worksheet.answers import attempt_steps
from grader.web.worksheet.problems import sheet_of_attempt


def history(ctx: PageContext) -> str:
    site, caller = ctx.site, ctx.caller
    page = own_attempts(site, caller, Filters(), page_paging())
    courses = _courses(ctx)
    titles = _titles(ctx, courses, page.items)
    own = own_versions(site, page.items)
    return _render(ctx, "history.html", courses, page=page, titles=titles, own=own)


def attempt(ctx: PageContext, attempt_id: int) -> str:
    detail = view_attempt(ctx.site, ctx.caller, attempt_id)
    sheet = sheet_of_attempt(ctx.site, detail)
    steps = attempt_steps(detail.attempt, sheet.notation if sheet else None)
    shown = {"attempt": detail.attempt, "grade": detail.grade, "sheet": sheet, "steps": steps}
    courses, used = _courses(ctx), help_on_sheet(ctx.site, attempt_id)
    titles = _titles(ctx, courses, [detail.attempt])
    return _render(ctx, "attempt.html", courses, titles=titles, help_used=used, **shown)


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
