"""Reads and writes JSON bodies."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from flask import Response, request
from marshmallow import Schema, ValidationError

from grader.errors import InputError, Message
from grader.services.base.checks import MAX_DEPTH
from grader.web.failures import Unparsable

JSON = "application/json"
BODY = "body"
# Past this, Python refuses to read an integer, and no float could hold it either.
_MAX_DIGITS = 4000
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def _integer(digits: str) -> int | float:
    return int(digits) if len(digits) <= _MAX_DIGITS else float(digits)


# NaN and Infinity are let through here, so that the check which refuses them can name the field.
_decode = json.JSONDecoder(parse_int=_integer).decode
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def json_body() -> object:
    """Whatever the Content-Type says, since `curl -d` says that it is a form. No body is {}."""
    body = request.get_data()
    try:
        return _decode(body.decode(json.detect_encoding(body))) if body else {}
    except json.JSONDecodeError as error:
        cause = Message(
            "This is not JSON: {cause} at line {line}, column {column}.",
            cause=error.msg,
            line=error.lineno,
            column=error.colno,
        )
    except UnicodeDecodeError:
        cause = Message("This is not UTF-8 text.")
    except RecursionError:
        cause = Message("This is nested more than {depth} deep.", depth=MAX_DEPTH)
    raise Unparsable({BODY: cause})


def load(schema: Schema, data: Any) -> Any:
    try:
        return schema.load(data)
    except ValidationError as error:
        raise InputError(dict(_flatten(error.messages, ()))) from None


def json_reply(
    data: object, status: int = 200, headers: Mapping[str, str] | None = None, kind: str = JSON
) -> Response:
    # An error may quote half of a surrogate pair. Escaped, it is still JSON.
    body = (_encode(data) + "\n").encode(errors="backslashreplace")
    return Response(body, status, {**_HEADERS, **(headers or {})}, content_type=kind)


def _flatten(messages: object, path: tuple[str, ...]) -> Iterator[tuple[str, Message]]:
    if isinstance(messages, dict):
        for name, inner in messages.items():
            yield from _flatten(inner, path if name == "_schema" else (*path, str(name)))
    else:
        causes = messages if isinstance(messages, list) else [messages]
        yield ".".join(path) or BODY, Message("{cause}", cause=" ".join(map(str, causes)))
