"""The page for extra time on all of a course's timed quizzes."""

from flask import request
from flask.typing import ResponseReturnValue

from grader.errors import Message
from grader.services.grades.extra_time import list_extra_time, set_extra_time
from grader.web.instructor.context import CourseContext, done
from grader.web.pages import form_errors, page_paging
from grader.web.pages.fields import Form, Text, Whole


class ExtraTimeForm(Form):
    username = Text()
    percent = Whole(required=True)
    reason = Text(blank=None)


def extra_time(ctx: CourseContext) -> ResponseReturnValue:
    with form_errors() as errors:
        if request.method == "POST":
            given = set_extra_time(ctx.site, ctx.caller, ctx.course, **ExtraTimeForm.read().data)
            return done(Message("Saved {username}.", username=given.username), ".extra_time")
    return ctx.page(
        "extra_time.html",
        errors,
        page=list_extra_time(ctx.site, ctx.caller, ctx.course, page_paging()),
        students=[member for member in ctx.members().values() if member.role == "student"],
    )
