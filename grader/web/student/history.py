"""A student's own attempts: the list, and one of them as it was marked."""

from collections.abc import Iterable
from contextlib import suppress

from flask import render_template

from grader.errors import AuthorError, InputError
from grader.marking import Rules
from grader.services.attempts.search import Filters
from grader.services.attempts.store import Attempt
from grader.services.base.rights import Course
from grader.services.base.site import Site
from grader.services.coursework.assignments import list_assignments
from grader.services.coursework.attempt_log import (
    AttemptDetail,
    own_attempts,
    own_versions,
    view_attempt,
)
from grader.services.exercises import find_plugin, pose
from grader.services.people.courses import list_courses
from grader.web.pages import Visit, page_paging
from grader.web.student.answer_view import attempt_steps
from grader.web.student.problem_view import ProblemSheet, problem_sheet


def history(visit: Visit) -> str:
    site, caller = visit.site, visit.caller
    page = own_attempts(site, caller, Filters(), page_paging())
    courses = _courses(visit)
    titles = _titles(visit, courses, page.items)
    own = own_versions(site, page.items)
    return _render(visit, "history.html", courses, page=page, titles=titles, own=own)


def attempt(visit: Visit, attempt_id: int) -> str:
    detail = view_attempt(visit.site, visit.caller, attempt_id)
    sheet = sheet_of_attempt(visit.site, detail)
    steps = attempt_steps(detail.attempt, sheet.notation if sheet else None)
    shown = {"attempt": detail.attempt, "grade": detail.grade, "sheet": sheet, "steps": steps}
    courses = _courses(visit)
    titles = _titles(visit, courses, [detail.attempt])
    return _render(visit, "attempt.html", courses, titles=titles, **shown)


def sheet_of_attempt(site: Site, detail: AttemptDetail) -> ProblemSheet | None:
    """The problem on the attempt's own numbers. None if its plugin is gone, or no longer fits."""
    attempt = detail.attempt
    own = own_versions(site, [attempt]).get(attempt.id)
    if plugin := find_plugin(site, attempt.exercise, own):
        config = plugin.refit(detail.config) if own and attempt.assignment else detail.config
        rules = Rules(ask=tuple(attempt.steps) if attempt.steps else None)
        with suppress(InputError, AuthorError):
            return problem_sheet(pose(site, plugin, config, rules), attempt)
    return None


def _courses(visit: Visit) -> dict[str, Course]:
    return {access.course.slug: access.course for access in list_courses(visit.site, visit.caller)}


def _titles(
    visit: Visit, courses: dict[str, Course], attempts: Iterable[Attempt]
) -> dict[tuple[str, ...], str | None]:
    """The instructor's titles: by course and assignment, and by course, assignment and problem."""
    titles: dict[tuple[str, ...], str | None] = {}
    for course in courses.keys() & {each.course for each in attempts if each.assignment}:
        for view in list_assignments(visit.site, visit.caller, course):
            titles[course, view.policy.slug] = view.policy.title
            titles |= {(course, view.policy.slug, each.slug): each.title for each in view.problems}
    return titles


def _render(visit: Visit, template: str, courses: dict[str, Course], **context: object) -> str:
    # Practice belongs to no course, but the newest one is the best guess at where the student is.
    zone = [*courses.values()][-1].timezone if courses else "UTC"
    return render_template(
        f"student/{template}", courses=courses, zone=zone, catalogue=visit.site.catalogue, **context
    )
