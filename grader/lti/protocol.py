"""The names that LTI gives to claims and scopes, and safe readers for what an LMS sends.

Another party wrote that JSON and those addresses, so a value of the wrong type counts as absent.
"""

import json
import math
import re
from collections.abc import Callable, Mapping
from datetime import datetime
from urllib.parse import urlencode, urlsplit

BEARER_TOKEN = re.compile(r"[!-~]+")

VERSION = "1.3.0"
RESOURCE_LINK_REQUEST = "LtiResourceLinkRequest"
DEEP_LINKING_REQUEST = "LtiDeepLinkingRequest"

_SPEC = "https://purl.imsglobal.org/spec/"
CLAIM = _SPEC + "lti/claim/"
DEEP_LINKING_CLAIM = _SPEC + "lti-dl/claim/"
GRADES_CLAIM = _SPEC + "lti-ags/claim/endpoint"
ROSTER_CLAIM = _SPEC + "lti-nrps/claim/namesroleservice"
TOOL_CONFIGURATION = _SPEC + "lti-tool-configuration"
PLATFORM_CONFIGURATION = _SPEC + "lti-platform-configuration"
CANVAS = "https://canvas.instructure.com/lti/"

SCORE_SCOPE = _SPEC + "lti-ags/scope/score"
LINE_ITEM_SCOPE = _SPEC + "lti-ags/scope/lineitem"
LINE_ITEM_READ_SCOPE = _SPEC + "lti-ags/scope/lineitem.readonly"
ROSTER_SCOPE = _SPEC + "lti-nrps/scope/contextmembership.readonly"
SCOPES = (LINE_ITEM_SCOPE, LINE_ITEM_READ_SCOPE, SCORE_SCOPE, ROSTER_SCOPE)

INSTRUCTOR_ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership#Instructor"
# Custom parameters that we ask for. The LMS fills in each variable that it knows.
VARIABLES = {"timezone": "$Person.address.timezone"}

Clock = Callable[[], datetime]  # with a time zone

Fields = Mapping[str, object]

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_LONGEST_IDENTIFIER = 255  # LTI's own limit

DEFAULT_PORTS = {"http": 80, "https": 443}

# No user name, backslash or space: nothing that two parsers could read in two ways.
_AUTHORITY = re.compile(
    r"(?P<host>[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*\.?|\[[0-9a-f:.]+\])(:\d{1,5})?", re.ASCII
)


def parse_json(data: bytes) -> object:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def fields(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def text(value: object) -> str | None:
    """One line that is safe to log and to store."""
    if type(value) not in (str, int):
        return None
    return _UNPRINTABLE.sub(" ", str(value)).strip() or None


def identifier(value: object) -> str | None:
    """An id exactly as it was sent. Tidying it could make two different ids equal."""
    name = text(value)
    return name if name and name == str(value) and len(name) <= _LONGEST_IDENTIFIER else None


def texts(value: object) -> tuple[str, ...]:
    return tuple(filter(None, map(text, value))) if isinstance(value, list) else ()


def number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        result = float(value)
    except (ValueError, OverflowError):
        return None
    return result if math.isfinite(result) else None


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
