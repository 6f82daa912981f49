"""Jobs, regrades and voided steps."""

from typing import ClassVar

from marshmallow import Schema, fields, pre_dump

from grader.services.base.jobs import JOB_STATES
from grader.services.regrades.regrading import Report
from grader.services.regrades.remarking import COUNTS
from grader.web.api.schemas.basics import DefaultingSchema, about, reason, text_or_null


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
    next = text_or_null("Send it as `cursor` to read on in `changes` and `unfit`.")

    @pre_dump
    def flatten(self, report: Report, **_: object) -> dict[str, object]:
        findings = report.findings
        unfit = [{"username": f.username, **vars(u)} for f in findings.items for u in f.unfit]
        lists = {"changes": report.changes, "unfit": unfit, "next": findings.next}
        return (
            vars(report.job) | lists | {"options": report.options, "applied_by": report.applied_by}
        )
