"""Schemas and routes for assignments, and for a student's own problems."""

from typing import Any, ClassVar

from marshmallow import Schema, fields, post_dump, post_load, pre_load

from grader.services.assignments.model import (
    CHOICES,
    AssignmentDraft,
    Policy,
    ProblemDraft,
    SectionDates,
)
from grader.services.base.versions import State
from grader.services.coursework import assignments, worksheets
from grader.services.coursework.help import assigned_sheet, note_solution
from grader.services.coursework.worksheets import ProblemAddress
from grader.web.api.exercises import LanguageQuerySchema, PosedSchema, QuestionSchema
from grader.web.api.fields import (
    ActingQuerySchema,
    DefaultingSchema,
    PagingSchema,
    Time,
    Variant,
    about,
    page_of,
    reason,
    slug,
)
from grader.web.api.grades import GradeSchema, TermsSchema
from grader.web.api.routes import ASSIGNMENT, ASSIGNMENTS, PROBLEM, ApiContext, Routes

_INTRODUCTION = "The instructor's own words above the statement: Markdown, with $LaTeX$."

routes = Routes("assignments", "Assignments and their problems.")


class EditableSchema(DefaultingSchema):
    """Skips read-only fields, so that a client can edit the reply to a GET and send it back."""

    reply_only: tuple[str, ...] = ()

    @pre_load
    def skip_reply_only(self, data: object, **_: object) -> object:
        if not isinstance(data, dict):
            return data
        return {name: value for name, value in data.items() if name not in self.reply_only}


class ProblemDraftSchema(EditableSchema):
    reply_only = ("voided", "out_of")
    null_means: ClassVar = {
        "weights": {},
        "follow_through": ProblemDraft.follow_through,
        "questions": [],
    }

    slug = slug("forward")
    exercise = fields.String(required=True, metadata=about("Installed, or the course's own."))
    points = fields.Float(required=True, metadata=about(example=10))
    title = fields.String(allow_none=True, metadata=about("In place of the exercise's title."))
    introduction = fields.String(allow_none=True, metadata=about(_INTRODUCTION))
    variant = Variant("per-student, a preset or a seed.", allow_none=True)
    config = fields.Dict(allow_none=True, metadata=about("Replaces the variant's numbers, by key."))
    ask = fields.Raw(allow_none=True, metadata=about('Step names, or "all".', "all"))
    decimals = fields.Integer(strict=True, allow_none=True, metadata=about(example=3))
    atol = fields.Float(allow_none=True, metadata=about("Instead of the tolerance from rounding."))
    rtol = fields.Float(allow_none=True)
    weights = fields.Dict(metadata=about("By step. A step that is left out weighs 1."))
    follow_through = fields.Float(metadata=about("Credit for a follow-through cell, 0 to 1.", 1))
    questions = fields.List(fields.Nested(QuestionSchema), metadata=about("To answer in words."))

    @post_load
    def as_draft(self, data: dict[str, Any], **_: object) -> ProblemDraft:
        return ProblemDraft(**data)


class SectionDatesSchema(Schema):
    """A time that is null or left out is the assignment's."""

    section = fields.String(required=True, metadata=about("As on the roster.", "Lab A"))
    opens = Time(allow_none=True)
    due = Time(allow_none=True, metadata=about(example="2030-02-02T23:59:00+08:00"))
    closes = Time(allow_none=True)

    @post_load
    def as_dates(self, data: dict[str, Any], **_: object) -> SectionDates:
        return SectionDates(**data)


class AssignmentFieldsSchema(EditableSchema):
    reply_only = ("points", "warnings", "grade", "started_at", "ends_at")
    null_means: ClassVar = {
        name: getattr(Policy, name) for name in ("late_penalty", "on_paper", "released", *CHOICES)
    } | {"section_dates": ()}

    slug = slug("week-1", required=False)
    title = fields.String()
    opens = Time(allow_none=True, metadata=about("Without an offset: in the course's zone."))
    due = Time(allow_none=True, metadata=about(example="2030-01-31T23:59:00+08:00"))
    closes = Time(allow_none=True, metadata=about("By default when it is due."))
    section_dates = fields.List(
        fields.Nested(SectionDatesSchema), metadata=about("The whole list.", [])
    )
    late_penalty = fields.Float(metadata=about("The share that a late attempt loses.", 0.2))
    max_attempts = fields.Integer(strict=True, allow_none=True, metadata=about("Per problem.", 3))
    time_limit = fields.Integer(
        strict=True, allow_none=True, metadata=about("Minutes from each student's start.")
    )
    keep = fields.String(metadata=about(enum=list(CHOICES["keep"])))
    feedback = fields.String(metadata=about(enum=list(CHOICES["feedback"])))
    solutions = fields.String(metadata=about(enum=list(CHOICES["solutions"])))
    help = fields.String(metadata=about(enum=list(CHOICES["help"])))
    on_paper = fields.Boolean(metadata=about("Students write on paper, and staff enter it."))
    released = fields.Boolean(metadata=about("Students and an LMS get a paper exam's marks."))
    problems = fields.List(fields.Nested(ProblemDraftSchema), metadata=about("The whole list."))


class AssignmentChangesSchema(AssignmentFieldsSchema):
    reason = reason()


class NewAssignmentSchema(AssignmentFieldsSchema):
    slug = slug("week-1")
    title = fields.String(required=True, metadata=about(example="The forward pass"))
    problems = fields.List(fields.Nested(ProblemDraftSchema), required=True)


