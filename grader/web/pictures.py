"""Links to a statement's pictures, and the replies that carry them."""

from collections.abc import Mapping

from flask import Response, request, url_for

from grader.plugins import Plugin
from grader.services.pictures import Picture, open_picture, pictures_of, sign_pictures
from grader.web.context import current_site
from grader.web.pages import PageContext, current_caller

_HEADERS = {
    # The browser keeps a copy, but asks each time whether it may still show it.
    "Cache-Control": "private, no-cache",
    "Content-Security-Policy": "default-src 'none'; sandbox",
    "X-Content-Type-Options": "nosniff",
}


def picture_links(plugin: Plugin) -> dict[str, str]:
    """The address of each picture, by name. Only the present visitor can open them."""
    caller = current_caller() if pictures_of(plugin) else None
    return links_for(sign_pictures(current_site(), caller, plugin)) if caller else {}


def links_for(signed_ids: Mapping[str, str]) -> dict[str, str]:
    return {name: url_for("student.picture", signed_id=each) for name, each in signed_ids.items()}


def picture(ctx: PageContext, signed_id: str) -> Response:
    return picture_reply(open_picture(ctx.site, ctx.caller, signed_id))


def picture_reply(found: Picture) -> Response:
    reply = Response(found.content, mimetype=found.media_type, headers=_HEADERS)
    reply.set_etag(found.digest)
    reply.make_conditional(request)
    return reply
