"""Routes for the gradebook, the feed, and what staff decide for one student."""

from operator import attrgetter

from grader.services.assignments.deadlines import NO_EXTENSION, Extension
from grader.services.grades import adjustments, changes, gradebook
from grader.services.grades.adjustments import StandingAddress
from grader.web.api.assignments import ASSIGNMENT
from grader.web.api.courses import COURSE
from grader.web.api.routes import Call, Routes
from grader.web.api.schemas.basics import PagingSchema, page_of
from grader.web.api.schemas.grades import (
    ExcusalSchema,
    FeedSchema,
    GradebookQuerySchema,
    GradebookRowSchema,
    NewExtensionSchema,
    OverrideSchema,
    StandingSchema,
)

routes = Routes("grades", "Grades, extensions, excusals and overrides.")

STANDINGS = f"{ASSIGNMENT}/standings"
EXTENSION = f"{ASSIGNMENT}/extensions/<path:username>"
EXCUSAL = f"{ASSIGNMENT}/excusals/<path:username>"
OVERRIDE = f"{ASSIGNMENT}/overrides/<path:username>"
_STATE = attrgetter("state")


@routes.add(
    "GET", f"{COURSE}/gradebook", query=GradebookQuerySchema, reply=page_of(GradebookRowSchema)
)
def get_gradebook(call: Call, course: str) -> object:
    """List every student's grades"""
    only = call.query.get("assignment")
    page = gradebook.gradebook(call.site, call.caller, course, call.paging, only)
    rows = [
        {
            **vars(row.student),
            "grades": {slug: grade.points for slug, grade in row.grades.items()},
            "statuses": {slug: grade.status for slug, grade in row.grades.items()},
        }
        for row in page.items
    ]
    return {"items": rows, "next": page.next}


@routes.add("GET", f"{COURSE}/grade-changes", query=PagingSchema, reply=FeedSchema)
def get_grade_changes(call: Call, course: str) -> object:
    """Poll for changes to grades, oldest first. The cursor never skips one"""
    return changes.grade_changes_since(call.site, call.caller, course, call.paging)


@routes.add("GET", STANDINGS, query=PagingSchema, reply=page_of(StandingSchema))
def list_standings(call: Call, course: str, assignment: str) -> object:
    """List each student's deadlines, extension, excusal, override and grade"""
    return adjustments.list_standings(call.site, call.caller, course, assignment, call.paging)


@routes.add("GET", f"{STANDINGS}/<path:username>", reply=StandingSchema, state=_STATE)
def get_standing(call: Call, **path: str) -> object:
    """Get one student's deadlines, extension, excusal, override and grade"""
    return adjustments.view_standing(call.site, call.caller, StandingAddress(**path))


@routes.add("PUT", EXTENSION, body=NewExtensionSchema, reply=StandingSchema, state=_STATE)
def extend(call: Call, **path: str) -> object:
    """Give a student more time or attempts, in place of any earlier extension"""
    reason = call.body.pop("reason", None)
    return adjustments.extend(
        call.site,
        call.caller,
        StandingAddress(**path),
        Extension(**call.body),
        reason,
        expected=call.expected,
    )


@routes.add("PATCH", EXTENSION, body=NewExtensionSchema, reply=StandingSchema, state=_STATE)
def change_extension(call: Call, **path: str) -> object:
    """Change some of a student's extension, such as its attempts, and keep the rest"""
    reason = call.body.pop("reason", None)
    return adjustments.change_extension(
        call.site, call.caller, StandingAddress(**path), call.body, reason, expected=call.expected
    )


@routes.add("DELETE", EXTENSION, status=204, state=_STATE)
def withdraw_extension(call: Call, **path: str) -> None:
    """Take an extension away"""
    adjustments.extend(
        call.site, call.caller, StandingAddress(**path), NO_EXTENSION, expected=call.expected
    )


@routes.add("PUT", EXCUSAL, body=ExcusalSchema, reply=StandingSchema, state=_STATE)
def excuse(call: Call, **path: str) -> object:
    """Excuse a student from an assignment"""
    return adjustments.excuse(
        call.site, call.caller, StandingAddress(**path), True, **call.body, expected=call.expected
    )


@routes.add("DELETE", EXCUSAL, status=204, state=_STATE)
def withdraw_excusal(call: Call, **path: str) -> None:
    """Take an excusal away"""
    adjustments.excuse(
        call.site, call.caller, StandingAddress(**path), False, expected=call.expected
    )


@routes.add("PUT", OVERRIDE, body=OverrideSchema, reply=StandingSchema, state=_STATE)
def override(call: Call, **path: str) -> object:
    """Set a student's grade by hand. Later attempts and regrades leave it standing"""
    return adjustments.override(
        call.site, call.caller, StandingAddress(**path), **call.body, expected=call.expected
    )


@routes.add("DELETE", OVERRIDE, status=204, state=_STATE)
def withdraw_override(call: Call, **path: str) -> None:
    """Take an override away"""
    adjustments.override(
        call.site, call.caller, StandingAddress(**path), None, None, expected=call.expected
    )
