"""What a view needs to know about the request that it serves."""

from flask import current_app, request
from werkzeug.exceptions import RequestEntityTooLarge

from grader.services.site import Site

SITE = "grader.site"


def current_site() -> Site:
    site: Site = current_app.extensions[SITE]
    return site


def whole_body() -> bytes:
    """A body sent in chunks states no length, and Werkzeug would cut it off without a word."""
    body = request.get_data()
    if request.content_length is None and len(body) == request.max_content_length:
        raise RequestEntityTooLarge
    return body