class AssignedProblemSchema(ProblemDraftSchema):
    """A student gets `slug`, `exercise` and `points` only, and any `title` and `out_of`."""

    voided = fields.List(fields.String(), metadata=about("Steps that no longer count."))
    out_of = fields.Float(metadata=about("With its written questions, if they add any points."))

    @post_dump
    def skip_unset_words(self, data: dict[str, Any], **_: object) -> dict[str, Any]:
        unset = [name for name in ("title", "introduction") if data.get(name) is None]
        if not data.get("questions"):
            unset.append("questions")
        if data["out_of"] == data["points"]:
            unset.append("out_of")
        return {name: value for name, value in data.items() if name not in unset}


class AssignmentSchema(TermsSchema):
    slug = fields.String(required=True, attribute="policy.slug")
    title = fields.String(required=True, attribute="policy.title")
    section_dates = fields.List(
        fields.Nested(SectionDatesSchema),
        attribute="draft.section_dates",
        metadata=about("For staff. A student's own times are those of their section."),
    )
    late_penalty = fields.Float(required=True, attribute="policy.late_penalty")
    keep = fields.String(required=True, attribute="policy.keep")
    feedback = fields.String(required=True, attribute="policy.feedback")
    solutions = fields.String(required=True, attribute="policy.solutions")
    help = fields.String(required=True, attribute="policy.help")
    on_paper = fields.Boolean(required=True, attribute="policy.on_paper")
    released = fields.Boolean(required=True, attribute="policy.released")
    points = fields.Float(required=True)
    problems = fields.List(fields.Nested(AssignedProblemSchema), required=True)
    warnings = fields.List(fields.String(), required=True, metadata=about("For staff."))
    grade = fields.Nested(
        GradeSchema, required=True, allow_none=True, metadata=about("A student's own.")
    )


class ProblemQuerySchema(ActingQuerySchema, LanguageQuerySchema):
    pass


class OwnProblemSchema(PosedSchema, TermsSchema):
    slug = fields.String(required=True)
    exercise = fields.String(required=True, attribute="posed.plugin.id")
    points = fields.Float(required=True)
    introduction = fields.String(required=True, allow_none=True, metadata=about(_INTRODUCTION))
    has_questions = fields.Boolean(required=True, metadata=about("`…/words` gives them."))
    attempts_used = fields.Integer(required=True)
    attempts_left = fields.Integer(required=True, allow_none=True)
    can_submit = fields.Boolean(required=True)
    solution_visible = fields.Boolean(required=True)
    preview = fields.Boolean(required=True, metadata=about("Staff get sample numbers."))


class SolutionSchema(Schema):
    config = fields.Dict(required=True)
    solution = fields.Dict(required=True, metadata=about(example={"z": [1, -1], "y": [3]}))


def _state(view: assignments.AssignmentView) -> State | None:
    """The state behind the ETag.

    A student gets none, as it could confirm a guess at the numbers.
    """
    return view.draft.state if view.draft else None


@routes.add("GET", ASSIGNMENTS, query=PagingSchema, reply=page_of(AssignmentSchema))
def list_assignments(ctx: ApiContext, course: str) -> object:
    """List a course's assignments; for a student, with their own deadlines and grades"""
    return ctx.paging.page_of_list(assignments.list_assignments(ctx.site, ctx.caller, course))


@routes.add(
    "POST", ASSIGNMENTS, body=NewAssignmentSchema, reply=AssignmentSchema, status=201, state=_state
)
def create_assignment(ctx: ApiContext, course: str) -> object:
    """Create an assignment"""
    return assignments.create_assignment(ctx.site, ctx.caller, course, AssignmentDraft(**ctx.body))


@routes.add("GET", ASSIGNMENT, reply=AssignmentSchema, state=_state)
def get_assignment(ctx: ApiContext, course: str, assignment: str) -> object:
    """Get an assignment"""
    return assignments.view_assignment(ctx.site, ctx.caller, course, assignment)


@routes.add("PATCH", ASSIGNMENT, body=AssignmentChangesSchema, reply=AssignmentSchema, state=_state)
def change_assignment(ctx: ApiContext, course: str, assignment: str) -> object:
    """Change an assignment

    409 if it would change the exercise, numbers or steps of a problem that a student has seen.
    """
    reason = ctx.body.pop("reason", None)
    return assignments.change_assignment(
        ctx.site, ctx.caller, course, assignment, ctx.body, reason, expected=ctx.expected
    )


@routes.add("DELETE", ASSIGNMENT, status=204, state=_state)
def delete_assignment(ctx: ApiContext, course: str, assignment: str) -> None:
    """Delete an assignment that has no attempts or grades"""
    assignments.delete_assignment(ctx.site, ctx.caller, course, assignment, expected=ctx.expected)


@routes.add("GET", PROBLEM, query=ProblemQuerySchema, reply=OwnProblemSchema)
def get_problem(ctx: ApiContext, **path: str) -> object:
    """Get the caller's own numbers for a problem"""
    address = ProblemAddress(**path, username=ctx.query.get("username"))
    view = worksheets.show_problem(ctx.site, ctx.caller, address)
    described = view.posed.plugin.describe(view.posed.problem, ctx.query["language"])
    title = view.title or described["title"]
    return vars(view) | described | {"title": title, "attempts_left": view.attempts_left}


@routes.add("GET", f"{PROBLEM}/solution", query=ActingQuerySchema, reply=SolutionSchema)
def get_solution(ctx: ApiContext, **path: str) -> object:
    """Get the solution on the caller's own numbers; 403 while it is hidden"""
    address = ProblemAddress(**path, **ctx.query)
    posed = worksheets.show_solution(ctx.site, ctx.caller, address).posed
    note_solution(ctx.site, assigned_sheet(ctx.site, ctx.caller, address))
    return {"config": posed.config, "solution": posed.problem.solution()}
