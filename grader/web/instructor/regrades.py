"""Regrading, with its preview and progress, and voiding a step."""

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue

from grader.services.assignments.worksheets import Address
from grader.services.jobs.model import Job, list_jobs
from grader.services.regrades import starting
from grader.services.regrades.report import regrade_report
from grader.web.instructor.fields import Fields
from grader.web.instructor.samples import assigned_problems, sample_of
from grader.web.instructor.staff import Staff
from grader.web.pages import form_errors, page_paging
from grader.web.pages.forms import posted


def regrades(staff: Staff, assignment: str) -> ResponseReturnValue:
    view = staff.assignment(assignment)
    with form_errors() as errors:
        if request.method == "POST":
            job = (_void if "step" in request.form else _regrade)(staff, assignment)
            return redirect(url_for(".regrade", job_id=job.id), 303)
    jobs = list_jobs(staff.site, staff.caller, staff.course).items
    return staff.page(
        "regrades.html",
        errors,
        view=view,
        samples=[(p, sample_of(staff.site, p)) for p in assigned_problems(view).values()],
        jobs=[job for job in jobs if job.assignment_id == view.id],
    )


def regrade(staff: Staff, assignment: str, job_id: int) -> ResponseReturnValue:
    site, caller = staff.site, staff.caller
    report = regrade_report(site, caller, staff.course, assignment, job_id, page_paging())
    return staff.page("regrade.html", view=staff.assignment(assignment), report=report)


def _regrade(staff: Staff, assignment: str) -> Job:
    fields = Fields(request.form)
    return starting.regrade(
        staff.site,
        staff.caller,
        staff.course,
        assignment,
        apply="apply" in request.form,
        only_raise="only_raise" in request.form,
        problem=fields.text("problem"),
        reason=fields.text("reason"),
    )


def _void(staff: Staff, assignment: str) -> Job:
    problem, _, step = posted("step").partition("/")
    return starting.void_step(
        staff.site,
        staff.caller,
        Address(staff.course, assignment, problem),
        step,
        voided="restore" not in request.form,
        only_raise="only_raise" in request.form,
        reason=Fields(request.form).text("reason"),
    )
