"""Ties a login to the browser that began it, in a window or inside another site's frame."""

from flask import request
from werkzeug.wrappers import Response

from grader.lti.protocol import origin_of
from grader.services.lms.launches import LOGINS
from grader.services.people.tokens import digest_of
from grader.web.pages import public_address
from grader.web.pages.cookies import cookie_name, is_https

_PROBE = "probe"


def is_framed() -> bool:
    return request.headers.get("Sec-Fetch-Dest") in ("iframe", "frame")


def is_from_our_page() -> bool:
    return request.origin is not None and request.origin == origin_of(public_address())


def hold(reply: Response, state: str = _PROBE) -> Response:
    """Each login has a cookie of its own, since one page of an LMS may frame several launches."""
    name, age = _name(state), LOGINS.lifetime
    reply.set_cookie(
        name, state, age, secure=True, httponly=True, samesite="None", partitioned=True
    )
    if not is_https():
        # Over plain HTTP a browser takes no Secure cookie, unless from its own machine.
        reply.set_cookie(f"{name}-plain", state, age, httponly=True)
    return reply


def held(state: str = _PROBE) -> str | None:
    plain = None if is_https() else request.cookies.get(f"{_name(state)}-plain")
    return request.cookies.get(_name(state), plain)


def keeps_partitioned(state: str) -> bool:
    """False in a frame whose launch came through on the plain cookie alone."""
    return _name(state) in request.cookies


def release(reply: Response, state: str) -> Response:
    reply.delete_cookie(_name(state), secure=True, samesite="None", partitioned=True)
    if not is_https():
        reply.delete_cookie(f"{_name(state)}-plain")
    return reply


def _name(state: str) -> str:
    return cookie_name(f"lti-{digest_of(state)[:16]}")
