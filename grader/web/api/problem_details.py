"""Errors in the form of RFC 9457."""

from http import HTTPStatus

from flask import Response
from marshmallow import Schema, fields

from grader.web.api.json_io import json_reply
from grader.web.failures import Failure
from grader.web.languages import translate

PROBLEM_JSON = "application/problem+json"


class ProblemDetailsSchema(Schema):
    type = fields.String(required=True, metadata={"examples": ["about:blank"]})
    title = fields.String(required=True, metadata={"examples": ["Not Found"]})
    status = fields.Integer(required=True, metadata={"examples": [404]})
    detail = fields.String(required=True, metadata={"examples": ["There is no such attempt."]})
    errors = fields.Dict(
        values=fields.String(), metadata={"description": "The cause, by field or step."}
    )


def problem_reply(failure: Failure) -> Response:
    body: dict[str, object] = {
        "type": "about:blank",
        "title": HTTPStatus(failure.status).phrase,
        "status": failure.status,
        "detail": translate(failure.message),
    }
    if failure.errors:
        body["errors"] = {field: translate(cause) for field, cause in failure.errors.items()}
    challenge = {"WWW-Authenticate": "Bearer"} if failure.status == 401 else {}
    return json_reply(body, failure.status, {**challenge, **failure.headers}, PROBLEM_JSON)
