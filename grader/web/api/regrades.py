"""Schemas and routes for regrades, voided steps and the jobs that carry them out."""

from typing import ClassVar

from flask import Response, request
from marshmallow import Schema, fields, pre_dump
from werkzeug.exceptions import InternalServerError

from grader.services.base import jobs
from grader.services.base.jobs import JOB_STATES
from grader.services.coursework.worksheets import ProblemAddress
from grader.services.regrades import regrading
from grader.services.regrades.regrading import Report, regrade_report
from grader.services.regrades.remarking import COUNTS
from grader.web.api.fields import (
    DefaultingSchema,
    PagingSchema,
    about,
    page_of,
    reason,
    text_or_null,
)
from grader.web.api.routes import (
    ASSIGNMENT,
    COURSE,
    PREFIX,
    PROBLEM,
    ApiContext,
    Routes,
    content,
    json_reply,
)

routes = Routes("regrades", "Marking stored answers again, and following long jobs.")

REGRADES = f"{ASSIGNMENT}/regrades"
VOIDED_STEP = f"{PROBLEM}/voided-steps/<step>"


class ApplySchema(Schema):
    reason = reason()


class VoidSchema(DefaultingSchema):
    null_means: ClassVar = {"only_raise": False}

    only_raise = fields.Boolean(load_default=False, metadata=about("Lower no mark and no grade."))
    reason = reason()


class NewRegradeSchema(VoidSchema):
    null_means: ClassVar = {"only_raise": False, "apply": False}

    apply = fields.Boolean(load_default=False, metadata=about("Otherwise it is a preview."))
    problem = fields.String(allow_none=True, metadata=about("Only this problem."))


class JobSchema(Schema):
    id = fields.Integer(required=True)
    kind = fields.String(required=True, metadata=about(example="regrade"))
    state = fields.String(required=True, metadata=about(enum=list(JOB_STATES)))
    actor = fields.String(required=True, metadata=about("Who started it."))
    done = fields.Integer(required=True, metadata=about(example=400))
    total = fields.Integer(required=True, metadata=about(example=900))
    counts = fields.Dict(
        values=fields.Integer(),
        required=True,
        attribute="outcome",
        metadata=about("So far.", dict.fromkeys(COUNTS, 0)),
    )
    created_at = fields.DateTime(required=True)
    finished_at = fields.DateTime(required=True, allow_none=True)


class MoveSchema(Schema):
    username = fields.String(required=True, metadata=about(example="ada"))
    name = text_or_null()
    before = fields.Float(required=True, allow_none=True, metadata=about("Points.", 8))
    after = fields.Float(required=True, allow_none=True, metadata=about(example=12))


class UnfitSchema(Schema):
    username = fields.String(required=True)
    attempt_id = fields.Integer(required=True)
    problem = fields.String(required=True)
    cause = fields.String(required=True)


class RegradeSchema(JobSchema):
    apply = fields.Boolean(required=True, attribute="options.apply")
    only_raise = fields.Boolean(required=True, attribute="options.only_raise")
    applied_by = fields.Integer(
        required=True, allow_none=True, metadata=about("The job that applied this preview.")
    )
    changes = fields.List(fields.Nested(MoveSchema), required=True, metadata=about("Who moves."))
    unfit = fields.List(
        fields.Nested(UnfitSchema),
        required=True,
        metadata=about("Attempts that the exercise can no longer mark. They keep their marks."),
    )
    below_marker = fields.List(
        fields.Integer(),
        required=True,
        metadata=about("Attempts in whose new marks staff give a step less than the marker does."),
    )
    next = text_or_null("Send it as `cursor` to read on in the three lists.")

    @pre_dump
    def flatten(self, report: Report, **_: object) -> dict[str, object]:
        findings = report.findings
        unfit = [{"username": f.username, **vars(u)} for f in findings.items for u in f.unfit]
        below = [attempt_id for f in findings.items for attempt_id in f.below_marker]
        lists = {
            "changes": report.changes,
            "unfit": unfit,
            "below_marker": below,
            "next": findings.next,
        }
        return (
            vars(report.job) | lists | {"options": report.options, "applied_by": report.applied_by}
        )


_MAY_GO_ON = {
    "responses": {202: {"description": "Not finished. Poll `Location`.", **content(RegradeSchema)}}
}


@routes.add("POST", REGRADES, body=NewRegradeSchema, reply=RegradeSchema, doc=_MAY_GO_ON)
def regrade(ctx: ApiContext, course: str, assignment: str) -> Response:
    """Preview or apply a regrade, on the numbers that each student saw"""
    job = regrading.regrade(ctx.site, ctx.caller, course, assignment, **ctx.body)
    return _started(ctx, course, assignment, job)


@routes.add("GET", f"{REGRADES}/<int:job_id>", query=PagingSchema, reply=RegradeSchema)
def get_regrade(ctx: ApiContext, course: str, assignment: str, job_id: int) -> object:
    """Get a regrade's progress, and a page of the students whom it concerns"""
    return regrade_report(ctx.site, ctx.caller, course, assignment, job_id, ctx.paging)


@routes.add(
    "POST", f"{REGRADES}/<int:job_id>/apply", body=ApplySchema, reply=RegradeSchema, doc=_MAY_GO_ON
)
def apply_preview(ctx: ApiContext, course: str, assignment: str, job_id: int) -> Response:
    """Apply what a preview showed, or get 409 if it is out of date. A repeat gives the first job"""
    job = regrading.apply_preview(ctx.site, ctx.caller, course, assignment, job_id, **ctx.body)
    return _started(ctx, course, assignment, job)


@routes.add("PUT", VOIDED_STEP, body=VoidSchema, reply=RegradeSchema, doc=_MAY_GO_ON)
def void_step(ctx: ApiContext, step: str, **path: str) -> Response:
    """Void a step: the problem's other steps share its points"""
    job = regrading.void_step(ctx.site, ctx.caller, ProblemAddress(**path), step, **ctx.body)
    return _started(ctx, path["course"], path["assignment"], job)


@routes.add("DELETE", VOIDED_STEP, query=VoidSchema, reply=RegradeSchema, doc=_MAY_GO_ON)
def restore_step(ctx: ApiContext, step: str, **path: str) -> Response:
    """Let a voided step count again"""
    job = regrading.void_step(
        ctx.site, ctx.caller, ProblemAddress(**path), step, False, **ctx.query
    )
    return _started(ctx, path["course"], path["assignment"], job)


@routes.add("GET", f"{COURSE}/jobs", query=PagingSchema, reply=page_of(JobSchema))
def list_jobs(ctx: ApiContext, course: str) -> object:
    """List a course's jobs, newest first"""
    return jobs.list_jobs(ctx.site, ctx.caller, course, ctx.paging)


@routes.add("GET", f"{COURSE}/jobs/<int:job_id>", reply=JobSchema)
def get_job(ctx: ApiContext, course: str, job_id: int) -> object:
    """Get a job's state and progress"""
    return jobs.view_job(ctx.site, ctx.caller, course, job_id)


def _started(ctx: ApiContext, course: str, assignment: str, job: jobs.Job) -> Response:
    if job.state == "failed":
        raise InternalServerError(f"job {job.id} failed, and the server's log says why.")
    report = regrade_report(ctx.site, ctx.caller, course, assignment, job.id)
    place = f"{PREFIX}/courses/{course}/assignments/{assignment}/regrades/{job.id}"
    status = 200 if report.job.is_finished else 202
    return json_reply(
        RegradeSchema().dump(report), status, {"Location": request.script_root + place}
    )
