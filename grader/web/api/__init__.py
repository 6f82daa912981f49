"""The REST API, and the OpenAPI document that is made from its schemas."""

from copy import deepcopy
from importlib.metadata import version

from flask import Flask, Response
from flask_smorest import Api

from grader.web.api import (
    assignments,
    attempts,
    courses,
    exercises,
    exports,
    grades,
    insight,
    people,
    regrades,
    roster,
    sign_in_links,
    tokens,
)
from grader.web.api.examples import add_examples
from grader.web.api.json_io import json_reply
from grader.web.api.routes import PREFIX

MODULES = (
    exercises,
    attempts,
    courses,
    roster,
    assignments,
    grades,
    regrades,
    insight,
    exports,
    people,
    tokens,
    sign_in_links,
)

_ABOUT = (
    "Marks neural networks worked by hand, step by step. Errors are RFC 9457 problem details. "
    "To read on in a list, send its `next` as `cursor`. Times in replies are UTC."
)


class _Api(Api):  # type: ignore[misc]
    DEFAULT_ERROR_RESPONSE_NAME = None

    def _register_error_handlers(self) -> None:
        """The application has one handler for all errors."""

    def _openapi_json(self) -> Response:
        document = deepcopy(self.spec.to_dict())
        add_examples(document)
        return json_reply(document)


def register_api(app: Flask) -> None:
    app.config.update(
        API_TITLE="stepwise-grader",
        API_VERSION=version("stepwise-grader"),
        OPENAPI_VERSION="3.1.0",
        OPENAPI_URL_PREFIX=PREFIX,
    )
    api = _Api(app, spec_kwargs={"info": {"description": _ABOUT}, "security": [{"token": []}]})
    api.spec.components.security_scheme("token", {"type": "http", "scheme": "bearer"})
    for module in MODULES:
        api.register_blueprint(module.routes.blueprint)
