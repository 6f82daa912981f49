"""Schemas and routes for the gradebook, its feed, extensions, excusals and overrides."""

from operator import attrgetter
from typing import Any, ClassVar

from marshmallow import Schema, fields, post_dump

from grader.rosters import GRADEBOOK_FORMATS
from grader.services.assignments.deadlines import NO_EXTENSION, Extension
from grader.services.grades import adjustments, changes, gradebook
from grader.services.grades.adjustments import StandingAddress
from grader.services.grades.rule import GradeStatus
from grader.web.api.fields import (
    DefaultingSchema,
    PagingSchema,
    SectionQuerySchema,
    Time,
    about,
    page_of,
    reason,
    text_or_null,
)
from grader.web.api.routes import ASSIGNMENT, COURSE, ApiContext, Routes

_STATUS = about(enum=[*map(str, GradeStatus)])
_POINTS = about("Null if missing, unmarked, incomplete or excused.", 8.5)

routes = Routes("grades", "Grades, extensions, excusals and overrides.")

STANDINGS = f"{ASSIGNMENT}/standings"
EXTENSION = f"{ASSIGNMENT}/extensions/<path:username>"
EXCUSAL = f"{ASSIGNMENT}/excusals/<path:username>"
OVERRIDE = f"{ASSIGNMENT}/overrides/<path:username>"
_STATE = attrgetter("state")


class QuestionGradeSchema(Schema):
    slug = fields.String(required=True)
    points = fields.Float(required=True, allow_none=True)
    out_of = fields.Float(required=True)
    waits = fields.Boolean(required=True, metadata=about("The words await marking."))
    late = fields.Boolean(required=True)


class ProblemGradeSchema(Schema):
    slug = fields.String(required=True)
    points = fields.Float(required=True, allow_none=True)
    out_of = fields.Float(required=True)
    attempts_used = fields.Integer(required=True)
    attempt_id = fields.Integer(
        required=True, allow_none=True, metadata=about("The one that counts.")
    )
    late = fields.Boolean(required=True)
    for_numbers = fields.Float(allow_none=True, metadata=about("Only with `questions`."))
    questions = fields.List(fields.Nested(QuestionGradeSchema), metadata=about("If it has any."))

    @post_dump
    def skip_words(self, data: dict[str, Any], **_: object) -> dict[str, Any]:
        if not data["questions"]:
            del data["questions"], data["for_numbers"]
        return data


class GradeSchema(Schema):
    points = fields.Float(required=True, allow_none=True, metadata=_POINTS)
    out_of = fields.Float(required=True, metadata=about(example=10))
    status = fields.String(required=True, metadata=_STATUS)
    late = fields.Boolean(required=True)
    problems = fields.List(fields.Nested(ProblemGradeSchema), required=True)


class StudentsQuerySchema(PagingSchema, SectionQuerySchema):
    pass


class GradebookQuerySchema(StudentsQuerySchema):
    assignment = fields.String(metadata=about("Only this assignment."))


class GradebookFileQuerySchema(SectionQuerySchema):
    format = fields.String(load_default="plain", metadata=about(enum=list(GRADEBOOK_FORMATS)))
    assignment = fields.String(metadata=about("Only this assignment."))


class GradebookRowSchema(Schema):
    username = fields.String(required=True, metadata=about(example="ada"))
    name = text_or_null()
    lms_id = text_or_null()
    section = text_or_null()
    grades = fields.Dict(
        values=fields.Float(allow_none=True),
        required=True,
        metadata=about("Points by assignment.", {"week-1": 8.5, "week-2": None}),
    )
    statuses = fields.Dict(
        values=fields.String(metadata=_STATUS),
        required=True,
        metadata=about(example={"week-1": "graded", "week-2": "excused"}),
    )


class GradeChangeSchema(Schema):
    username = fields.String(required=True, metadata=about(example="ada"))
    lms_id = text_or_null()
    assignment = fields.String(required=True, metadata=about(example="week-1"))
    points = fields.Float(required=True, allow_none=True, metadata=_POINTS)
    out_of = fields.Float(required=True)
    status = fields.String(required=True, metadata=_STATUS)
    cause = fields.String(required=True, metadata=about(example="attempt"))
    changed_at = fields.DateTime(required=True)


class FeedSchema(Schema):
    items = fields.List(fields.Nested(GradeChangeSchema), required=True)
    next = fields.String(required=True, metadata=about("Send it as `cursor` at the next poll."))


class ExtensionSchema(Schema):
    due = Time(allow_none=True, metadata=about(example="2030-02-07T23:59:00+08:00"))
    closes = Time(allow_none=True)
    extra_attempts = fields.Integer(strict=True, metadata=about("At each problem.", 1))
    extra_minutes = fields.Integer(
        strict=True, metadata=about("On a timed quiz. They also put off its deadlines.")
    )


class NewExtensionSchema(ExtensionSchema, DefaultingSchema):
    null_means: ClassVar = {"extra_attempts": 0, "extra_minutes": 0}

    reason = reason()


class ExcusalSchema(Schema):
    reason = reason()


class OverrideSchema(Schema):
    points = fields.Float(required=True, metadata=about(example=8))
    reason = fields.String(required=True, metadata=about(example="Handed in on paper."))


