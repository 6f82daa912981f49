"""Schemas and routes for copying an assignment or a course."""

from marshmallow import Schema, fields

from grader.services import copies
from grader.web.api.assignments import AssignmentSchema
from grader.web.api.courses import CourseSchema
from grader.web.api.fields import about, slug
from grader.web.api.routes import ASSIGNMENT, COURSE, ApiContext, Routes

routes = Routes("copies", "Copies for the next term, with moved dates and without people or work.")

_SHIFT = about("The days by which every date moves. The time on the clock stays.", 364)


class AssignmentCopySchema(Schema):
    slug = slug("week-1-again")
    target = fields.String(data_key="course", metadata=about("By default, the same course."))
    title = fields.String(metadata=about("By default, the same title."))
    shift_days = fields.Integer(strict=True, metadata=_SHIFT)


class CourseCopySchema(Schema):
    slug = slug("nn-101-spring")
    title = fields.String(required=True, metadata=about(example="Neural networks by hand"))
    timezone = fields.String(metadata=about("An IANA name. By default, the same zone."))
    shift_days = fields.Integer(required=True, strict=True, metadata=_SHIFT)


@routes.add(
    "POST", f"{ASSIGNMENT}/copies", body=AssignmentCopySchema, reply=AssignmentSchema, status=201
)
def copy_assignment(ctx: ApiContext, course: str, assignment: str) -> object:
    """Copy an assignment to one of the caller's courses

    409 if the slug is taken, so a repeat makes no second copy.
    """
    return copies.copy_assignment(ctx.site, ctx.caller, course, assignment, **ctx.body)


@routes.add("POST", f"{COURSE}/copies", body=CourseCopySchema, reply=CourseSchema, status=201)
def copy_course(ctx: ApiContext, course: str) -> object:
    """Copy a course, with its assignments and its own exercises

    409 if the slug is taken, so a repeat makes no second copy.
    """
    return copies.copy_course(ctx.site, ctx.caller, course, **ctx.body)
