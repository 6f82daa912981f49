"""Schemas and routes for courses that come from an LMS through LTI."""

from marshmallow import Schema, fields

from grader.errors import Message
from grader.services.base.refusals import Conflict
from grader.services.base.rights import Right
from grader.services.base.versions import State
from grader.services.grades.outbox import Grading
from grader.services.lms import admission, columns, deliveries, reconnecting
from grader.services.lms.deliveries import Overview
from grader.services.people.courses import open_course
from grader.web.api.fields import about
from grader.web.api.routes import COURSE, ApiContext, Routes

routes = Routes("lms", "Courses that come from an LMS through LTI. Any other course gets a 409.")

_OPENS_ALL = about("Whether any link lets a student open every assignment.")
_OPEN_ASSIGNMENTS = about("What any link lets a student open.", ["week-1"])


class LmsLinkSchema(Schema):
    id = fields.Integer(required=True, attribute="link_id")
    title = fields.String(required=True, allow_none=True, attribute="link_title")
    assignment = fields.String(required=True)
    grading = fields.String(required=True, metadata=about(enum=list(map(str, Grading))))
    choices = fields.List(fields.String(), required=True, metadata=about(example=["forget"]))
    counts = fields.Dict(required=True, metadata=about("Grades by state.", {"sent": 30}))


class LmsSchema(Schema):
    opens_all = fields.Boolean(required=True, attribute="admission.opens_all", metadata=_OPENS_ALL)
    open_assignments = fields.List(
        fields.String(),
        required=True,
        attribute="admission.open_assignments",
        metadata=_OPEN_ASSIGNMENTS,
    )
    links = fields.List(fields.Nested(LmsLinkSchema), required=True, attribute="placed")


class LmsChangesSchema(Schema):
    opens_all = fields.Boolean(metadata=_OPENS_ALL)
    open_assignments = fields.List(fields.String(), metadata=_OPEN_ASSIGNMENTS)


class GradingChoiceSchema(Schema):
    choice = fields.String(
        required=True, metadata=about("One of the link's `choices`.", enum=list(columns.CHOICES))
    )


class NewReconnectionSchema(Schema):
    old = fields.String(required=True, metadata=about("The deployment that has the courses.", "1"))
    new = fields.String(required=True, metadata=about("One of this registration's.", "2"))


class ReconnectionSchema(Schema):
    reconnected = fields.List(fields.String(), required=True, metadata=about(example=["nn-101"]))
    left = fields.List(
        fields.String(),
        required=True,
        metadata=about("Courses whose second course already has grades.", ["nn-102"]),
    )


def _state(overview: Overview) -> State | None:
    return overview.admission.state if overview.admission else None


def _overview(ctx: ApiContext, course: str) -> Overview:
    open_course(ctx.site, ctx.caller, course, Right.MANAGE_COURSE)
    overview = deliveries.overview(ctx.site, ctx.caller, course)
    if overview.admission is None:
        raise Conflict(Message("This course does not come from an LMS."))
    return overview


@routes.add("GET", f"{COURSE}/lms", reply=LmsSchema, state=_state)
def get_lms(ctx: ApiContext, course: str) -> object:
    """Get a course's links in its LMS, and what a launch opens"""
    return _overview(ctx, course)


@routes.add("PATCH", f"{COURSE}/lms", body=LmsChangesSchema, reply=LmsSchema, state=_state)
def change_lms(ctx: ApiContext, course: str) -> object:
    """Choose what a student may open besides their link's assignment"""
    admission.change_admission(ctx.site, ctx.caller, course, **ctx.body, expected=ctx.expected)
    return _overview(ctx, course)


@routes.add("POST", f"{COURSE}/lms/links/<int:link_id>", body=GradingChoiceSchema, reply=LmsSchema)
def choose_grading(ctx: ApiContext, course: str, link_id: int) -> object:
    """Add a link's grade column, say what a duplicated link is, or forget a link"""
    columns.choose_grading(ctx.site, ctx.caller, course, link_id, **ctx.body)
    return _overview(ctx, course)


@routes.add(
    "POST",
    "/lms-registrations/<int:registration>/reconnections",
    body=NewReconnectionSchema,
    reply=ReconnectionSchema,
)
def reconnect_courses(ctx: ApiContext, registration: int) -> object:
    """Reconnect courses after the tool was installed again in their LMS"""
    return reconnecting.reconnect(ctx.site, ctx.caller, registration, **ctx.body)