class TermsSchema(Schema):
    """The times and limit that hold for the student concerned, with any extension."""

    opens = fields.DateTime(required=True, allow_none=True, attribute="terms.opens")
    due = fields.DateTime(required=True, allow_none=True, attribute="terms.due")
    closes = fields.DateTime(required=True, allow_none=True, attribute="terms.closes")
    max_attempts = fields.Integer(required=True, allow_none=True, attribute="terms.max_attempts")
    time_limit = fields.Integer(required=True, allow_none=True, attribute="terms.time_limit")
    started_at = fields.DateTime(required=True, allow_none=True, attribute="terms.started_at")
    ends_at = fields.DateTime(required=True, allow_none=True, attribute="terms.ends_at")


class StandingSchema(TermsSchema):
    username = fields.String(required=True)
    extra_attempts = fields.Integer(required=True, attribute="extension.extra_attempts")
    extension = fields.Nested(ExtensionSchema, required=True)
    excused = fields.Boolean(required=True)
    override = fields.Float(required=True, allow_none=True)
    override_reason = text_or_null()
    grade = fields.Nested(GradeSchema, required=True)
    warnings = fields.List(
        fields.String(),
        required=True,
        metadata=about("An override above the maximum, or an extension that has no effect."),
    )


@routes.add(
    "GET", f"{COURSE}/gradebook", query=GradebookQuerySchema, reply=page_of(GradebookRowSchema)
)
def get_gradebook(ctx: ApiContext, course: str) -> object:
    """List every student's grades"""
    only, section = ctx.query.get("assignment"), ctx.query.get("section")
    page = gradebook.gradebook(ctx.site, ctx.caller, course, ctx.paging, only, section)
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
def get_grade_changes(ctx: ApiContext, course: str) -> object:
    """Poll for changes to grades, oldest first. The cursor never skips one"""
    return changes.grade_changes_since(ctx.site, ctx.caller, course, ctx.paging)


@routes.add("GET", STANDINGS, query=StudentsQuerySchema, reply=page_of(StandingSchema))
def list_standings(ctx: ApiContext, course: str, assignment: str) -> object:
    """List each student's deadlines, extension, excusal, override and grade"""
    section = ctx.query.get("section")
    return adjustments.list_standings(ctx.site, ctx.caller, course, assignment, ctx.paging, section)


@routes.add("GET", f"{STANDINGS}/<path:username>", reply=StandingSchema, state=_STATE)
def get_standing(ctx: ApiContext, **path: str) -> object:
    """Get one student's deadlines, extension, excusal, override and grade"""
    return adjustments.view_standing(ctx.site, ctx.caller, StandingAddress(**path))


@routes.add("PUT", EXTENSION, body=NewExtensionSchema, reply=StandingSchema, state=_STATE)
def extend(ctx: ApiContext, **path: str) -> object:
    """Give a student more time or attempts, in place of any earlier extension"""
    reason = ctx.body.pop("reason", None)
    return adjustments.extend(
        ctx.site,
        ctx.caller,
        StandingAddress(**path),
        Extension(**ctx.body),
        reason,
        expected=ctx.expected,
    )


@routes.add("PATCH", EXTENSION, body=NewExtensionSchema, reply=StandingSchema, state=_STATE)
def change_extension(ctx: ApiContext, **path: str) -> object:
    """Change some of a student's extension, such as its attempts, and keep the rest"""
    reason = ctx.body.pop("reason", None)
    return adjustments.change_extension(
        ctx.site, ctx.caller, StandingAddress(**path), ctx.body, reason, expected=ctx.expected
    )


@routes.add("DELETE", EXTENSION, status=204, state=_STATE)
def withdraw_extension(ctx: ApiContext, **path: str) -> None:
    """Take an extension away"""
    adjustments.extend(
        ctx.site, ctx.caller, StandingAddress(**path), NO_EXTENSION, expected=ctx.expected
    )


@routes.add("PUT", EXCUSAL, body=ExcusalSchema, reply=StandingSchema, state=_STATE)
def excuse(ctx: ApiContext, **path: str) -> object:
    """Excuse a student from an assignment"""
    return adjustments.excuse(
        ctx.site, ctx.caller, StandingAddress(**path), True, **ctx.body, expected=ctx.expected
    )


@routes.add("DELETE", EXCUSAL, status=204, state=_STATE)
def withdraw_excusal(ctx: ApiContext, **path: str) -> None:
    """Take an excusal away"""
    adjustments.excuse(ctx.site, ctx.caller, StandingAddress(**path), False, expected=ctx.expected)


@routes.add("PUT", OVERRIDE, body=OverrideSchema, reply=StandingSchema, state=_STATE)
def override(ctx: ApiContext, **path: str) -> object:
    """Set a student's grade by hand. Later attempts and regrades leave it standing"""
    return adjustments.override(
        ctx.site, ctx.caller, StandingAddress(**path), **ctx.body, expected=ctx.expected
    )


@routes.add("DELETE", OVERRIDE, status=204, state=_STATE)
def withdraw_override(ctx: ApiContext, **path: str) -> None:
    """Take an override away"""
    adjustments.override(
        ctx.site, ctx.caller, StandingAddress(**path), None, None, expected=ctx.expected
    )
