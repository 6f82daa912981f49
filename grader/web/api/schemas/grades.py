"""Grades, what staff decide about them, and the feed of their changes."""

from typing import ClassVar

from marshmallow import Schema, fields

from grader.rosters import GRADEBOOK_FORMATS
from grader.services.grades.rule import GradeStatus
from grader.web.api.schemas.basics import (
    DefaultingSchema,
    PagingSchema,
    Time,
    about,
    reason,
    text_or_null,
)

_STATUS = about(enum=[*map(str, GradeStatus)])
_POINTS = about("Null if missing, unmarked or excused.", 8.5)


class ProblemGradeSchema(Schema):
    slug = fields.String(required=True)
    points = fields.Float(required=True, allow_none=True)
    out_of = fields.Float(required=True)
    attempts_used = fields.Integer(required=True)
    attempt_id = fields.Integer(
        required=True, allow_none=True, metadata=about("The one that counts.")
    )
    late = fields.Boolean(required=True)


class GradeSchema(Schema):
    points = fields.Float(required=True, allow_none=True, metadata=_POINTS)
    out_of = fields.Float(required=True, metadata=about(example=10))
    status = fields.String(required=True, metadata=_STATUS)
    late = fields.Boolean(required=True)
    problems = fields.List(fields.Nested(ProblemGradeSchema), required=True)


class GradebookQuerySchema(PagingSchema):
    assignment = fields.String(metadata=about("Only this assignment."))


class GradebookFileQuerySchema(Schema):
    format = fields.String(load_default="plain", metadata=about(enum=list(GRADEBOOK_FORMATS)))
    assignment = fields.String(metadata=about("Only this assignment."))


class GradebookRowSchema(Schema):
    username = fields.String(required=True, metadata=about(example="ada"))
    name = text_or_null()
    lms_id = text_or_null()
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


class NewExtensionSchema(ExtensionSchema, DefaultingSchema):
    null_means: ClassVar = {"extra_attempts": 0}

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
