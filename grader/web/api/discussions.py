"""Schemas and routes for comments, changed marks and second looks."""

from operator import attrgetter

from marshmallow import Schema, fields

from grader.services.attempts.comments import CommentKind
from grader.services.coursework import discussions, second_looks
from grader.web.api.attempts import ResultSchema, StepResultSchema
from grader.web.api.fields import PagingSchema, SectionQuerySchema, about, page_of, text_or_null
from grader.web.api.routes import COURSE, ApiContext, Routes

routes = Routes("discussions", "Comments on an attempt, changed marks, and second looks.")

ATTEMPT = "/attempts/<int:attempt_id>"
CHANGED_STEP = f"{ATTEMPT}/changed-steps/<step>"
SECOND_LOOK = f"{ATTEMPT}/second-looks/<int:look_id>"
_STATE = attrgetter("state")
_ASKED = "I rounded as in the lecture."
_SAID = "The method is right."


def _id_or_null(description: str) -> fields.Integer:
    return fields.Integer(required=True, allow_none=True, metadata=about(description))


def _time_or_null(description: str) -> fields.DateTime:
    return fields.DateTime(required=True, allow_none=True, metadata=about(description))


class NewCommentSchema(Schema):
    text = fields.String(required=True, metadata=about("The student reads it.", _SAID))


class CommentSchema(NewCommentSchema):
    id = fields.Integer(required=True)
    kind = fields.String(
        required=True,
        metadata=about("What it did to the step's mark.", enum=[*map(str, CommentKind)]),
    )
    step = text_or_null("Null for a remark on the whole attempt.", "h")
    score = fields.Float(
        required=True,
        allow_none=True,
        metadata=about("What a change gave the step. Null also if it is withheld."),
    )
    second_look_id = _id_or_null("The request that it answers.")
    actor = fields.String(required=True)
    created_at = fields.DateTime(required=True)
    read_at = _time_or_null("When the student first saw it.")


class NewSecondLookSchema(Schema):
    step = fields.String(required=True, metadata=about(example="h"))
    text = fields.String(required=True, metadata=about(example=_ASKED))


class SecondLookSchema(NewSecondLookSchema):
    id = fields.Integer(required=True)
    asked_at = fields.DateTime(required=True)
    answered_at = _time_or_null("Null while it is open.")


class DiscussionSchema(Schema):
    attempt_id = fields.Integer(required=True, attribute="attempt.id")
    mark = fields.Nested(ResultSchema, required=True, attribute="attempt")
    comments = fields.List(fields.Nested(CommentSchema), required=True)
    second_looks = fields.List(fields.Nested(SecondLookSchema), required=True)
    counted_id = _id_or_null("The student's attempt at this problem that counts.")
    corrected_by = _id_or_null("The later entry of the same paper, which has its discussion.")


class ChangeSchema(Schema):
    score = fields.Float(required=True, metadata=about("The step's share, from 0 to 1.", 0.75))
    reason = fields.String(required=True, metadata=about("The student reads it.", _SAID))


class TakingBackSchema(Schema):
    reason = fields.String(allow_none=True, metadata=about("The student reads it."))


class AnswerSchema(NewCommentSchema):
    score = fields.Float(allow_none=True, metadata=about("Changes the step's mark too.", 0.75))


class QueueQuerySchema(PagingSchema, SectionQuerySchema):
    assignment = fields.String(metadata=about("Only this assignment."))
    answered = fields.Boolean(load_default=False, metadata=about("In place of the open ones."))


class QueuedRequestSchema(Schema):
    request = fields.Nested(SecondLookSchema, required=True)
    attempt_id = fields.Integer(required=True)
    username = fields.String(required=True)
    name = text_or_null()
    assignment = fields.String(required=True)
    problem = fields.String(required=True)
    result = fields.Nested(StepResultSchema, required=True, allow_none=True)
    evidence = fields.Dict(
        required=True,
        allow_none=True,
        metadata=about("The step's `key`, `expected`, `tolerance`, `rule` and `weight`."),
    )
    answer = text_or_null()
    answered_by = text_or_null()


class UnreadQuerySchema(PagingSchema):
    course = fields.String()
    assignment = fields.String()


class UnreadSchema(Schema):
    attempt_id = fields.Integer(required=True)
    course = fields.String(required=True)
    assignment = fields.String(required=True)
    problem = fields.String(required=True)
    comments = fields.Integer(required=True, metadata=about("How many are new."))


