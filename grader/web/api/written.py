"""Schemas and routes for written questions, students' answers in words, and their marking."""

from operator import attrgetter
from typing import Any

from marshmallow import Schema, fields

from grader.services.coursework.words import WordsStatus, submit_words, view_words
from grader.services.coursework.worksheets import ProblemAddress
from grader.services.written import editing, marking
from grader.services.written.exports import export_answers
from grader.services.written.marking import STATUSES, Selection
from grader.web.api.assignments import EditableSchema, ProblemQuerySchema
from grader.web.api.exercises import LanguageQuerySchema, QuestionSchema
from grader.web.api.fields import (
    PagingSchema,
    SectionQuerySchema,
    about,
    page_of,
    reason,
    text_or_null,
)
from grader.web.api.routes import ASSIGNMENT, PROBLEM, ApiContext, Routes, content
from grader.web.context import arrival_time
from grader.web.downloads import download

routes = Routes("written", "Questions that are answered in words, and marked by staff.")

QUESTIONS = f"{PROBLEM}/questions"
WORDS = f"{PROBLEM}/words"
ANSWERS = f"{ASSIGNMENT}/written-answers"
ANSWER = f"{ANSWERS}/<int:answer_id>"
_STATE = attrgetter("state")
_TEXT = {"type": "string", "examples": ["id,username,name,problem,question,…"]}
_TICKED = "The slugs of the ticked rubric items."


class NewQuestionsSchema(EditableSchema):
    reply_only = ("ready_made", "warnings")

    questions = fields.List(fields.Nested(QuestionSchema), required=True)
    reason = reason()


class QuestionSetSchema(Schema):
    questions = fields.List(fields.Nested(QuestionSchema), required=True)
    ready_made = fields.List(
        fields.Nested(QuestionSchema),
        required=True,
        metadata=about("What the exercise offers. To ask one, add it to `questions`."),
    )
    warnings = fields.List(fields.String(), required=True)


class NewWordsSchema(Schema):
    words = fields.Dict(
        keys=fields.String(),
        values=fields.String(),
        required=True,
        metadata=about("Text by question. Others stay as they are.", {"why": "The slope changes."}),
    )


class OwnAnswerSchema(Schema):
    question = fields.Nested(
        QuestionSchema, required=True, metadata=about("Its key is empty unless `key_visible`.")
    )
    key_visible = fields.Boolean(required=True)
    can_write = fields.Boolean(required=True)
    status = fields.String(required=True, metadata=about(enum=[*map(str, WordsStatus)]))
    text = text_or_null("The latest words. Null if they are on paper.")
    submitted_at = fields.DateTime(required=True, allow_none=True)
    late = fields.Boolean(required=True)
    points = fields.Float(required=True, allow_none=True)
    ticked = fields.List(fields.String(), required=True, allow_none=True, metadata=about(_TICKED))
    comment = text_or_null("The marker's.")
    counted_text = text_or_null("Earlier words, if it is they that count.")


class OwnWordsSchema(Schema):
    items = fields.List(fields.Nested(OwnAnswerSchema), required=True)


class QueueSchema(Schema):
    problem = fields.String(required=True, attribute="problem.slug")
    question = fields.Nested(QuestionSchema, required=True)
    waiting = fields.Integer(required=True)
    marked = fields.Integer(required=True)


class QueuesQuerySchema(PagingSchema, SectionQuerySchema):
    pass


class SelectionSchema(SectionQuerySchema):
    problem = fields.String()
    question = fields.String()
    username = fields.String()
    status = fields.String(metadata=about(enum=list(STATUSES)))


class AnswersQuerySchema(PagingSchema, SelectionSchema):
    pass


class WrittenAnswerSchema(Schema):
    id = fields.Integer(required=True)
    username = fields.String(required=True)
    problem = fields.String(required=True)
    question = fields.String(required=True, attribute="question.slug")
    text = text_or_null("Null if the words are on paper.", "The slope changes.")
    submitted_at = fields.DateTime(required=True)
    late = fields.Boolean(required=True)
    status = fields.String(required=True, metadata=about(enum=list(STATUSES)))
    ticked = fields.List(fields.String(), required=True, allow_none=True, metadata=about(_TICKED))
    comment = text_or_null()
    marked_at = fields.DateTime(required=True, allow_none=True)
    points = fields.Float(required=True, allow_none=True, metadata=about("After any late penalty."))
    out_of = fields.Float(required=True, attribute="question.points")
    counts = fields.Boolean(required=True, metadata=about("Whether the grade rests on it."))


class WordsMarkSchema(Schema):
    ticked = fields.List(fields.String(), required=True, metadata=about(_TICKED, ["1"]))
    comment = fields.String(allow_none=True, metadata=about("The student sees it."))


class ClaimSchema(SectionQuerySchema):
    problem = fields.String(required=True)
    question = fields.String(required=True)
    after = fields.Integer(strict=True, load_default=0, metadata=about("An answer to skip."))


class ClaimedSchema(Schema):
    answer = fields.Nested(WrittenAnswerSchema, required=True, allow_none=True)


