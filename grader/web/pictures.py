"""Links to a statement's pictures, and the replies that carry them."""

from collections.abc import Mapping

from flask import Response, request, url_for

from grader.plugins import Plugin
from grader.services.pictures import Picture, open_picture, picture_tickets, pictures_of
from grader.web.context import current_site
from grader.web.pages import Visit, current_caller

_HEADERS = {
    # The browser keeps a copy, but asks each time whether it may still show it.
    "Cache-Control": "private, no-cache",
    "Content-Security-Policy": "default-src 'none'; sandbox",
    "X-Content-Type-Options": "nosniff",
}


def picture_links(plugin: Plugin) -> dict[str, str]:
    """By name. They open for the present visitor alone."""
    caller = current_caller() if pictures_of(plugin) else None
    return links_for(picture_tickets(current_site(), caller, plugin)) if caller else {}


def links_for(tickets: Mapping[str, str]) -> dict[str, str]:
    return {name: url_for("student.picture", ticket=each) for name, each in tickets.items()}


def picture(visit: Visit, ticket: str) -> Response:
    return picture_reply(open_picture(visit.site, visit.caller, ticket))


def picture_reply(found: Picture) -> Response:
    reply = Response(found.content, mimetype=found.media_type, headers=_HEADERS)
    reply.set_etag(found.digest)
    reply.make_conditional(request)
    return reply