@routes.add("GET", f"{ATTEMPT}/discussion", reply=DiscussionSchema, state=_STATE)
def get_discussion(ctx: ApiContext, attempt_id: int) -> object:
    """Get an attempt's comments and requests, oldest first"""
    return discussions.view_discussion(ctx.site, ctx.caller, attempt_id)


@routes.add("POST", f"{ATTEMPT}/discussion/read", reply=DiscussionSchema)
def read_discussion(ctx: ApiContext, attempt_id: int) -> object:
    """Get the discussion, and for its student, note that they have now read it"""
    shown = discussions.view_discussion(ctx.site, ctx.caller, attempt_id)
    discussions.note_read(ctx.site, shown)
    return shown


@routes.add("GET", "/unread-comments", query=UnreadQuerySchema, reply=page_of(UnreadSchema))
def list_unread_comments(ctx: ApiContext) -> object:
    """List the caller's own attempts that have comments which they have not read"""
    course, assignment = ctx.query.get("course"), ctx.query.get("assignment")
    return discussions.unread_comments(ctx.site, ctx.caller, course, assignment, ctx.paging)


@routes.add(
    "POST", f"{ATTEMPT}/comments", body=NewCommentSchema, reply=DiscussionSchema, status=201
)
def add_comment(ctx: ApiContext, attempt_id: int) -> object:
    """Comment on an attempt"""
    return discussions.add_comment(ctx.site, ctx.caller, attempt_id, **ctx.body)


@routes.add("DELETE", f"{ATTEMPT}/comments/<int:comment_id>", reply=DiscussionSchema)
def remove_comment(ctx: ApiContext, attempt_id: int, comment_id: int) -> object:
    """Remove a comment that changed no mark"""
    return discussions.remove_comment(ctx.site, ctx.caller, attempt_id, comment_id)


@routes.add("PUT", CHANGED_STEP, body=ChangeSchema, reply=DiscussionSchema, state=_STATE)
def change_step(ctx: ApiContext, attempt_id: int, step: str) -> object:
    """Change one step's mark

    The change outlasts regrades and voids. 409 if the attempt is unmarked.
    """
    return discussions.change_step(
        ctx.site, ctx.caller, attempt_id, step, **ctx.body, expected=ctx.expected
    )


@routes.add("DELETE", CHANGED_STEP, body=TakingBackSchema, reply=DiscussionSchema, state=_STATE)
def take_change_back(ctx: ApiContext, attempt_id: int, step: str) -> object:
    """Give a step the marker's mark again"""
    reason = ctx.body.get("reason")
    return discussions.change_step(
        ctx.site, ctx.caller, attempt_id, step, None, reason, expected=ctx.expected
    )


@routes.add(
    "POST", f"{ATTEMPT}/second-looks", body=NewSecondLookSchema, reply=DiscussionSchema, status=201
)
def ask_second_look(ctx: ApiContext, attempt_id: int) -> object:
    """Ask for a second look at one step of one's own attempt

    409 if the step has been asked about, or if too many requests are open.
    """
    return second_looks.ask_second_look(ctx.site, ctx.caller, attempt_id, **ctx.body)


@routes.add("DELETE", SECOND_LOOK, reply=DiscussionSchema)
def withdraw_second_look(ctx: ApiContext, attempt_id: int, look_id: int) -> object:
    """Withdraw one's own request while it is open"""
    return second_looks.withdraw_second_look(ctx.site, ctx.caller, attempt_id, look_id)


@routes.add("PUT", f"{SECOND_LOOK}/answer", body=AnswerSchema, reply=DiscussionSchema, state=_STATE)
def answer_second_look(ctx: ApiContext, attempt_id: int, look_id: int) -> object:
    """Answer a request, with or without changing the step's mark

    409 if it has another answer already.
    """
    return second_looks.answer_second_look(
        ctx.site, ctx.caller, attempt_id, look_id, **ctx.body, expected=ctx.expected
    )


@routes.add(
    "GET", f"{COURSE}/second-looks", query=QueueQuerySchema, reply=page_of(QueuedRequestSchema)
)
def list_second_looks(ctx: ApiContext, course: str) -> object:
    """List the open requests with their evidence, oldest first"""
    only = {name: ctx.query.get(name) for name in ("assignment", "section")}
    return second_looks.list_second_looks(
        ctx.site, ctx.caller, course, **only, answered=ctx.query["answered"], paging=ctx.paging
    )
