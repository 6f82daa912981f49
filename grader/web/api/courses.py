"""Schemas and routes for courses and their audit logs."""

from marshmallow import Schema, fields

from grader.services.base import audit
from grader.services.base.rights import Access
from grader.services.base.versions import State
from grader.services.coursework import course_settings
from grader.services.people import courses
from grader.web.api.fields import PagingSchema, about, page_of, slug, text_or_null
from grader.web.api.routes import COURSE, ApiContext, Routes

routes = Routes("courses", "Courses. One that the caller is not in is a 404.")


class CourseChangesSchema(Schema):
    title = fields.String(metadata=about(example="Neural networks by hand"))
    timezone = fields.String(metadata=about("An IANA name.", "Asia/Shanghai"))
    keep_clock_times = fields.Boolean(
        metadata=about("Move the deadlines, so that 23:59 stays 23:59 in the new zone.")
    )


class NewCourseSchema(Schema):
    slug = slug("nn-101")
    title = fields.String(required=True, metadata=about(example="Neural networks by hand"))
    timezone = fields.String(load_default="UTC", metadata=about("An IANA name.", "Asia/Shanghai"))


class CourseSchema(Schema):
    slug = fields.String(required=True, attribute="course.slug")
    title = fields.String(required=True, attribute="course.title")
    timezone = fields.String(required=True, attribute="course.timezone")
    role = text_or_null("The caller's. Null for an administrator who is not a member.", "student")


class AuditEntrySchema(Schema):
    id = fields.Integer(required=True)
    created_at = fields.DateTime(required=True)
    actor = fields.String(required=True)
    action = fields.String(required=True, metadata=about(example="override.changed"))
    assignment = text_or_null()
    username = text_or_null("Whom it concerns.")
    details = fields.Dict(required=True, metadata=about(example={"override": {"from": 5, "to": 8}}))
    reason = text_or_null()


def _state(access: Access) -> State:
    return courses.course_state(access.course)


@routes.add("GET", "/courses", query=PagingSchema, reply=page_of(CourseSchema))
def list_courses(ctx: ApiContext) -> object:
    """List the caller's courses"""
    return ctx.paging.page_of_list(courses.list_courses(ctx.site, ctx.caller))


@routes.add("POST", "/courses", body=NewCourseSchema, reply=CourseSchema, status=201)
def create_course(ctx: ApiContext) -> object:
    """Create a course, with the caller as its instructor"""
    return courses.create_course(ctx.site, ctx.caller, **ctx.body)


@routes.add("GET", COURSE, reply=CourseSchema, state=_state)
def get_course(ctx: ApiContext, course: str) -> object:
    """Get a course"""
    return courses.open_course(ctx.site, ctx.caller, course)


@routes.add("PATCH", COURSE, body=CourseChangesSchema, reply=CourseSchema, state=_state)
def change_course(ctx: ApiContext, course: str) -> object:
    """Change a course's title or time zone"""
    return course_settings.change_course(
        ctx.site, ctx.caller, course, **ctx.body, expected=ctx.expected
    )


@routes.add("GET", f"{COURSE}/audit-log", query=PagingSchema, reply=page_of(AuditEntrySchema))
def get_audit_log(ctx: ApiContext, course: str) -> object:
    """List who changed what and why, newest first"""
    return audit.audit_log(ctx.site, ctx.caller, course, ctx.paging)
