"""Schemas and routes for submitting answers and reading the attempt log."""

from flask import Response, request
from marshmallow import Schema, fields

from grader.services.attempts.marks import AttemptStatus
from grader.services.attempts.search import Filters
from grader.services.attempts.store import KEY_HEADER, MAX_KEY, Receipt
from grader.services.coursework import attempt_log, practice, submitting
from grader.services.coursework.help import EVERY_KIND, help_on_sheet
from grader.services.coursework.worksheets import ProblemAddress
from grader.services.exams import entries
from grader.services.exercises import DEFAULT_VARIANT
from grader.web.api.exercises import EXAMPLE_CONFIG, CourseQuerySchema
from grader.web.api.fields import (
    ActingQuerySchema,
    PagingSchema,
    Time,
    Variant,
    about,
    page_of,
    text_or_null,
)
from grader.web.api.routes import PREFIX, PROBLEM, ApiContext, Routes, content, json_reply
from grader.web.context import arrival_time

_ANSWERS = {"z": "[1, -1]", "h": [1, 0], "y": 3}
_STEP_STATUSES = ["correct", "follow_through", "wrong", "missing"]

routes = Routes("attempts", "Submitting answers, and the log of attempts.")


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
    marker_score = fields.Float(metadata=about("Present if staff have changed `score`."))
    read = fields.Raw(required=True, metadata=about("In the step's shape; blank is null.", [1, -1]))
    cells = fields.Raw(required=True, metadata=about("Each cell's status.", ["correct", "wrong"]))
    mistake = text_or_null("Null if none is named, or if it is withheld.", "skipped-activation")
    unreadable = fields.Boolean(metadata=about("Present if collected text counted as blank."))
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
    submitted_by = text_or_null("Whose integration sent it, or who entered it from paper.")
    late = fields.Boolean(required=True)
    new_comments = fields.Integer(required=True, metadata=about("That its student has not read."))
    collected = fields.Boolean(required=True, metadata=about("Saved on a quiz, not submitted."))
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
    changes = fields.Dict(
        values=fields.Float(),
        required=True,
        allow_none=True,
        metadata=about("The scores that staff gave, by step."),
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


class HelpUseSchema(Schema):
    kind = fields.String(required=True, metadata=about(enum=[*EVERY_KIND, "solution"]))
    step = text_or_null("Null for the solution.", "h")
    used_at = fields.DateTime(required=True)


class AttemptDetailSchema(AttemptSchema):
    help = fields.List(
        fields.Nested(HelpUseSchema), metadata=about("Only if any was used on this worksheet.")
    )
    grade = fields.Nested(AttemptGradeSchema, metadata=about("Only where the attempt counts."))
    config = fields.Dict(required=True, metadata=about("The numbers given.", EXAMPLE_CONFIG))
    marks = fields.List(
        fields.Nested(MarkSchema), metadata=about("For staff only. The last one counts.")
    )


class AttemptFiltersSchema(Schema):
    exercise = fields.String()
    username = fields.String()
    person = fields.String(metadata=about("A part of a name, an email or a student number."))
    course = fields.String()
    section = fields.String(metadata=about("For staff. It needs `course`."))
    assignment = fields.String()
    problem = fields.String()
    status = fields.String(metadata=about(enum=[*map(str, AttemptStatus)]))
    mistake = fields.String()
    since = Time(metadata=about("Without an offset: in the zone of `course`, or else UTC."))
    until = Time()


class AttemptQuerySchema(AttemptFiltersSchema, PagingSchema):
    pass


_REPEATABLE = {
    "parameters": [
        {
            "in": "header",
            "name": KEY_HEADER,
            "description": "The same key and body give the first attempt again.",
            "schema": {"type": "string", "maxLength": MAX_KEY},
        }
    ],
    "responses": {200: {"description": "A repeat: the earlier attempt.", **content(AttemptSchema)}},
}


@routes.add(
    "POST",
    "/exercises/<exercise>/attempts",
    body=PracticeSubmissionSchema,
    query=CourseQuerySchema,
    reply=AttemptSchema,
    status=201,
    doc=_REPEATABLE,
)
def practise(ctx: ApiContext, exercise: str) -> Response:
    """Submit answers for practice"""
    answers, variant = ctx.body["answers"], ctx.body["variant"] or DEFAULT_VARIANT
    key, course = request.headers.get(KEY_HEADER), ctx.query.get("course")
    return _receipt(
        practice.practise(ctx.site, ctx.caller, exercise, answers, variant, key, course)
    )


@routes.add(
    "POST",
    f"{PROBLEM}/attempts",
    body=SubmissionSchema,
    query=ActingQuerySchema,
    reply=AttemptSchema,
    status=201,
    doc=_REPEATABLE,
)
def submit(ctx: ApiContext, **path: str) -> Response:
    """Submit answers to a problem of an assignment

    403 when the assignment is not open, and 409 when no attempt is left. The same values as the
    student's latest attempt at the problem are a repeat, and use no attempt.

    On a paper exam, a TA or an instructor enters the answers of the student named by `username`.
    """
    address = ProblemAddress(**path, **ctx.query)
    answers, key = ctx.body["answers"], request.headers.get(KEY_HEADER)
    if entries.takes_entries(ctx.site, ctx.caller, address):
        entry = entries.Entry(answers)
        return _receipt(entries.enter_problem(ctx.site, ctx.caller, address, entry, key))
    return _receipt(submitting.submit(ctx.site, ctx.caller, address, answers, key, arrival_time()))


@routes.add("GET", "/attempts", query=AttemptQuerySchema, reply=page_of(AttemptSchema))
def list_attempts(ctx: ApiContext) -> Response:
    """List the attempts that the caller may see, newest first"""
    paging_fields = PagingSchema().fields
    filters = Filters(**{name: v for name, v in ctx.query.items() if name not in paging_fields})
    page = attempt_log.list_attempts(ctx.site, ctx.caller, filters, ctx.paging)
    return json_reply({"items": [item.to_json() for item in page.items], "next": page.next})


@routes.add("GET", "/attempts/<int:attempt_id>", reply=AttemptDetailSchema)
def get_attempt(ctx: ApiContext, attempt_id: int) -> Response:
    """Get an attempt; for staff, with every mark and its key"""
    detail = attempt_log.view_attempt(ctx.site, ctx.caller, attempt_id)
    body = detail.attempt.to_json() | {"config": detail.config}
    if used := help_on_sheet(ctx.site, attempt_id):
        body["help"] = HelpUseSchema(many=True).dump(used)
    if detail.grade:
        body["grade"] = AttemptGradeSchema().dump(detail.grade)
    if detail.marks is not None:
        body["marks"] = [vars(m) | {"marked_at": m.marked_at.isoformat()} for m in detail.marks]
    return json_reply(body)


def _receipt(receipt: Receipt) -> Response:
    location = {"Location": f"{request.script_root}{PREFIX}/attempts/{receipt.attempt.id}"}
    return json_reply(receipt.attempt.to_json(), 201 if receipt.is_new else 200, location)
