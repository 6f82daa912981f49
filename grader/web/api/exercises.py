"""Schemas and routes for the catalogue of exercises, and for a course's own."""

from typing import Any

from flask import Response, request
from marshmallow import Schema, fields, post_load

from grader.sdk.questions import Question, RubricItem
from grader.services.authoring import copying, editing, viewing
from grader.services.authoring.editing import Saved
from grader.services.authoring.viewing import ExerciseView
from grader.services.base.rights import Right
from grader.services.base.versions import tag_of
from grader.services.coursework.words import practice_questions
from grader.services.coursework.worksheets import ProblemAddress, show_problem
from grader.services.exercises import (
    DEFAULT_VARIANT,
    CourseCatalogue,
    find_exercise,
    pose_practice,
    practice_catalogue,
)
from grader.services.people.courses import open_course
from grader.services.pictures import MAX_PICTURE_BYTES, statement_picture
from grader.web.api.fields import ActingQuerySchema, PagingSchema, about, page_of, slug
from grader.web.api.roster import uploaded_file
from grader.web.api.routes import COURSE, PROBLEM, ApiContext, Routes, content, json_reply
from grader.web.languages import translate
from grader.web.pictures import picture_reply

EXAMPLE_CONFIG = {"x": [2, 1], "W1": [[1, -1], [-1, 1]], "b1": [0, 0]}
EXAMPLE_TEXT = """# A neuron

Find $z$.

```network
x = vary([2, 1], -3, 3)
w = [1, -2]
z = w @ x
```
"""

routes = Routes("exercises", "The installed exercises, and those that a course wrote.")

OWN = f"{COURSE}/exercises/<exercise>"
_IMAGE = {"type": "string", "format": "binary", "examples": ["(the file's bytes)"]}
_PICTURE = {"content": {kind: {"schema": _IMAGE} for kind in ("image/png", "image/jpeg")}}
_GIVES_PICTURE = {"responses": {200: {"description": "OK", **_PICTURE}}}


class ExerciseSchema(Schema):
    id = fields.String(required=True)
    title = fields.String(required=True)
    version = fields.Integer(required=True)
    topic = fields.String(required=True)
    presets = fields.List(fields.String(), required=True, metadata=about(example=["default"]))


class LanguageQuerySchema(Schema):
    language = fields.String(load_default="en", metadata=about("en, zh-Hans or zh-Hant."))


class CourseQuerySchema(Schema):
    course = fields.String(metadata=about("Adds the exercises that this course has in practice."))


class CatalogueQuerySchema(PagingSchema, CourseQuerySchema):
    pass


class VariantQuerySchema(LanguageQuerySchema, CourseQuerySchema):
    variant = fields.String(
        load_default=DEFAULT_VARIANT,
        metadata=about("A preset's name, or a whole number that seeds generated numbers."),
    )


class AskedStepSchema(Schema):
    name = fields.String(required=True, metadata=about(example="z"))
    shape = fields.List(fields.Integer(), required=True, metadata=about(example=[2]))
    kind = fields.String(required=True, metadata=about(example="numeric"))
    options = fields.List(fields.String(), metadata=about("For a choice."))


class PosedSchema(Schema):
    id = fields.String(required=True, metadata=about("The exercise's."))
    version = fields.Integer(required=True)
    title = fields.String(required=True)
    statement = fields.String(required=True, metadata=about("Markdown, with formulas in LaTeX."))
    hint = fields.String(required=True, metadata=about("Markdown too. It may be empty."))
    config = fields.Dict(required=True, metadata=about("The numbers given.", EXAMPLE_CONFIG))
    decimals = fields.Integer(required=True, metadata=about("The precision asked for.", 3))
    steps = fields.List(fields.Nested(AskedStepSchema), required=True)


class RubricItemSchema(Schema):
    slug = fields.String(required=True, metadata=about("Marks name it, so keep it.", "slope"))
    text = fields.String(required=True, metadata=about(example="Says that the slope changes."))
    points = fields.Float(required=True, metadata=about("Negative points take some away.", 2))

    @post_load
    def as_item(self, data: dict[str, Any], **_: object) -> RubricItem:
        return RubricItem(**data)


class QuestionSchema(Schema):
    slug = slug("why")
    prompt = fields.String(required=True, metadata=about("Markdown.", "Why does no line fit?"))
    points = fields.Float(required=True, metadata=about("On top of the problem's.", 2))
    rubric = fields.List(fields.Nested(RubricItemSchema), required=True)
    model_answer = fields.String(metadata=about("Markdown."))

    @post_load
    def as_question(self, data: dict[str, Any], **_: object) -> Question:
        return Question(rubric=tuple(data.pop("rubric")), **data)


