"""This site's own addresses, and which ones a visitor may be sent on to."""

import re
from urllib.parse import quote, urlsplit

from flask import request, url_for

from grader.web.context import current_site

# Browsers read a backslash as a slash and skip tabs and line breaks, so "/\t/host" would leave.
_LOCAL_PATH = re.compile(r"/(?!/)[^\\\x00-\x20\x7f]*")


def public_address() -> str:
    return current_site().settings.public_url or request.url_root.rstrip("/")


def local_path(target: str | None) -> str:
    """The target if it is on this site, else the home page."""
    return target if target and _LOCAL_PATH.fullmatch(target) else f"{request.script_root}/"


def this_path() -> str:
    query = quote(request.query_string, safe="%&=+,:/")
    return local_path(quote(request.script_root + request.path) + (f"?{query}" if query else ""))


def way_back() -> str:
    """This page, or the one before it if this address only takes forms."""
    if request.url_rule is None or "GET" in (request.url_rule.methods or ()):
        return this_path()
    try:
        before = urlsplit(request.referrer or "")
    except ValueError:
        return local_path(None)
    return local_path(before.path + (f"?{before.query}" if before.query else ""))


def sign_in_path() -> str:
    return url_for("account.login", next=way_back())
