"""Declares a REST route, which then gets its sign-in, JSON, errors and documentation from here."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import wraps
from http import HTTPStatus
from typing import Any

from flask import Response, g, request
from flask_smorest import Blueprint
from marshmallow import EXCLUDE, RAISE, Schema, ValidationError, fields

from grader.errors import InputError, Message
from grader.services.base.checks import MAX_DEPTH
from grader.services.base.paging import Paging
from grader.services.base.refusals import NotSignedIn
from grader.services.base.rights import Caller
from grader.services.base.site import Site
from grader.services.base.versions import Expected, State, tag_of
from grader.services.people.tokens import authenticate
from grader.web.context import current_site
from grader.web.failures import Failure, Unparsable
from grader.web.languages import translate

COURSE = "/courses/<course>"

ASSIGNMENTS = f"{COURSE}/assignments"
ASSIGNMENT = f"{ASSIGNMENTS}/<assignment>"
PROBLEM = f"{ASSIGNMENT}/problems/<problem>"

JSON = "application/json"
BODY = "body"
# Past this, Python refuses to read an integer, and no float could hold it either.
_MAX_DIGITS = 4000
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}

PROBLEM_JSON = "application/problem+json"

PREFIX = "/api/v1"
View = Callable[..., object]
_IF_MATCH = {
    "in": "header",
    "name": "If-Match",
    "description": "The ETag of an earlier reply. If the thing has changed since, 412.",
    "schema": {"type": "string"},
}


def _integer(digits: str) -> int | float:
    return int(digits) if len(digits) <= _MAX_DIGITS else float(digits)


# NaN and Infinity are let through here, so that the check which refuses them can name the field.
_decode = json.JSONDecoder(parse_int=_integer).decode
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def json_body() -> object:
    """Parse the body as JSON. An empty body gives {}.

    The Content-Type is ignored, because `curl -d` calls everything a form.
    """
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


class ProblemDetailsSchema(Schema):
    type = fields.String(required=True, metadata={"examples": ["about:blank"]})
    title = fields.String(required=True, metadata={"examples": ["Not Found"]})
    status = fields.Integer(required=True, metadata={"examples": [404]})
    detail = fields.String(required=True, metadata={"examples": ["There is no such attempt."]})
    errors = fields.Dict(
        values=fields.String(), metadata={"description": "The cause, by field or step."}
    )


def problem_reply(failure: Failure) -> Response:
    body: dict[str, object] = {
        "type": "about:blank",
        "title": HTTPStatus(failure.status).phrase,
        "status": failure.status,
        "detail": translate(failure.message),
    }
    if failure.errors:
        body["errors"] = {field: translate(cause) for field, cause in failure.errors.items()}
    challenge = {"WWW-Authenticate": "Bearer"} if failure.status == 401 else {}
    return json_reply(body, failure.status, {**challenge, **failure.headers}, PROBLEM_JSON)


@dataclass(frozen=True)
class ApiContext:
    """The first argument of every REST view. `body` and `query` were loaded by its schemas."""

    site: Site
    caller: Caller
    body: Any
    query: dict[str, Any]

    @property
    def paging(self) -> Paging:
        return Paging(self.query.get("cursor"), self.query["limit"])

    @property
    def expected(self) -> Expected:
        """The versions that `If-Match` allows. Weak tags count, since proxies weaken ours."""
        if "If-Match" not in request.headers or request.if_match.star_tag:
            return None
        # Werkzeug reads an empty tag as None.
        return {tag for tag in request.if_match.as_set(include_weak=True) if tag}


class Routes:
    """The routes of one subject. Every one of them needs a token."""

    def __init__(self, name: str, description: str) -> None:
        self.blueprint = Blueprint(name, __name__, url_prefix=PREFIX, description=description)

    def add(
        self,
        method: str,
        rule: str,
        *,
        body: type[Schema] | None = None,
        query: type[Schema] | None = None,
        reply: type[Schema] | None = None,
        status: int = 200,
        state: Callable[[Any], State | None] | None = None,
        doc: Mapping[str, object] | None = None,
    ) -> Callable[[View], View]:
        """Declare a route. The `reply` schema dumps the view's result, unless that is a Response.

        The view's docstring is its summary in the OpenAPI document, and `doc` is merged in there.
        `state` takes the view's result and gives the state for its `ETag`. Such a view should pass
        `ctx.expected` to the service.
        """
        body_schema = body() if body else None
        # A change refuses unknown parameters, so that a misspelt `dry_run` cannot go ahead.
        query_schema = (query or Schema)(unknown=EXCLUDE if method == "GET" else RAISE)
        defaults = load(query_schema, {})
        reply_schema = reply() if reply else None

        def register(view: View) -> View:
            @wraps(view)
            def serve(**path: object) -> Response:
                site = current_site()
                caller = token_holder()
                asked = (
                    load(query_schema, request.args.to_dict())
                    if request.query_string
                    else {**defaults}
                )
                sent = load(body_schema, json_body()) if body_schema else None
                answer = view(ApiContext(site, caller, sent, asked), **path)
                if isinstance(answer, Response):
                    return answer
                if reply_schema is None:
                    return Response(status=status)
                response = json_reply(reply_schema.dump(answer), status)
                if state and (current := state(answer)):
                    response.set_etag(tag_of(current))
                return response

            takes_tag = state and method not in ("GET", "POST")
            more = {**({"parameters": [_IF_MATCH]} if takes_tag else {}), **(doc or {})}
            operation = _operation(view.__name__, body, query, reply, status, more)
            self.blueprint.add_url_rule(
                rule, view_func=Blueprint.doc(**operation)(serve), methods=[method]
            )
            return view

        return register


def content(schema: object, kind: str = JSON) -> dict[str, object]:
    return {"content": {kind: {"schema": schema}}}


def token_holder() -> Caller:
    """Whose token the request has. It is looked up once. Raises NotSignedIn."""
    if "token_holder" not in g:
        g.token_holder = _authenticate(current_site())
    caller: Caller = g.token_holder
    return caller


def _authenticate(site: Site) -> Caller:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise NotSignedIn(Message("Send an API token in the header Authorization: Bearer TOKEN."))
    return authenticate(site, secret.strip())


def _operation(
    name: str,
    body: type[Schema] | None,
    query: type[Schema] | None,
    reply: type[Schema] | None,
    status: int,
    more: Mapping[str, Any],
) -> dict[str, object]:
    done = HTTPStatus(status)
    problem = content(ProblemDetailsSchema, PROBLEM_JSON)
    return {
        "operationId": name,
        **({"requestBody": {"required": True, **content(body)}} if body else {}),
        **more,
        "parameters": [
            *([{"in": "query", "schema": query}] if query else []),
            *more.get("parameters", ()),
        ],
        "responses": {
            done.value: {"description": done.phrase, **(content(reply) if reply else {})},
            "4XX": {"description": "Refused. Nothing was changed.", **problem},
            "503": {"description": "The database or the exercise is not available.", **problem},
            **more.get("responses", {}),
        },
    }
