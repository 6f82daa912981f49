"""The gradebook, each student's standing, and extensions, excusals and overrides."""

from flask import request
from flask.typing import ResponseReturnValue

from grader.errors import Message
from grader.services.assignments.deadlines import NO_EXTENSION, Extension
from grader.services.attempts.search import Filters
from grader.services.base.checks import refuse
from grader.services.base.paging import Paging
from grader.services.base.versions import State
from grader.services.coursework.attempt_log import list_attempts
from grader.services.coursework.quizzes import allow_restart
from grader.services.grades import adjustments
from grader.services.grades.adjustments import Standing, StandingAddress
from grader.services.grades.gradebook import export_gradebook
from grader.services.grades.gradebook import gradebook as gradebook_page
from grader.web.downloads import download
from grader.web.instructor.context import CourseContext, done
from grader.web.instructor.names import Names
from grader.web.pages import form_errors, page_paging
from grader.web.pages.fields import EditForm, Flag, Form, LocalTime, Number, Text, Whole


def gradebook(ctx: CourseContext) -> ResponseReturnValue:
    views = ctx.assignments()
    paging = Paging(request.args.get("cursor"))
    page = gradebook_page(
        ctx.site, ctx.caller, ctx.course, paging, section=ctx.section, search=ctx.search
    )
    return ctx.page("gradebook.html", views=views, page=page, sections=ctx.sections())


def export_grades(ctx: CourseContext) -> ResponseReturnValue:
    format = request.args.get("format", "plain")
    lines = export_gradebook(ctx.site, ctx.caller, ctx.course, format, section=ctx.section)
    return download(f"{ctx.course}-gradebook-{format}.csv", lines)


class DecisionForm(EditForm):
    """The base of the forms for an extension, an excusal and an override.

    Each has its own reason.
    """

    decision = Text()
    undo = Flag()
    extension_reason = Text(blank=None)
    override_reason = Text(blank=None)
    excusal_reason = Text(blank=None)
    restart_reason = Text(blank=None)


class ExtensionForm(Form):
    due = LocalTime()
    closes = LocalTime()
    extra_attempts = Whole(blank=0)
    extra_minutes = Whole(blank=0)


class OverrideForm(Form):
    points = Number(required=True)
    # The points, if they exceed the maximum and the instructor has confirmed them.
    confirmed = Number()


def standings(ctx: CourseContext, assignment: str) -> ResponseReturnValue:
    page = adjustments.search_standings(
        ctx.site, ctx.caller, ctx.course, assignment, page_paging(), ctx.section, ctx.search
    )
    return ctx.page(
        "standings.html", view=ctx.assignment(assignment), page=page, sections=ctx.sections()
    )


def standing(ctx: CourseContext, assignment: str) -> ResponseReturnValue:
    username = request.args.get("username", "")
    address = StandingAddress(ctx.course, assignment, username)
    now = adjustments.view_standing(ctx.site, ctx.caller, address)
    view, form = ctx.assignment(assignment), DecisionForm.read()
    with form_errors() as errors:
        if request.method == "POST":
            _decide(ctx, address, now, view.points, form)
            return done(
                Message("Saved {username}.", username=username), ".standing", username=username
            )
    if "reason" in errors:
        errors[f"{form.decision.data}_reason"] = errors.pop("reason")
    if form.undo.data:
        errors.untouched = {*ExtensionForm().data, *OverrideForm().data}
    theirs = Filters(course=ctx.course, assignment=assignment, username=username)
    return ctx.page(
        "standing.html",
        errors,
        view=view,
        standing=now,
        member=ctx.members_named(username)[username],
        names=Names(ctx.catalogue(), (problem.exercise for problem in view.problems)),
        attempts=list_attempts(ctx.site, ctx.caller, theirs, page_paging()),
    )


def _decide(
    ctx: CourseContext, address: StandingAddress, now: Standing, out_of: float, form: DecisionForm
) -> None:
    site, caller, undo, expected = ctx.site, ctx.caller, form.undo.data, form.expected
    if form.decision.data == "override":
        points, reason = None if undo else _points(out_of), form.override_reason.data
        adjustments.override(site, caller, address, points, reason, expected=expected)
    elif form.decision.data == "restart":
        allow_restart(site, caller, address, form.restart_reason.data)
    elif form.decision.data == "excusal":
        reason = form.excusal_reason.data
        adjustments.excuse(site, caller, address, not undo, reason, expected=expected)
    else:
        extension = NO_EXTENSION if undo else _extension(form.seen.data or now.state, ctx.form_zone)
        reason = form.extension_reason.data
        adjustments.extend(site, caller, address, extension, reason, expected=expected, strict=True)


def _extension(shown: State, zone: str) -> Extension:
    return Extension(**ExtensionForm.read(data=shown, meta={"zone": zone}).data)


def _points(out_of: float) -> float:
    form = OverrideForm.read()
    points: float = form.points.data
    if points != form.confirmed.data:
        refuse({"confirmed": adjustments.above_maximum(points, out_of)})
    return points
