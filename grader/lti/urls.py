"""Origins and queries of web addresses."""

import re
from collections.abc import Mapping
from urllib.parse import urlencode, urlsplit

from grader.lti.fields import text

DEFAULT_PORTS = {"http": 80, "https": 443}

# No user name, backslash or space: nothing that two parsers could read in two ways.
_AUTHORITY = re.compile(
    r"(?P<host>[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*\.?|\[[0-9a-f:.]+\])(:\d{1,5})?", re.ASCII
)


def origin_of(url: str) -> str | None:
    """`scheme://host[:port]` as a browser writes it, or None if this is no web address."""
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return None
    authority = _AUTHORITY.fullmatch(parts.netloc.lower())
    if not authority or parts.scheme not in DEFAULT_PORTS or port == 0 or text(url) != url:
        return None
    suffix = "" if port in (None, DEFAULT_PORTS[parts.scheme]) else f":{port}"
    return f"{parts.scheme}://{authority['host']}{suffix}"


def origins_of(*urls: str | None) -> frozenset[str]:
    return frozenset(origin for url in urls if url and (origin := origin_of(url)))


def web_url(value: object) -> str | None:
    url = text(value)
    return url if url and origin_of(url) else None


def with_query(url: str, values: Mapping[str, str]) -> str:
    parts = urlsplit(url)
    return parts._replace(query="&".join(filter(None, [parts.query, urlencode(values)]))).geturl()