class PracticeQuestionsQuerySchema(LanguageQuerySchema, CourseQuerySchema):
    pass


class PracticeQuestionsSchema(Schema):
    items = fields.List(
        fields.Nested(QuestionSchema),
        required=True,
        metadata=about("A key is empty while the caller can answer its question for a grade."),
    )


class VersionQuerySchema(Schema):
    version = fields.Integer(metadata=about("By default the newest."))


class ExerciseTextSchema(Schema):
    text = fields.String(required=True, metadata=about("The whole formula file.", EXAMPLE_TEXT))


class PracticeSchema(Schema):
    in_practice = fields.Boolean(required=True, truthy={True}, falsy={False})


class CopySchema(Schema):
    course = slug("nn-102")
    id = slug("dense-layer", required=False)


class UseSchema(Schema):
    assignment = fields.String(required=True)
    problem = fields.String(required=True)
    version = fields.Integer(required=True, metadata=about("The one that the problem is on."))
    students = fields.Integer(required=True, metadata=about("How many have seen it."))
    older_marks = fields.Integer(
        required=True, metadata=about("Attempts that were last marked by another version.")
    )


class CourseExerciseSchema(ExerciseTextSchema):
    id = slug("dense-layer")
    title = fields.String(required=True)
    version = fields.Integer(required=True)
    saved_at = fields.DateTime(required=True)
    pictures = fields.Dict(
        required=True, metadata=about("The SHA-256 of each, by name.", {"net.png": "9f86d081…"})
    )
    in_practice = fields.Boolean(required=True)
    used_in = fields.List(fields.Nested(UseSchema), required=True)
    warnings = fields.List(
        fields.String(), required=True, metadata=about("After a save, also the check's findings.")
    )


# Practice


@routes.add("GET", "/exercises", query=CatalogueQuerySchema, reply=page_of(ExerciseSchema))
def list_exercises(ctx: ApiContext) -> object:
    """List the exercises, in the order of a course"""
    entries = [
        {
            "id": p.id,
            "title": p.title(),
            "version": p.version,
            "topic": p.topic,
            "presets": p.presets,
        }
        for p in _catalogue(ctx)
    ]
    return ctx.paging.page_of_list(entries)


@routes.add("GET", "/exercises/<exercise>", query=VariantQuerySchema, reply=PosedSchema)
def get_exercise(ctx: ApiContext, exercise: str) -> object:
    """Get an exercise's numbers and steps, for practice"""
    plugin = find_exercise(_catalogue(ctx), exercise)
    posed = pose_practice(ctx.site, plugin, ctx.query["variant"])
    return plugin.describe(posed.problem, ctx.query["language"])


@routes.add(
    "GET",
    "/exercises/<exercise>/questions",
    query=PracticeQuestionsQuerySchema,
    reply=PracticeQuestionsSchema,
)
def get_practice_questions(ctx: ApiContext, exercise: str) -> object:
    """Get an exercise's ready-made written questions with their model answers, for practice"""
    plugin = find_exercise(_catalogue(ctx), exercise)
    found = practice_questions(ctx.site, ctx.caller, plugin, ctx.query["language"])
    return {"items": [own.question for own in found]}


def _catalogue(ctx: ApiContext) -> CourseCatalogue:
    return practice_catalogue(ctx.site, ctx.caller, ctx.query.get("course"))


# A course's own exercises


@routes.add("GET", f"{COURSE}/exercises", query=PagingSchema, reply=page_of(CourseExerciseSchema))
def list_course_exercises(ctx: ApiContext, course: str) -> object:
    """List a course's own exercises"""
    views = viewing.list_exercises(ctx.site, ctx.caller, course)
    return ctx.paging.page_of_list([_as_json(view) for view in views])


@routes.add("GET", OWN, query=VersionQuerySchema, reply=CourseExerciseSchema)
def get_course_exercise(ctx: ApiContext, course: str, exercise: str) -> Response:
    """Get one of a course's own exercises, with its text"""
    version = ctx.query.get("version")
    return _reply(viewing.view_exercise(ctx.site, ctx.caller, course, exercise, version))


@routes.add(
    "PUT",
    OWN,
    body=ExerciseTextSchema,
    reply=CourseExerciseSchema,
    status=201,
    state=lambda view: view.state,
    doc={"responses": {200: {"description": "It existed.", **content(CourseExerciseSchema)}}},
)
def save_course_exercise(ctx: ApiContext, course: str, exercise: str) -> Response:
    """Save an exercise that is written as formulas, or a new version of it

    The same text again makes no version. 422 gives the line at fault, and 409 means that an
    installed exercise has this id. Marks that are already given stay until a regrade.
    """
    text = ctx.body["text"]
    return _saved(
        editing.save_exercise(ctx.site, ctx.caller, course, exercise, text, expected=ctx.expected)
    )


