"""Routes for courses and their audit logs."""

from grader.services.base import audit
from grader.services.base.rights import Access
from grader.services.base.versions import State
from grader.services.people import courses
from grader.web.api.routes import Call, Routes
from grader.web.api.schemas.basics import PagingSchema, page_of
from grader.web.api.schemas.courses import (
    AuditEntrySchema,
    CourseChangesSchema,
    CourseSchema,
    NewCourseSchema,
)

routes = Routes("courses", "Courses. One that the caller is not in is a 404.")

COURSE = "/courses/<course>"


def _state(access: Access) -> State:
    return courses.course_state(access.course)


@routes.add("GET", "/courses", query=PagingSchema, reply=page_of(CourseSchema))
def list_courses(call: Call) -> object:
    """List the caller's courses"""
    return call.paging.page_of_list(courses.list_courses(call.site, call.caller))


@routes.add("POST", "/courses", body=NewCourseSchema, reply=CourseSchema, status=201)
def create_course(call: Call) -> object:
    """Create a course, with the caller as its instructor"""
    return courses.create_course(call.site, call.caller, **call.body)


@routes.add("GET", COURSE, reply=CourseSchema, state=_state)
def get_course(call: Call, course: str) -> object:
    """Get a course"""
    return courses.open_course(call.site, call.caller, course)


@routes.add("PATCH", COURSE, body=CourseChangesSchema, reply=CourseSchema, state=_state)
def change_course(call: Call, course: str) -> object:
    """Change a course's title or time zone"""
    return courses.change_course(
        call.site, call.caller, course, **call.body, expected=call.expected
    )


@routes.add("GET", f"{COURSE}/audit-log", query=PagingSchema, reply=page_of(AuditEntrySchema))
def get_audit_log(call: Call, course: str) -> object:
    """List who changed what and why, newest first"""
    return audit.audit_log(call.site, call.caller, course, call.paging)
