"""Regrading, with its preview and progress, and voiding a step."""

from collections.abc import Callable

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue

from grader.errors import InputError
from grader.services.base.jobs import Job, list_jobs
from grader.services.base.refusals import Conflict
from grader.services.coursework.assignments import AssignmentView
from grader.services.coursework.worksheets import ProblemAddress
from grader.services.regrades import regrading
from grader.services.regrades.regrading import regrade_report
from grader.web.instructor.context import CourseContext, assigned_problems, sample_of
from grader.web.instructor.names import Names
from grader.web.pages import form_errors, page_paging
from grader.web.pages.fields import Flag, Form, Text, Whole


class RegradeForm(Form):
    problem = Text(blank=None)
    preview = Whole()
    step = Text()
    restore = Flag()
    only_raise = Flag()
    reason = Text(blank=None)


def regrades(ctx: CourseContext, assignment: str) -> ResponseReturnValue:
    view = ctx.assignment(assignment)
    with form_errors() as errors:
        if request.method == "POST":
            form = RegradeForm.read()
            job = (_void if form.step.raw_data else _regrade)(ctx, assignment, form)
            return redirect(url_for(".regrade", job_id=job.id), 303)
    jobs = list_jobs(ctx.site, ctx.caller, ctx.course).items
    return ctx.page(
        "regrades.html",
        errors,
        view=view,
        samples=[(p, sample_of(ctx.site, p)) for p in assigned_problems(view).values()],
        jobs=[job for job in jobs if job.assignment_id == view.id],
        step_name=_step_names(ctx, view),
    )


def regrade(ctx: CourseContext, assignment: str, job_id: int) -> ResponseReturnValue:
    site, caller = ctx.site, ctx.caller
    report = regrade_report(site, caller, ctx.course, assignment, job_id, page_paging())
    view = ctx.assignment(assignment)
    return ctx.page("regrade.html", view=view, report=report, step_name=_step_names(ctx, view))


def _step_names(ctx: CourseContext, view: AssignmentView) -> Callable[[str, str], str]:
    """Names a step, given its problem's short name."""
    exercises = {problem.slug: problem.exercise for problem in view.problems}
    names = Names(ctx.catalogue(), exercises.values())
    return lambda step, problem: names.step(step, exercises.get(problem, ""))


def _regrade(ctx: CourseContext, assignment: str, form: RegradeForm) -> Job:
    """On the pages, a regrade is applied only through its preview."""
    site, caller, preview = ctx.site, ctx.caller, form.preview.data
    if preview is None:
        only_raise, problem = form.only_raise.data, form.problem.data
        return regrading.regrade(
            site, caller, ctx.course, assignment, only_raise=only_raise, problem=problem
        )
    try:
        return regrading.apply_preview(
            site, caller, ctx.course, assignment, preview, reason=form.reason.data
        )
    except Conflict as conflict:
        raise InputError({"preview": conflict.message}) from None


def _void(ctx: CourseContext, assignment: str, form: RegradeForm) -> Job:
    problem, _, step = form.step.data.partition("/")
    return regrading.void_step(
        ctx.site,
        ctx.caller,
        ProblemAddress(ctx.course, assignment, problem),
        step,
        voided=not form.restore.data,
        only_raise=form.only_raise.data,
        reason=form.reason.data,
    )
