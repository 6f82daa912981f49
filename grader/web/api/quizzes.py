"""Schemas and routes for timed quizzes: a student's start, saved answers and extra time."""

from marshmallow import Schema, fields

from grader.services.base.versions import State
from grader.services.coursework import quizzes, saving
from grader.services.coursework.quizzes import QuizAddress
from grader.services.coursework.worksheets import ProblemAddress
from grader.services.grades import extra_time
from grader.services.grades.adjustments import StandingAddress
from grader.web.api.fields import (
    ActingQuerySchema,
    PagingSchema,
    about,
    page_of,
    reason,
    text_or_null,
)
from grader.web.api.routes import ASSIGNMENT, COURSE, PROBLEM, ApiContext, Routes
from grader.web.context import arrival_time

routes = Routes("quizzes", "Timed quizzes.")

SAVED = f"{PROBLEM}/saved"
EXTRA_TIME = f"{COURSE}/extra-time"
_ANSWERS = about("By step, as in an attempt. They need not be readable yet.", {"z": [1, None]})


class QuizTimeSchema(Schema):
    started_at = fields.DateTime(required=True)
    ends_at = fields.DateTime(required=True, metadata=about("Extra time can still move it."))


class AnswersToSaveSchema(Schema):
    answers = fields.Dict(metadata=_ANSWERS)
    words = fields.Dict(
        keys=fields.String(), values=fields.String(), metadata=about("By question.")
    )


class SavedAnswersSchema(Schema):
    answers = fields.Dict(required=True, attribute="saved.answers", metadata=_ANSWERS)
    words = fields.Dict(required=True, attribute="saved.words", metadata=about("By question."))
    ends_at = fields.DateTime(required=True, attribute="terms.ends_at")


class NewExtraTimeSchema(Schema):
    percent = fields.Integer(strict=True, required=True, metadata=about("Of each limit.", 50))
    reason = reason()


class ExtraTimeSchema(Schema):
    username = fields.String(required=True)
    name = text_or_null()
    percent = fields.Integer(required=True, metadata=about("Of each limit.", 50))


def _state(view: saving.SavedView) -> State:
    return view.saved.state


@routes.add("POST", f"{ASSIGNMENT}/start", query=ActingQuerySchema, reply=QuizTimeSchema)
def start_quiz(ctx: ApiContext, **path: str) -> object:
    """Start a timed quiz; a repeat gives the same times

    403 when it is not open, and 409 when the assignment has no time limit.
    """
    return quizzes.start_quiz(ctx.site, ctx.caller, QuizAddress(**path, **ctx.query))


@routes.add("POST", f"{ASSIGNMENT}/finish", query=ActingQuerySchema, reply=QuizTimeSchema)
def finish_quiz(ctx: ApiContext, **path: str) -> object:
    """Hand in a timed quiz early, and have its saved answers marked"""
    return quizzes.finish_quiz(ctx.site, ctx.caller, QuizAddress(**path, **ctx.query))


@routes.add("DELETE", f"{ASSIGNMENT}/starts/<path:username>", status=204)
def allow_restart(ctx: ApiContext, **path: str) -> None:
    """Let a student start a timed quiz again

    409 while their time is running, or if the quiz has closed for them.
    """
    quizzes.allow_restart(ctx.site, ctx.caller, StandingAddress(**path))


@routes.add("GET", SAVED, query=ActingQuerySchema, reply=SavedAnswersSchema, state=_state)
def get_saved(ctx: ApiContext, **path: str) -> object:
    """Get the caller's latest answers to a problem of a timed quiz"""
    return saving.view_saved(ctx.site, ctx.caller, ProblemAddress(**path, **ctx.query))


@routes.add(
    "PUT",
    SAVED,
    body=AnswersToSaveSchema,
    query=ActingQuerySchema,
    reply=SavedAnswersSchema,
    state=_state,
)
def save_answers(ctx: ApiContext, **path: str) -> object:
    """Save answers, which are marked when the caller's time ends

    403 unless their time is running, and 409 when no attempt is left.
    """
    address = ProblemAddress(**path, **ctx.query)
    return saving.save_answers(
        ctx.site, ctx.caller, address, **ctx.body, arrived_at=arrival_time(), expected=ctx.expected
    )


@routes.add("GET", EXTRA_TIME, query=PagingSchema, reply=page_of(ExtraTimeSchema))
def list_extra_time(ctx: ApiContext, course: str) -> object:
    """List the students who get extra time on every timed quiz"""
    return extra_time.list_extra_time(ctx.site, ctx.caller, course, ctx.paging)


@routes.add("PUT", f"{EXTRA_TIME}/<path:username>", body=NewExtraTimeSchema, reply=ExtraTimeSchema)
def set_extra_time(ctx: ApiContext, course: str, username: str) -> object:
    """Give a student extra time on every timed quiz; 0 takes it away"""
    return extra_time.set_extra_time(ctx.site, ctx.caller, course, username, **ctx.body)
