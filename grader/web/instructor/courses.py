"""A course's own pages: making it, its home, settings, integration tokens and audit log."""

from dataclasses import dataclass
from functools import partial

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from grader.errors import Message
from grader.services.attempts.search import Filters
from grader.services.base import audit
from grader.services.base.jobs import list_jobs
from grader.services.base.paging import Paging
from grader.services.base.rights import Right
from grader.services.coursework.attempt_log import list_attempts
from grader.services.coursework.course_settings import change_course
from grader.services.demo import DEMO_JOB as DEMO
from grader.services.demo import Translator, start_demo
from grader.services.grades.totals import Total, course_totals
from grader.services.people import tokens as integrations
from grader.services.people.courses import (
    course_state,
    create_course,
    require_course_maker,
)
from grader.web.agenda import Entry
from grader.web.instructor.context import CourseContext, done, with_free_slug, zone_choices
from grader.web.pages import PageContext, current_language, form_errors, page_paging, translate
from grader.web.pages.fields import EditForm, Flag, Form, Several, Text


class NewCourseForm(Form):
    title = Text()
    slug = Text()
    timezone = Text()
    demo = Flag()


@dataclass(frozen=True)
class Progress:
    """How far the class has come with one assignment."""

    entry: Entry
    total: Total


def new_course(ctx: PageContext) -> ResponseReturnValue:
    require_course_maker(ctx.caller)
    form = NewCourseForm.read()
    if form.demo.data:
        demo = start_demo(
            ctx.site, ctx.caller, translator=Translator(current_language(), translate)
        )
        return redirect(url_for(".home", course=demo.course), 303)
    with form_errors() as errors:
        if request.method == "POST":
            title, zone = form.title.data, form.timezone.data
            create = partial(create_course, ctx.site, ctx.caller, title=title, timezone=zone)
            slug = with_free_slug(create, form.slug.data, title, "course")
            return done(Message("The course is ready."), ".home", course=slug)
    page = render_template("instructor/new_course.html", zones=zone_choices(), errors=errors)
    return page, errors.status


def home(ctx: CourseContext) -> ResponseReturnValue:
    site, caller, course = ctx.site, ctx.caller, ctx.course
    if not ctx.access.may(Right.VIEW_WORK):  # an LMS's designer
        return redirect(url_for("student.course", course=course), 303)
    totals = course_totals(site, caller, course)
    progress = [
        Progress(Entry(ctx.access, view, site.clock()), totals.by_assignment.get(view.id, Total()))
        for view in ctx.assignments()
    ]
    unmarked = Filters(course=course, status="unmarked")
    jobs = list_jobs(site, caller, course).items if ctx.access.may(Right.CHANGE_GRADES) else ()
    return ctx.page(
        "home.html",
        progress=progress,
        students=totals.students,
        joined=totals.joined,
        has_unmarked=bool(list_attempts(site, caller, unmarked, Paging(limit=1)).items),
        demo=next((job for job in jobs if job.kind == DEMO and job.state != "done"), None),
    )


class CourseForm(EditForm):
    title = Text()
    timezone = Text()
    keep_clock_times = Text()


class TokenForm(Form):
    name = Text()
    scopes = Several()


def settings(ctx: CourseContext) -> ResponseReturnValue:
    with form_errors() as errors:
        if request.method == "POST":
            form = CourseForm.read()
            title, zone = form.title.data, form.timezone.data
            keep = {"yes": True, "no": False}.get(form.keep_clock_times.data)
            change_course(
                ctx.site,
                ctx.caller,
                ctx.course,
                title,
                zone,
                keep_clock_times=keep,
                expected=form.expected,
            )
            return done(Message("The course is saved."), ".settings")
    state = course_state(ctx.access.course)
    return ctx.page("settings.html", errors, zones=zone_choices(), state=state)


def tokens(ctx: CourseContext) -> ResponseReturnValue:
    site, caller, issued = ctx.site, ctx.caller, None
    with form_errors() as errors:
        if request.method == "POST":
            form = TokenForm.read()
            issued = integrations.issue_integration_token(site, caller, ctx.course, **form.data)
    page = integrations.list_integration_tokens(site, caller, ctx.course, page_paging())
    return ctx.page("tokens.html", errors, page=page, issued=issued)


def revoke_token(ctx: CourseContext, token_id: int) -> ResponseReturnValue:
    integrations.revoke_integration_token(ctx.site, ctx.caller, ctx.course, token_id)
    return done(Message("The token no longer works."), ".tokens")


def audit_log(ctx: CourseContext) -> ResponseReturnValue:
    page = audit.audit_log(ctx.site, ctx.caller, ctx.course, page_paging())
    return ctx.page("audit_log.html", page=page)
