"""Routes for the catalogue of exercises, and for a course's own."""

from flask import Response, request

from grader.services.authoring import copying, editing, viewing
from grader.services.authoring.editing import Saved
from grader.services.authoring.viewing import ExerciseView
from grader.services.base.rights import Right
from grader.services.base.versions import tag_of
from grader.services.coursework.worksheets import ProblemAddress, show_problem
from grader.services.exercises import (
    CourseCatalogue,
    find_exercise,
    pose_practice,
    practice_catalogue,
)
from grader.services.people.courses import open_course
from grader.services.pictures import MAX_PICTURE_BYTES, statement_picture
from grader.web.api.assignments import PROBLEM
from grader.web.api.courses import COURSE
from grader.web.api.json_io import json_reply
from grader.web.api.roster import uploaded_file
from grader.web.api.routes import Call, Routes, content
from grader.web.api.schemas.assignments import ActingQuerySchema
from grader.web.api.schemas.basics import PagingSchema, page_of
from grader.web.api.schemas.exercises import (
    CatalogueQuerySchema,
    CopySchema,
    CourseExerciseSchema,
    CourseQuerySchema,
    ExerciseSchema,
    ExerciseTextSchema,
    PosedSchema,
    PracticeSchema,
    VariantQuerySchema,
    VersionQuerySchema,
)
from grader.web.languages import translate
from grader.web.pictures import picture_reply

routes = Routes("exercises", "The installed exercises, and those that a course wrote.")

OWN = f"{COURSE}/exercises/<exercise>"
_IMAGE = {"type": "string", "format": "binary", "examples": ["(the file's bytes)"]}
_PICTURE = {"content": {kind: {"schema": _IMAGE} for kind in ("image/png", "image/jpeg")}}
_GIVES_PICTURE = {"responses": {200: {"description": "OK", **_PICTURE}}}


# Practice


@routes.add("GET", "/exercises", query=CatalogueQuerySchema, reply=page_of(ExerciseSchema))
def list_exercises(call: Call) -> object:
    """List the exercises, in the order of a course"""
    entries = [
        {
            "id": p.id,
            "title": p.title(),
            "version": p.version,
            "topic": p.topic,
            "presets": p.presets,
        }
        for p in _catalogue(call)
    ]
    return call.paging.page_of_list(entries)


@routes.add("GET", "/exercises/<exercise>", query=VariantQuerySchema, reply=PosedSchema)
def get_exercise(call: Call, exercise: str) -> object:
    """Get an exercise's numbers and steps, for practice"""
    plugin = find_exercise(_catalogue(call), exercise)
    posed = pose_practice(call.site, plugin, call.query["variant"])
    return plugin.describe(posed.problem, call.query["language"])


def _catalogue(call: Call) -> CourseCatalogue:
    return practice_catalogue(call.site, call.caller, call.query.get("course"))


# A course's own exercises


@routes.add("GET", f"{COURSE}/exercises", query=PagingSchema, reply=page_of(CourseExerciseSchema))
def list_course_exercises(call: Call, course: str) -> object:
    """List a course's own exercises"""
    views = viewing.list_exercises(call.site, call.caller, course)
    return call.paging.page_of_list([_as_json(view) for view in views])


@routes.add("GET", OWN, query=VersionQuerySchema, reply=CourseExerciseSchema)
def get_course_exercise(call: Call, course: str, exercise: str) -> Response:
    """Get one of a course's own exercises, with its text"""
    version = call.query.get("version")
    return _reply(viewing.view_exercise(call.site, call.caller, course, exercise, version))


@routes.add(
    "PUT",
    OWN,
    body=ExerciseTextSchema,
    reply=CourseExerciseSchema,
    status=201,
    state=lambda view: view.state,
    doc={"responses": {200: {"description": "It existed.", **content(CourseExerciseSchema)}}},
)
def save_course_exercise(call: Call, course: str, exercise: str) -> Response:
    """Save an exercise that is written as formulas, or a new version of it

    The same text again makes no version. 422 gives the line at fault, and 409 means that an
    installed exercise has this id. Marks that are already given stay until a regrade.
    """
    text = call.body["text"]
    return _saved(
        editing.save_exercise(
            call.site, call.caller, course, exercise, text, expected=call.expected
        )
    )


@routes.add("PATCH", OWN, body=PracticeSchema, reply=CourseExerciseSchema)
def change_course_exercise(call: Call, course: str, exercise: str) -> Response:
    """Let the course's students practise on an exercise, or no longer"""
    wanted = call.body["in_practice"]
    return _reply(editing.set_practice(call.site, call.caller, course, exercise, wanted))


@routes.add("DELETE", OWN, status=204, state=lambda view: view.state)
def delete_course_exercise(call: Call, course: str, exercise: str) -> None:
    """Delete an exercise; 409 while an assignment uses it"""
    editing.delete_exercise(call.site, call.caller, course, exercise, expected=call.expected)


@routes.add("POST", f"{OWN}/copies", body=CopySchema, reply=CourseExerciseSchema, status=201)
def copy_course_exercise(call: Call, course: str, exercise: str) -> Response:
    """Copy an exercise, with its pictures, to one of the caller's courses"""
    target, slug = call.body["course"], call.body.get("id")
    return _saved(copying.copy_exercise(call.site, call.caller, course, exercise, target, slug))


def _saved(saved: Saved) -> Response:
    warnings = [*saved.staying, *saved.view.warnings, *saved.findings]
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
def save_picture(call: Call, course: str, exercise: str, picture: str) -> Response:
    """Add or replace a PNG or JPEG picture, as a new version of the exercise"""
    # Only someone who may edit gets to send a large body.
    open_course(call.site, call.caller, course, Right.EDIT_ASSIGNMENTS)
    request.max_content_length = 2 * MAX_PICTURE_BYTES
    file = uploaded_file()
    return _saved(editing.set_picture(call.site, call.caller, course, exercise, picture, file))


@routes.add("DELETE", f"{OWN}/pictures/<picture>", reply=CourseExerciseSchema)
def delete_picture(call: Call, course: str, exercise: str, picture: str) -> Response:
    """Take a picture out, as a new version of the exercise"""
    return _saved(editing.set_picture(call.site, call.caller, course, exercise, picture, None))


@routes.add("GET", f"{OWN}/pictures/<picture>", doc=_GIVES_PICTURE)
def get_course_picture(call: Call, course: str, exercise: str, picture: str) -> Response:
    """Get a picture of one of a course's own exercises"""
    return picture_reply(viewing.view_picture(call.site, call.caller, course, exercise, picture))


@routes.add(
    "GET", "/exercises/<exercise>/pictures/<picture>", query=CourseQuerySchema, doc=_GIVES_PICTURE
)
def get_practice_picture(call: Call, exercise: str, picture: str) -> Response:
    """Get a picture that an exercise's statement shows"""
    plugin = find_exercise(_catalogue(call), exercise)
    return picture_reply(statement_picture(call.site, plugin, picture))


@routes.add("GET", f"{PROBLEM}/pictures/<picture>", query=ActingQuerySchema, doc=_GIVES_PICTURE)
def get_problem_picture(call: Call, picture: str, **path: str) -> Response:
    """Get a picture that a problem's statement shows"""
    view = show_problem(call.site, call.caller, ProblemAddress(**path, **call.query))
    return picture_reply(statement_picture(call.site, view.posed.plugin, picture))
