"""Submissions, attempts and marks."""

from marshmallow import Schema, fields

from grader.services.attempts.marks import AttemptStatus
from grader.services.exercises import DEFAULT_VARIANT
from grader.web.api.schemas.basics import PagingSchema, Time, Variant, about, text_or_null
from grader.web.api.schemas.exercises import EXAMPLE_CONFIG

_ANSWERS = {"z": "[1, -1]", "h": [1, 0], "y": 3}
_STEP_STATUSES = ["correct", "follow_through", "wrong", "missing"]


class SubmissionSchema(Schema):
    answers = fields.Dict(
        required=True,
        metadata=about("By step: a number, nested lists, or text as it was typed.", _ANSWERS),
    )


class PracticeSubmissionSchema(SubmissionSchema):
    variant = Variant("A preset or a seed.", load_default=DEFAULT_VARIANT, allow_none=True)


class StepResultSchema(Schema):
    status = fields.String(required=True, metadata=about(enum=_STEP_STATUSES))
    score = fields.Float(required=True, metadata=about(example=0.5))
    read = fields.Raw(required=True, metadata=about("In the step's shape; blank is null.", [1, -1]))
    cells = fields.Raw(required=True, metadata=about("Each cell's status.", ["correct", "wrong"]))
    mistake = text_or_null("Null if none is named, or if it is withheld.", "skipped-activation")
    voided = fields.Boolean(metadata=about("Present, and true, if the step does not count."))


class ResultSchema(Schema):
    score = fields.Float(required=True, allow_none=True, metadata=about("Null if unmarked.", 0.5))
    first_error = text_or_null("The first wrong step. Null also if it is withheld.", "h")
    steps = fields.Dict(
        values=fields.Nested(StepResultSchema),
        required=True,
        allow_none=True,
        metadata=about("Null if unmarked or withheld."),
    )
    exercise_version = fields.Integer(required=True)


class AttemptSchema(ResultSchema):
    id = fields.Integer(required=True)
    username = fields.String(required=True, metadata=about(example="ada"))
    exercise = fields.String(required=True)
    course = text_or_null()
    assignment = text_or_null("Null for practice.")
    problem = text_or_null("Null for practice.")
    variant = text_or_null("Null except for practice.")
    answers = fields.Dict(required=True, metadata=about("As they were sent.", _ANSWERS))
    submitted_at = fields.DateTime(required=True, metadata=about("When the server received it."))
    submitted_by = text_or_null("Whose integration sent it on the student's behalf.")
    late = fields.Boolean(required=True)
    status = fields.String(required=True, metadata=about(enum=[*map(str, AttemptStatus)]))


class MarkSchema(ResultSchema):
    evidence = fields.Dict(
        required=True,
        allow_none=True,
        metadata=about("By step: `key`, `expected`, `tolerance`, `rule` and `weight`."),
    )
    voids = fields.List(
        fields.Dict(),
        required=True,
        allow_none=True,
        metadata=about("What the score is derived from: `step`, `restored` and `only_raise`."),
    )
    fault = text_or_null("Why marking failed.")
    marking_version = fields.Integer(required=True)
    marked_at = fields.DateTime(required=True)


class AttemptGradeSchema(Schema):
    deadline = fields.DateTime(
        required=True, allow_none=True, metadata=about("The student's own, with any extension.")
    )
    penalty = fields.Float(required=True, metadata=about("The share lost for being late.", 0.25))
    deduction = fields.Float(required=True, allow_none=True, metadata=about("In points.", 2.5))
    points = fields.Float(required=True, allow_none=True, metadata=about("After that.", 7.5))
    out_of = fields.Float(required=True, metadata=about(example=10))


class AttemptDetailSchema(AttemptSchema):
    grade = fields.Nested(AttemptGradeSchema, metadata=about("Only where the attempt counts."))
    config = fields.Dict(required=True, metadata=about("The numbers given.", EXAMPLE_CONFIG))
    marks = fields.List(
        fields.Nested(MarkSchema), metadata=about("For staff only. The last one counts.")
    )


class AttemptFiltersSchema(Schema):
    exercise = fields.String()
    username = fields.String()
    course = fields.String()
    assignment = fields.String()
    problem = fields.String()
    status = fields.String(metadata=about(enum=[*map(str, AttemptStatus)]))
    mistake = fields.String()
    since = Time(metadata=about("Without an offset: in the zone of `course`, or else UTC."))
    until = Time()


class AttemptQuerySchema(AttemptFiltersSchema, PagingSchema):
    pass