@routes.add("PATCH", OWN, body=PracticeSchema, reply=CourseExerciseSchema)
def change_course_exercise(ctx: ApiContext, course: str, exercise: str) -> Response:
    """Let the course's students practise on an exercise, or no longer"""
    wanted = ctx.body["in_practice"]
    return _reply(editing.set_practice(ctx.site, ctx.caller, course, exercise, wanted))


@routes.add("DELETE", OWN, status=204, state=lambda view: view.state)
def delete_course_exercise(ctx: ApiContext, course: str, exercise: str) -> None:
    """Delete an exercise; 409 while an assignment uses it"""
    editing.delete_exercise(ctx.site, ctx.caller, course, exercise, expected=ctx.expected)


@routes.add("POST", f"{OWN}/copies", body=CopySchema, reply=CourseExerciseSchema, status=201)
def copy_course_exercise(ctx: ApiContext, course: str, exercise: str) -> Response:
    """Copy an exercise, with its pictures, to one of the caller's courses"""
    target, slug = ctx.body["course"], ctx.body.get("id")
    return _saved(copying.copy_exercise(ctx.site, ctx.caller, course, exercise, target, slug))


def _saved(saved: Saved) -> Response:
    warnings = [*saved.unreached, *saved.view.warnings, *saved.findings]
    view = ExerciseView(saved.view.own, saved.view.uses, tuple(warnings))
    return _reply(view, 201 if saved.is_created else 200)


def _reply(view: ExerciseView, status: int = 200) -> Response:
    reply = json_reply(CourseExerciseSchema().dump(_as_json(view)), status)
    reply.set_etag(tag_of(view.state))
    return reply


def _as_json(view: ExerciseView) -> dict[str, object]:
    warnings = [translate(warning) for warning in view.warnings]
    return vars(view.own) | {"id": view.own.slug, "used_in": view.uses, "warnings": warnings}


# Pictures


@routes.add(
    "PUT",
    f"{OWN}/pictures/<picture>",
    reply=CourseExerciseSchema,
    doc={"requestBody": {"required": True, **_PICTURE}},
)
def save_picture(ctx: ApiContext, course: str, exercise: str, picture: str) -> Response:
    """Add or replace a PNG or JPEG picture, as a new version of the exercise"""
    # Rights are checked first, so that only an editor can make us read a large body.
    open_course(ctx.site, ctx.caller, course, Right.EDIT_ASSIGNMENTS)
    request.max_content_length = 2 * MAX_PICTURE_BYTES
    file = uploaded_file()
    return _saved(editing.set_picture(ctx.site, ctx.caller, course, exercise, picture, file))


@routes.add("DELETE", f"{OWN}/pictures/<picture>", reply=CourseExerciseSchema)
def delete_picture(ctx: ApiContext, course: str, exercise: str, picture: str) -> Response:
    """Take a picture out, as a new version of the exercise"""
    return _saved(editing.set_picture(ctx.site, ctx.caller, course, exercise, picture, None))


@routes.add("GET", f"{OWN}/pictures/<picture>", doc=_GIVES_PICTURE)
def get_course_picture(ctx: ApiContext, course: str, exercise: str, picture: str) -> Response:
    """Get a picture of one of a course's own exercises"""
    return picture_reply(viewing.view_picture(ctx.site, ctx.caller, course, exercise, picture))


@routes.add(
    "GET", "/exercises/<exercise>/pictures/<picture>", query=CourseQuerySchema, doc=_GIVES_PICTURE
)
def get_practice_picture(ctx: ApiContext, exercise: str, picture: str) -> Response:
    """Get a picture that an exercise's statement shows"""
    plugin = find_exercise(_catalogue(ctx), exercise)
    return picture_reply(statement_picture(ctx.site, plugin, picture))


@routes.add("GET", f"{PROBLEM}/pictures/<picture>", query=ActingQuerySchema, doc=_GIVES_PICTURE)
def get_problem_picture(ctx: ApiContext, picture: str, **path: str) -> Response:
    """Get a picture that a problem's statement shows"""
    view = show_problem(ctx.site, ctx.caller, ProblemAddress(**path, **ctx.query))
    return picture_reply(statement_picture(ctx.site, view.posed.plugin, picture))
