"""This site's own addresses, and what a page may redirect to, load or be framed by."""

import re
from collections.abc import Callable, Collection
from urllib.parse import quote, urlsplit

from flask import Response, request, url_for

from grader.services.base.site import DatabaseUnavailable, Site
from grader.web.context import current_site

# Browsers read a backslash as a slash and skip tabs and line breaks, so "/\t/host" would leave.
_LOCAL_PATH = re.compile(r"/(?!/)[^\\\x00-\x20\x7f]*")

# The origins, such as https://lms.example.edu, that may show our pages in a frame.
Framers = Callable[[Site], Collection[str]]


def public_address() -> str:
    return current_site().settings.public_url or request.url_root.rstrip("/")


def local_path(target: str | None) -> str:
    """The target if it is on this site, else the home page."""
    return target if target and _LOCAL_PATH.fullmatch(target) else f"{request.script_root}/"


def this_path() -> str:
    query = quote(request.query_string, safe="%&=+,:/")
    return local_path(quote(request.script_root + request.path) + (f"?{query}" if query else ""))


def way_back() -> str:
    """The page to return to: this one, or the one before it if this address only takes forms."""
    if request.url_rule is None or "GET" in (request.url_rule.methods or ()):
        return this_path()
    try:
        before = urlsplit(request.referrer or "")
    except ValueError:
        return local_path(None)
    return local_path(before.path + (f"?{before.query}" if before.query else ""))


def sign_in_path() -> str:
    return url_for("account.login", next=way_back())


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
    """Add the security headers to a reply, except for those that the view has set itself."""
    reply.headers.setdefault("X-Content-Type-Options", "nosniff")
    # The Back button on a shared computer must not show the last person's work.
    reply.headers.setdefault("Cache-Control", "no-store")
    if reply.mimetype == "text/html":
        # A browser follows a redirect without showing it, so nobody needs to frame one.
        origins = () if reply.location else _origins(framers)
        reply.headers.setdefault("Content-Security-Policy", content_policy(origins))
        # The address of an invitation is a secret.
        reply.headers.setdefault("Referrer-Policy", "same-origin")
    return reply


def _origins(framers: Framers) -> Collection[str]:
    try:
        return framers(current_site())
    except DatabaseUnavailable:
        return ()
