"""The pages that copy an assignment or a whole course."""

from datetime import date
from functools import partial

from babel.dates import format_date
from flask import request
from flask.typing import ResponseReturnValue

from grader.errors import InputError, Message
from grader.services import copies
from grader.services.people.courses import require_course_maker
from grader.web.instructor.context import CourseContext, done, with_free_slug, zone_choices
from grader.web.languages import current_locale
from grader.web.pages import form_errors
from grader.web.pages.fields import Day, Form, Text


class CopyForm(Form):
    title = Text()
    slug = Text()
    target = Text()
    timezone = Text()
    # The service names its errors `shift_days`, and this is the box that they belong to.
    shift_days = Day()

    def days_from(self, first: date | None) -> int:
        wanted: date | None = self.shift_days.data
        if first is None:
            return 0
        if wanted is None:
            raise InputError({"shift_days": Message("This cannot be empty.")})
        return (wanted - first).days


def copy_assignment(ctx: CourseContext, assignment: str) -> ResponseReturnValue:
    view = ctx.assignment(assignment)
    first = copies.first_day([view.policy], ctx.zone)
    with form_errors() as errors:
        if request.method == "POST":
            form = CopyForm.read()
            title, target = form.title.data, form.target.data
            copy = partial(copies.copy_assignment, ctx.site, ctx.caller, ctx.course, assignment)
            copy = partial(copy, target=target, title=title, shift_days=form.days_from(first))
            slug = with_free_slug(copy, form.slug.data, title, "assignment")
            told = Message("This is the copy. A change to it does not reach the original.")
            return done(told, ".edit_assignment", course=target, assignment=slug)
    courses = ctx.copy_targets()
    return ctx.page(
        "copy_assignment.html", errors, view=view, first=_with_weekday(first), courses=courses
    )


def copy_course(ctx: CourseContext) -> ResponseReturnValue:
    require_course_maker(ctx.caller)
    first = copies.first_day([view.policy for view in ctx.assignments()], ctx.zone)
    with form_errors() as errors:
        if request.method == "POST":
            form = CopyForm.read()
            title, zone = form.title.data, form.timezone.data
            copy = partial(copies.copy_course, ctx.site, ctx.caller, ctx.course)
            copy = partial(copy, title=title, timezone=zone, shift_days=form.days_from(first))
            slug = with_free_slug(copy, form.slug.data, title, "course")
            told = Message("The copy is ready. Check its dates, and then add its students.")
            return done(told, ".home", course=slug)
    return ctx.page("copy_course.html", errors, first=_with_weekday(first), zones=zone_choices())


def _with_weekday(day: date | None) -> str | None:
    return format_date(day, "full", current_locale()) if day else None
