"""Builds the Flask application."""

from flask import Flask, request
from werkzeug.exceptions import NotFound

from grader.services.checks import character_fault, refuse
from grader.services.site import Site
from grader.web import health
from grader.web.api import register_api
from grader.web.api.problem_details import problem_reply
from grader.web.context import SITE
from grader.web.failures import failure_of

MAX_BODY_BYTES = 2**20


def create_app(site: Site) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(SECRET_KEY=site.secret_key, MAX_CONTENT_LENGTH=MAX_BODY_BYTES)
    app.extensions[SITE] = site
    app.before_request(_refuse_nul)
    app.register_blueprint(health.blueprint)
    register_api(app)
    app.register_error_handler(Exception, lambda error: problem_reply(failure_of(error)))
    return app


def _refuse_nul() -> None:
    """No name holds one, and PostgreSQL would refuse even to look."""
    if "\0" in request.path:
        raise NotFound
    if request.query_string:
        refuse({name: character_fault(value) for name, value in request.args.items()})
