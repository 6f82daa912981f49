"""Schemas and routes for help with a worksheet, and for a student's progress."""

from typing import Any

from marshmallow import Schema, fields

from grader.errors import InputError
from grader.marking import formula_of
from grader.marking.result import plain_values
from grader.services.coursework import help as helping
from grader.services.coursework import progress
from grader.services.coursework.worksheets import ProblemAddress
from grader.services.exercises import DEFAULT_VARIANT
from grader.web.api.attempts import StepResultSchema
from grader.web.api.exercises import CourseQuerySchema
from grader.web.api.fields import ActingQuerySchema, Variant, about, text_or_null
from grader.web.api.routes import PROBLEM, ApiContext, Routes, json_reply

routes = Routes("help", "Help with a worksheet, and what to practise next.")


class HelpRequestSchema(Schema):
    kind = fields.String(required=True, metadata=about(enum=list(helping.EVERY_KIND)))
    step = fields.String(required=True, metadata=about("An asked step.", "y"))
    answers = fields.Dict(
        load_default=dict, metadata=about("As far as the student has got.", {"h": [1, 0], "y": 4})
    )
    cell = fields.Integer(
        strict=True, load_default=0, metadata=about("For `working`: row by row, from 0.")
    )
    lines = fields.Dict(
        load_default=dict, metadata=about("For `working`: by the line's number.", {"1": "2"})
    )


class PracticeHelpRequestSchema(HelpRequestSchema):
    variant = Variant("A preset or a seed.", load_default=DEFAULT_VARIANT, allow_none=True)


class LineSchema(Schema):
    number = fields.Integer(required=True)
    step = fields.String(required=True, metadata=about("The step that it is a part of.", "y"))
    formula = text_or_null("`#1` is the value of line 1. Null if it has none.", "#1 + #2 + 1")


class HelpSchema(Schema):
    marks = fields.Dict(
        values=fields.Nested(StepResultSchema, allow_none=True),
        metadata=about("For `check`: the steps so far. Null for one that is not settled yet."),
    )
    rule = fields.List(fields.String(), metadata=about("For every hint."))
    numbers = fields.List(fields.String(), metadata=about("For `numbers` and `value`."))
    value = fields.Raw(metadata=about("For `value`: from the student's earlier steps."))
    lines = fields.List(fields.Nested(LineSchema), metadata=about("For `working`."))
    first_wrong_line = fields.Integer(allow_none=True, metadata=about("For `working`."))
    may_be_earlier = fields.Boolean(metadata=about("Whether that line rests on a blank one."))


class PracticeSheetSchema(Schema):
    exercise = fields.String(required=True, attribute="plugin.id")
    variant = fields.String(required=True)
    course = text_or_null("Only for a course's own exercise.")


class MistakeProgressSchema(Schema):
    id = fields.String(required=True, metadata=about(example="dropped-bias"))
    times = fields.Integer(required=True)
    done_since = fields.Integer(required=True, metadata=about("Unaided, where it would show."))
    cleared = fields.Boolean(required=True, attribute="is_cleared")


class ProgressSchema(Schema):
    mistakes = fields.List(fields.Nested(MistakeProgressSchema), required=True)
    unaided = fields.List(fields.String(), required=True, metadata=about("Exercises' ids."))
    unfinished = fields.List(fields.Nested(PracticeSheetSchema), required=True)
    untried = text_or_null("The first exercise that has not been done unaided.")


@routes.add(
    "POST",
    "/exercises/<exercise>/help",
    body=PracticeHelpRequestSchema,
    query=CourseQuerySchema,
    reply=HelpSchema,
)
def help_with_practice(ctx: ApiContext, exercise: str) -> object:
    """Check one cell's working or one step, or get a hint, in practice"""
    variant, course = ctx.body.pop("variant") or DEFAULT_VARIANT, ctx.query.get("course")
    return _help(ctx, helping.practice_sheet(ctx.site, ctx.caller, exercise, variant, course))


@routes.add(
    "POST", f"{PROBLEM}/help", body=HelpRequestSchema, query=ActingQuerySchema, reply=HelpSchema
)
def help_with_problem(ctx: ApiContext, **path: str) -> object:
    """The same on an assignment; 403 for a kind that it does not allow now

    Until the solution may be seen, `working` is checked against the latest attempt's answers.
    """
    address = ProblemAddress(**path, **ctx.query)
    return _help(ctx, helping.assigned_sheet(ctx.site, ctx.caller, address))


@routes.add("GET", "/progress", reply=ProgressSchema)
def get_progress(ctx: ApiContext) -> object:
    """Get the caller's mistakes, unaided exercises and unfinished practice"""
    found = progress.view_progress(ctx.site, ctx.caller)
    unaided = [plugin.id for plugin in found.unaided]
    return vars(found) | {"unaided": unaided, "untried": found.untried and found.untried.id}


@routes.add(
    "GET", "/mistakes/<mistake>/practice", query=CourseQuerySchema, reply=PracticeSheetSchema
)
def get_practice_for_mistake(ctx: ApiContext, mistake: str) -> object:
    """Get new numbers on which a mistake would show; 404 if no exercise has it"""
    return progress.practice_for(ctx.site, ctx.caller, mistake, ctx.query.get("course"))


def _help(ctx: ApiContext, sheet: helping.HelpSheet) -> object:
    given = helping.give_help(ctx.site, sheet, helping.HelpRequest(**ctx.body))
    if given.unreadable:
        raise InputError({f"lines.{name}": cause for name, cause in given.unreadable.items()})
    body: dict[str, Any] = {}
    if given.marks is not None:
        body["marks"] = {name: mark and mark.to_json() for name, mark in given.marks.items()}
    if given.rule is not None:
        body["rule"] = [formula_of(step) for step in given.rule]
    if given.numbers is not None:
        body["numbers"] = given.numbers
    if given.value is not None:
        body["value"] = plain_values(given.step, given.value)
    if working := given.working:
        body["lines"] = [
            {"number": number, "step": working.step_of(line).name, "formula": working.formula(line)}
            for line, number in working.numbers.items()
        ]
        body["first_wrong_line"] = given.wrong_line and given.wrong_line.number
        body["may_be_earlier"] = bool(given.wrong_line and given.wrong_line.may_be_earlier)
    return json_reply(body)
