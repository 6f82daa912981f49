"""Tells the browser what a page may load, who may frame it, and not to keep it."""

from collections.abc import Callable, Collection

from flask import Response, request

from grader.services.base.site import DatabaseUnavailable, Site
from grader.web.context import current_site

# The origins, such as https://lms.example.edu, that may show our pages in a frame.
Framers = Callable[[Site], Collection[str]]


def content_policy(framers: Collection[str] = (), form_targets: Collection[str] = ()) -> str:
    sources = {
        "default-src": ["'none'"],
        **{f"{kind}-src": ["'self'"] for kind in ("script", "style", "img", "connect")},
        "base-uri": ["'none'"],
        "form-action": ["'self'", *form_targets],
        "frame-ancestors": sorted(framers) or ["'none'"],
    }
    return "; ".join(" ".join([name, *allowed]) for name, allowed in sources.items())


def protect(reply: Response, framers: Framers) -> Response:
    """A header that the view has set stays."""
    reply.headers.setdefault("X-Content-Type-Options", "nosniff")
    if request.endpoint != "static":
        # The Back button on a shared computer must not show the last person's work.
        reply.headers.setdefault("Cache-Control", "no-store")
    if reply.mimetype == "text/html":
        reply.headers.setdefault("Content-Security-Policy", content_policy(_origins(framers)))
        # The address of an invitation is a secret.
        reply.headers.setdefault("Referrer-Policy", "same-origin")
    return reply


def _origins(framers: Framers) -> Collection[str]:
    try:
        return framers(current_site())
    except DatabaseUnavailable:
        return ()
