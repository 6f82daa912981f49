"""The REST API and its OpenAPI document. Each other module holds one subject's schemas and routes.

A schema checks types, and the services check values. `routes` and `fields` hold what they share.
"""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import cache
from importlib.metadata import version
from typing import Any

from flask import Flask, Response
from flask_smorest import Api

from grader.web.api import (
    assignments,
    attempts,
    copies,
    courses,
    discussions,
    exercises,
    exports,
    grades,
    help,
    insight,
    lms,
    papers,
    people,
    quizzes,
    regrades,
    roster,
    tokens,
    written,
)
from grader.web.api.routes import PREFIX, json_reply

_ROUTES = (
    exercises.routes,
    attempts.routes,
    discussions.routes,
    help.routes,
    courses.routes,
    roster.routes,
    assignments.routes,
    copies.routes,
    quizzes.routes,
    grades.routes,
    written.routes,
    papers.routes,
    regrades.routes,
    insight.routes,
    exports.routes,
    people.routes,
    tokens.routes,
    tokens.link_routes,
    lms.routes,
)

_ABOUT = (
    "Marks neural networks worked by hand, step by step. Errors are RFC 9457 problem details. "
    "To read on in a list, send its `next` as `cursor`. Times in replies are UTC."
)

Node = Mapping[str, Any]

_IN_PATH = {
    "course": ("The course's slug.", "nn-101"),
    "assignment": ("The assignment's slug.", "week-1"),
    "problem": ("The problem's slug.", "forward"),
    "exercise": ("The exercise's id.", "an-exercise-id"),
    "picture": ("A picture's name, as the statement gives it.", "net.png"),
    "link_id": ("The id of a link in the LMS.", 1),
    "registration": ("An id that `grader lti list` prints.", 1),
    "mistake": ("A mistake's id.", "dropped-bias"),
    "code": ("The code that is printed on a paper.", "KX4-7MD"),
    "step": ("A step's name.", "h"),
    "username": ("As the roster gives it.", "ada"),
    "attempt_id": ("An attempt's `id`.", 7),
    "answer_id": ("The `id` of an answer in words.", 5),
    "comment_id": ("A comment's `id`.", 4),
    "look_id": ("The `id` of a request for a second look.", 5),
    "job_id": ("A job's `id`.", 3),
    "token_id": ("A token's `id`.", 2),
}
_BY_NAME = {name: example for name, (_, example) in _IN_PATH.items()} | {
    "slug": "week-1",
    "title": "The forward pass",
    "actor": "prof",
}
_BY_TYPE = {"string": "text", "integer": 1, "number": 1.0, "boolean": False}
_MOMENT = "2030-01-31T15:59:00+00:00"


class _Api(Api):  # type: ignore[misc]
    DEFAULT_ERROR_RESPONSE_NAME = None


def register_api(app: Flask) -> None:
    app.config.update(
        API_TITLE="stepwise-grader",
        API_VERSION=version("stepwise-grader"),
        OPENAPI_VERSION="3.1.0",
    )
    api = _Api(app, spec_kwargs={"info": {"description": _ABOUT}, "security": [{"token": []}]})
    api.spec.components.security_scheme("token", {"type": "http", "scheme": "bearer"})
    for routes in _ROUTES:
        api.register_blueprint(routes.blueprint)

    @cache
    def described() -> Node:
        document: Node = deepcopy(api.spec.to_dict())
        _add_examples(document)
        return document

    @app.get(f"{PREFIX}/openapi.json")
    def openapi() -> Response:
        return json_reply(described())


def _add_examples(document: Node) -> None:
    schemas = document["components"]["schemas"]
    for path in document["paths"].values():
        for parameter in path.get("parameters", ()):
            parameter["description"], parameter["example"] = _IN_PATH[parameter["name"]]
        for content in _json_bodies(path):
            content["example"] = _example(content["schema"], schemas)


def _json_bodies(path: Node) -> Iterator[dict[str, Any]]:
    for operation in (path[method] for method in path if method != "parameters"):
        for body in (operation.get("requestBody", {}), *operation["responses"].values()):
            contents = body.get("content", {})
            yield from (contents[kind] for kind in contents if kind.endswith("json"))


def _example(schema: Node, schemas: Node, name: str = "") -> object:
    if given := schema.get("examples") or schema.get("enum"):
        return given[0]
    if inner := schema.get("anyOf") or schema.get("allOf"):
        return _example(inner[0], schemas, name)
    if "$ref" in schema:
        return _example(schemas[schema["$ref"].rpartition("/")[2]], schemas)
    kinds = schema.get("type", "null")
    if "null" in kinds:
        return None
    if kinds == "array":
        return [_example(schema["items"], schemas)]
    if kinds == "object":
        fields = schema.get("properties", {}).items()
        shown = (
            (key, field)
            for key, field in fields
            if key in schema.get("required", ()) or "examples" in field
        )
        return {key: _example(field, schemas, key) for key, field in shown}
    if schema.get("format") == "date-time":
        return _MOMENT
    named = _BY_NAME.get(name)
    return named if type(named) is type(_BY_TYPE[kinds]) else _BY_TYPE[kinds]
