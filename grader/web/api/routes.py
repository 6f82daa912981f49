"""Declares a route once, and gets from that its sign-in, parsing, reply and documentation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from http import HTTPStatus
from typing import Any

from flask import Response, request
from flask_smorest import Blueprint
from marshmallow import EXCLUDE, RAISE, Schema

from grader.errors import Message
from grader.services.base.paging import Paging
from grader.services.base.refusals import NotSignedIn
from grader.services.base.rights import Caller
from grader.services.base.site import Site
from grader.services.base.versions import Expected, State, tag_of
from grader.services.people.tokens import authenticate
from grader.web.api.json_io import JSON, json_body, json_reply, load
from grader.web.api.problem_details import PROBLEM_JSON, ProblemDetailsSchema
from grader.web.context import current_site

PREFIX = "/api/v1"
View = Callable[..., object]
_IF_MATCH = {
    "in": "header",
    "name": "If-Match",
    "description": "The ETag of an earlier reply. If the thing has changed since, 412.",
    "schema": {"type": "string"},
}


@dataclass(frozen=True)
class Call:
    """A view's first argument. `body` and `query` are what the route's schemas loaded."""

    site: Site
    caller: Caller
    body: Any
    query: dict[str, Any]

    @property
    def paging(self) -> Paging:
        return Paging(self.query.get("cursor"), self.query["limit"])

    @property
    def expected(self) -> Expected:
        """What `If-Match` allows. A proxy that compresses a reply marks its tag as weak."""
        if "If-Match" not in request.headers or request.if_match.star_tag:
            return None
        return request.if_match.as_set(include_weak=True)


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
        """The view returns what `reply` dumps, or a Response, which `reply` then only documents.

        Its docstring is the operation's summary, and `doc` is merged into the operation.
        `state` gets the answer's state, for an `ETag`. The view passes on `call.expected`.
        """
        body_schema = body() if body else None
        # A change must not go ahead on a misspelt `dry_run`, or on a route that has none.
        query_schema = (query or Schema)(unknown=EXCLUDE if method == "GET" else RAISE)
        defaults = load(query_schema, {})
        reply_schema = reply() if reply else None

        def register(view: View) -> View:
            @wraps(view)
            def serve(**path: object) -> Response:
                site = current_site()
                caller = _caller(site)
                asked = (
                    load(query_schema, request.args.to_dict())
                    if request.query_string
                    else {**defaults}
                )
                sent = load(body_schema, json_body()) if body_schema else None
                answer = view(Call(site, caller, sent, asked), **path)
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


def _caller(site: Site) -> Caller:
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
