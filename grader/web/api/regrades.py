"""Routes for regrades, voided steps and the jobs that carry them out."""

from flask import Response, request
from werkzeug.exceptions import InternalServerError

from grader.services.base import jobs
from grader.services.coursework.worksheets import ProblemAddress
from grader.services.regrades import regrading
from grader.services.regrades.regrading import regrade_report
from grader.web.api.assignments import ASSIGNMENT, PROBLEM
from grader.web.api.courses import COURSE
from grader.web.api.json_io import json_reply
from grader.web.api.routes import PREFIX, Call, Routes, content
from grader.web.api.schemas.basics import PagingSchema, page_of
from grader.web.api.schemas.regrades import (
    ApplySchema,
    JobSchema,
    NewRegradeSchema,
    RegradeSchema,
    VoidSchema,
)

routes = Routes("regrades", "Marking stored answers again, and following long jobs.")

REGRADES = f"{ASSIGNMENT}/regrades"
VOIDED_STEP = f"{PROBLEM}/voided-steps/<step>"
_MAY_GO_ON = {
    "responses": {202: {"description": "Not finished. Poll `Location`.", **content(RegradeSchema)}}
}


@routes.add("POST", REGRADES, body=NewRegradeSchema, reply=RegradeSchema, doc=_MAY_GO_ON)
def regrade(call: Call, course: str, assignment: str) -> Response:
    """Preview or apply a regrade, on the numbers that each student saw"""
    job = regrading.regrade(call.site, call.caller, course, assignment, **call.body)
    return _started(call, course, assignment, job)


@routes.add("GET", f"{REGRADES}/<int:job_id>", query=PagingSchema, reply=RegradeSchema)
def get_regrade(call: Call, course: str, assignment: str, job_id: int) -> object:
    """Get a regrade's progress, and a page of the students whom it concerns"""
    return regrade_report(call.site, call.caller, course, assignment, job_id, call.paging)


@routes.add(
    "POST", f"{REGRADES}/<int:job_id>/apply", body=ApplySchema, reply=RegradeSchema, doc=_MAY_GO_ON
)
def apply_preview(call: Call, course: str, assignment: str, job_id: int) -> Response:
    """Apply what a preview showed, or get 409 if it is out of date. A repeat gives the first job"""
    job = regrading.apply_preview(call.site, call.caller, course, assignment, job_id, **call.body)
    return _started(call, course, assignment, job)


@routes.add("PUT", VOIDED_STEP, body=VoidSchema, reply=RegradeSchema, doc=_MAY_GO_ON)
def void_step(call: Call, step: str, **path: str) -> Response:
    """Void a step: the problem's other steps share its points"""
    job = regrading.void_step(call.site, call.caller, ProblemAddress(**path), step, **call.body)
    return _started(call, path["course"], path["assignment"], job)


@routes.add("DELETE", VOIDED_STEP, query=VoidSchema, reply=RegradeSchema, doc=_MAY_GO_ON)
def restore_step(call: Call, step: str, **path: str) -> Response:
    """Let a voided step count again"""
    job = regrading.void_step(
        call.site, call.caller, ProblemAddress(**path), step, False, **call.query
    )
    return _started(call, path["course"], path["assignment"], job)


@routes.add("GET", f"{COURSE}/jobs", query=PagingSchema, reply=page_of(JobSchema))
def list_jobs(call: Call, course: str) -> object:
    """List a course's jobs, newest first"""
    return jobs.list_jobs(call.site, call.caller, course, call.paging)


@routes.add("GET", f"{COURSE}/jobs/<int:job_id>", reply=JobSchema)
def get_job(call: Call, course: str, job_id: int) -> object:
    """Get a job's state and progress"""
    return jobs.view_job(call.site, call.caller, course, job_id)


def _started(call: Call, course: str, assignment: str, job: jobs.Job) -> Response:
    if job.state == "failed":
        raise InternalServerError(f"job {job.id} failed, and the server's log says why.")
    report = regrade_report(call.site, call.caller, course, assignment, job.id)
    place = f"{PREFIX}/courses/{course}/assignments/{assignment}/regrades/{job.id}"
    status = 200 if report.job.is_finished else 202
    return json_reply(
        RegradeSchema().dump(report), status, {"Location": request.script_root + place}
    )
