"""Schemas and routes for what a class gets wrong, and for answers that deserve a look."""

from marshmallow import Schema, fields

from grader.services.insight.flags import assignment_flags
from grader.services.insight.summary import assignment_insight
from grader.web.api.fields import SectionQuerySchema, about, text_or_null
from grader.web.api.routes import ASSIGNMENT, ApiContext, Routes

routes = Routes("insight", "Where a class goes wrong, and answers that deserve a look.")


def _count(description: str | None = None) -> fields.Integer:
    return fields.Integer(required=True, metadata=about(description, 12))


def _several(item: type[Schema], description: str | None = None) -> fields.List[object]:
    return fields.List(fields.Nested(item), required=True, metadata=about(description))


class StepTallySchema(Schema):
    name = fields.String(required=True, metadata=about(example="h"))
    voided = fields.Boolean(required=True, metadata=about("Then it is nobody's first error."))
    first_errors = _count("Students who first went wrong here.")
    correct = _count()
    original_errors = _count("Wrong, even from the student's own earlier values.")
    inherited_errors = _count("Follows from an earlier error.")
    missing = _count()


class SpreadSchema(Schema):
    mean = fields.Float(required=True, allow_none=True, metadata=about(example=0.87))
    median = fields.Float(required=True, allow_none=True)
    full_marks = _count()
    bands = fields.List(fields.Integer(), required=True, metadata=about("Students in each tenth."))


class StuckSchema(Schema):
    username = fields.String(required=True)
    attempts = _count()
    best_score = fields.Float(required=True)
    attempt_id = fields.Integer(required=True, metadata=about("Their latest."))
    first_error = text_or_null("In their latest attempt.", "h")


class NotStartedSchema(Schema):
    username = fields.String(required=True)
    opened = fields.Boolean(required=True, metadata=about("Whether they have seen the problem."))


class ProblemInsightSchema(Schema):
    slug = fields.String(required=True)
    exercise = fields.String(required=True)
    students = _count()
    attempted = _count("Students.")
    attempts = _count()
    unmarked = _count("Attempts that wait for a regrade.")
    steps = _several(StepTallySchema, "Students, by their first attempt.")
    mistakes = fields.Dict(
        values=fields.Integer(),
        required=True,
        metadata=about("Students who made each, in any attempt.", {"dropped-bias": 31}),
    )
    scores = fields.Nested(SpreadSchema, required=True, metadata=about("Of attempts that count."))
    stuck = _several(StuckSchema)
    not_started = _several(NotStartedSchema)


class InsightSchema(Schema):
    problems = _several(ProblemInsightSchema)


class DoubtfulStepSchema(Schema):
    step = fields.String(required=True, metadata=about(example="y"))
    students = _count()
    attempt_id = fields.Integer(required=True, metadata=about("An example."))


class SharedAnswerSchema(DoubtfulStepSchema):
    answer = fields.Raw(required=True, metadata=about(example=[2]))
    mistake = text_or_null("If one explains it, the key is less in doubt.")


class BorrowedSchema(Schema):
    username = fields.String(required=True)
    attempt_id = fields.Integer(required=True)
    score = fields.Float(required=True, metadata=about("On the student's own numbers."))
    cells = _count("How many cells match.")
    fits = fields.List(fields.String(), required=True, metadata=about("Whose numbers they fit."))


class ProblemFlagsSchema(Schema):
    slug = fields.String(required=True)
    attempted = _count("Students.")
    shared_answers = _several(SharedAnswerSchema, "The same wrong values from many.")
    doubtful_steps = _several(DoubtfulStepSchema, "Steps that most got wrong at first.")
    borrowed_answers = _several(BorrowedSchema, "Answers that fit another student's numbers.")


class FlagsQuerySchema(SectionQuerySchema):
    problem = fields.String(metadata=about("Only this problem."))


class FlagsSchema(Schema):
    problems = _several(ProblemFlagsSchema)


@routes.add("GET", f"{ASSIGNMENT}/insight", query=SectionQuerySchema, reply=InsightSchema)
def get_insight(ctx: ApiContext, course: str, assignment: str) -> object:
    """Get each problem's first errors, mistakes and scores, and who is stuck or has not started"""
    return {"problems": assignment_insight(ctx.site, ctx.caller, course, assignment, **ctx.query)}


@routes.add("GET", f"{ASSIGNMENT}/flags", query=FlagsQuerySchema, reply=FlagsSchema)
def get_flags(ctx: ApiContext, course: str, assignment: str) -> object:
    """Get wrong answers that many share, and answers that fit another student's numbers

    They are evidence for a person to weigh. No flag changes a grade.
    """
    return {"problems": assignment_flags(ctx.site, ctx.caller, course, assignment, **ctx.query)}
