"""Builds the Flask application, with the health checks that a load balancer calls."""

from flask import Blueprint, Flask, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, NotFound, ServiceUnavailable

from grader.services.base.checks import character_fault, refuse
from grader.services.base.site import Site, is_ready
from grader.services.lms.platforms import framing_origins
from grader.web import account, instructor, lti, student
from grader.web.api import register_api
from grader.web.api.routes import problem_reply
from grader.web.context import SITE, WholeRequest, current_site
from grader.web.delivery import register_delivery
from grader.web.failures import failure_of
from grader.web.limits import limit_requests
from grader.web.pages.errors import error_page, prefers_json
from grader.web.pages.setup import register_pages

MAX_BODY_BYTES = 2**20

_health = Blueprint("health", __name__)


def create_app(site: Site) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.request_class = WholeRequest
    app.config.update(SECRET_KEY=site.secret_key, MAX_CONTENT_LENGTH=MAX_BODY_BYTES)
    app.extensions[SITE] = site
    register_delivery(app)
    register_pages(app, framers=framing_origins)
    limit_requests(app)
    app.before_request(_refuse_nul)
    app.register_blueprint(_health)
    register_api(app)
    for area in (account, student, instructor, lti):
        for blueprint in area.blueprints:
            app.register_blueprint(blueprint)
    app.register_error_handler(Exception, _report)
    app.register_error_handler(HTTPException, _report)  # in place of flask-smorest's handler
    return app


def _report(error: Exception) -> ResponseReturnValue:
    for_scripts = request.path.startswith("/api/") or request.blueprint == _health.name
    if for_scripts or prefers_json():
        return problem_reply(failure_of(error))
    return error_page(error)


def _refuse_nul() -> None:
    """No stored name contains a NUL character, and PostgreSQL refuses a query with one."""
    if "\0" in request.path:
        raise NotFound
    if request.query_string:
        refuse({name: character_fault(value) for name, value in request.args.items()})


@_health.get("/healthz")
def alive() -> dict[str, str]:
    return {"status": "alive"}


@_health.get("/readyz")
def ready() -> dict[str, str]:
    if not is_ready(current_site()):
        raise ServiceUnavailable("The database's schema is not this version's.", retry_after=5)
    return {"status": "ready"}
