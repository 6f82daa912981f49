"""Open routes for a load balancer or a monitor."""

from flask import Blueprint
from werkzeug.exceptions import ServiceUnavailable

from grader.services.base.site import is_ready
from grader.web.context import current_site

blueprint = Blueprint("health", __name__)


@blueprint.get("/healthz")
def alive() -> dict[str, str]:
    return {"status": "alive"}


@blueprint.get("/readyz")
def ready() -> dict[str, str]:
    if not is_ready(current_site()):
        raise ServiceUnavailable("The database's schema is not this version's.", retry_after=5)
    return {"status": "ready"}