def _described(found: editing.QuestionSet, language: str) -> dict[str, Any]:
    shown = {name: getattr(found, name) for name in ("questions", "warnings", "state")}
    return shown | {"ready_made": found.ready_made(language)}


def _state(described: dict[str, Any]) -> Any:
    return described["state"]


@routes.add("GET", QUESTIONS, query=LanguageQuerySchema, reply=QuestionSetSchema, state=_state)
def get_questions(ctx: ApiContext, **path: str) -> object:
    """Get a problem's written questions with their keys, and those that its exercise offers"""
    found = editing.view_questions(ctx.site, ctx.caller, ProblemAddress(**path))
    return _described(found, ctx.query["language"])


@routes.add("PUT", QUESTIONS, body=NewQuestionsSchema, reply=QuestionSetSchema, state=_state)
def set_questions(ctx: ApiContext, **path: str) -> object:
    """Replace a problem's written questions. Every grade follows at once

    409 if it would remove a question that has answers, or an item that is ticked.
    """
    address = ProblemAddress(**path)
    found = editing.set_questions(ctx.site, ctx.caller, address, **ctx.body, expected=ctx.expected)
    return _described(found, "en")


@routes.add("GET", WORDS, query=ProblemQuerySchema, reply=OwnWordsSchema)
def get_words(ctx: ApiContext, **path: str) -> object:
    """Get a problem's written questions, with the caller's own words and their marks"""
    address = ProblemAddress(**path, username=ctx.query.get("username"))
    return {"items": view_words(ctx.site, ctx.caller, address, ctx.query["language"])}


@routes.add("PATCH", WORDS, body=NewWordsSchema, query=ProblemQuerySchema, reply=OwnWordsSchema)
def send_words(ctx: ApiContext, **path: str) -> object:
    """Send answers in words. It uses no attempt, and is safe to repeat"""
    address = ProblemAddress(**path, username=ctx.query.get("username"))
    submit_words(ctx.site, ctx.caller, address, ctx.body["words"], arrival_time())
    return get_words(ctx, **path)


@routes.add(
    "GET", f"{ASSIGNMENT}/marking-queues", query=QueuesQuerySchema, reply=page_of(QueueSchema)
)
def list_marking_queues(ctx: ApiContext, course: str, assignment: str) -> object:
    """List the written questions, with how many answers wait and how many are marked"""
    found = marking.list_queues(ctx.site, ctx.caller, course, assignment, ctx.query.get("section"))
    return ctx.paging.page_of_list(found)


@routes.add("GET", ANSWERS, query=AnswersQuerySchema, reply=page_of(WrittenAnswerSchema))
def list_written_answers(ctx: ApiContext, **path: str) -> object:
    """List the answers in words, oldest first"""
    chosen = {name: ctx.query[name] for name in SelectionSchema().fields if name in ctx.query}
    return marking.list_answers(ctx.site, ctx.caller, Selection(**path, **chosen), ctx.paging)


@routes.add(
    "GET",
    f"{ANSWERS}.csv",
    query=SelectionSchema,
    doc={"responses": {200: {"description": "OK", **content(_TEXT, "text/csv")}}},
)
def export_written_answers(ctx: ApiContext, **path: str) -> object:
    """Download the answers in words"""
    lines = export_answers(ctx.site, ctx.caller, Selection(**path, **ctx.query))
    return download(f"{path['course']}-{path['assignment']}-words.csv", lines)


@routes.add("POST", f"{ANSWERS}/next", body=ClaimSchema, reply=ClaimedSchema)
def claim_written_answer(ctx: ApiContext, course: str, assignment: str) -> object:
    """Take the next waiting answer, which no other marker is given for 10 minutes"""
    after = ctx.body.pop("after")
    selection = Selection(course, assignment, **ctx.body)
    found = marking.claim_next(ctx.site, ctx.caller, selection, after)
    return {"answer": found and get_written_answer(ctx, course, assignment, found)}


@routes.add("GET", ANSWER, reply=WrittenAnswerSchema, state=_STATE)
def get_written_answer(ctx: ApiContext, course: str, assignment: str, answer_id: int) -> object:
    """Get one answer in words"""
    return marking.view_answer(ctx.site, ctx.caller, course, assignment, answer_id).answer


@routes.add("PUT", f"{ANSWER}/mark", body=WordsMarkSchema, reply=WrittenAnswerSchema, state=_STATE)
def mark_written_answer(ctx: ApiContext, course: str, assignment: str, answer_id: int) -> object:
    """Mark an answer. An empty `ticked` gives no points

    404 if the student has replaced these words meanwhile.
    """
    return marking.mark_answer(
        ctx.site, ctx.caller, course, assignment, answer_id, **ctx.body, expected=ctx.expected
    )


@routes.add("DELETE", f"{ANSWER}/mark", status=204, state=_STATE)
def unmark_written_answer(ctx: ApiContext, course: str, assignment: str, answer_id: int) -> None:
    """Take a mark away, which puts the answer back into the queue"""
    marking.mark_answer(
        ctx.site, ctx.caller, course, assignment, answer_id, None, expected=ctx.expected
    )
