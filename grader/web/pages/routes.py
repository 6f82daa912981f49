"""Declares a page, which then gets its sign-in, CSRF check and double-click guard from here.

A form is carried out once: a double click or a reload gets the reply to the first request.
"""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from typing import Any, Self

from flask import Blueprint, Response, g, make_response, request, session
from flask.json.tag import TaggedJSONSerializer
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import validate_csrf
from werkzeug.exceptions import RequestEntityTooLarge
from wtforms import ValidationError

from grader.errors import Message
from grader.services.base.refusals import Forbidden, NotSignedIn, Refusal
from grader.services.base.rights import Caller
from grader.services.base.sent_forms import SentForm
from grader.services.base.site import DatabaseUnavailable, Site
from grader.services.people.courses import list_courses
from grader.web.context import current_site
from grader.web.pages.cookies import PERSON, SIGN_IN, current_caller

View = Callable[..., ResponseReturnValue]

_SERIALIZER = TaggedJSONSerializer()
_PUBLIC: set[object] = set()


@dataclass(frozen=True)
class PageContext:
    """The first argument of every view that needs a signed-in visitor."""

    site: Site
    caller: Caller


class StaleForm(Forbidden):
    """The form's CSRF token is not this browser's."""


class Pages:
    """A group of pages under one blueprint. `methods` is a string such as "GET POST"."""

    def __init__(self, name: str, url_prefix: str | None = None) -> None:
        self.blueprint = Blueprint(name, __name__, url_prefix=url_prefix)

    def add(
        self, methods: str, rule: str, *, max_bytes: int | None = None, once: bool = True
    ) -> Callable[[View], View]:
        """Declare a page that needs a sign-in. `max_bytes` allows a larger body, for uploads.

        Pass `once=False` only if the view handles a double click itself.
        """

        def register(view: View) -> View:
            @wraps(view)
            def serve(**path: object) -> ResponseReturnValue:
                caller = current_caller()
                if caller is None:
                    return _refuse(NotSignedIn(Message("Sign in to go on.")))
                request.max_content_length = request.max_form_memory_size = max_bytes
                return _guarded(lambda: view(PageContext(current_site(), caller), **path), once)

            self.blueprint.add_url_rule(rule, view_func=serve, methods=methods.split())
            return view

        return register

    def add_public(self, methods: str, rule: str, *, csrf: bool = True) -> Callable[[View], View]:
        """Declare a page for anyone. Pass `csrf=False` only if other sites must post to it."""

        def register(view: View) -> View:
            @wraps(view)
            def serve(**path: object) -> ResponseReturnValue:
                return _guarded(lambda: view(**path)) if csrf else view(**path)

            _PUBLIC.add(serve)
            self.blueprint.add_url_rule(rule, view_func=serve, methods=methods.split())
            return view

        return register


def is_public(view: object) -> bool:
    return view in _PUBLIC


def _guarded(view: Callable[[], ResponseReturnValue], once: bool = True) -> ResponseReturnValue:
    if request.method in ("GET", "HEAD"):
        return view()
    if _has_csrf_token():
        return _serve_once(view) if once else view()
    cause = Message("This form is out of date, or cookies are blocked. Reload it and try again.")
    return _refuse(StaleForm(cause))


def _refuse(refusal: Refusal) -> ResponseReturnValue:
    if reply := _reply_after_new_sign_in():
        return reply
    raise refusal


def _has_csrf_token() -> bool:
    try:
        validate_csrf(request.form.get("csrf_token") or request.headers.get("X-CSRFToken"))
    except ValidationError:
        return False
    return True


@dataclass(frozen=True)
class _Reply:
    """A response, with the session as it was before the form and after it."""

    status: int
    headers: list[tuple[str, str]]
    body: bytes
    before: dict[str, Any]
    after: dict[str, Any]
    framed: bool | None
    roles: list[str]

    @classmethod
    def of(cls, response: Response, before: dict[str, Any]) -> Self:
        body = response.get_data()
        # A redirect shows nothing, and the page that it leads to checks rights for itself.
        roles = [] if response.location else _roles()
        headers = list(response.headers)
        return cls(response.status_code, headers, body, before, {**session}, g.get("framed"), roles)

    @classmethod
    def kept_for(cls, form: SentForm) -> Self | None:
        kept = form.reply()
        return None if kept is None else cls(**_SERIALIZER.loads(kept.decode()))

    def response(self) -> Response:
        return Response(self.body, self.status, self.headers)

    def repeat(self) -> Response:
        """Give this reply again, and redo its changes to the session.

        On a double click the browser discards the first reply, with its message and its cookie.
        """
        for name in self.before.keys() - self.after.keys():
            session.pop(name, None)
        session.update({n: value for n, value in self.after.items() if value != self.before.get(n)})
        if self.framed is not None:
            g.framed = self.framed
        return self.response()


def _serve_once(view: Callable[[], ResponseReturnValue]) -> ResponseReturnValue:
    """Run the view, unless this form was sent before. In that case, repeat the first reply.

    The request must already have passed its sign-in and CSRF checks.
    """
    form = _sent_form()
    if form is None:
        return view()
    while not form.claim():
        if first := _Reply.kept_for(form):
            senders = (first.before.get(PERSON), first.after.get(PERSON))
            if session.get(PERSON) not in senders or not set(first.roles) <= set(_roles()):
                raise Forbidden(Message("This form has already been sent."))
            return first.repeat()
    before, reply = _SERIALIZER.loads(_SERIALIZER.dumps({**session})), None
    try:
        response = make_response(view())
        if response.status_code < 400:
            reply = _Reply.of(response, before)
        return response
    finally:
        # The view's own outcome matters more, and a claim that is left behind expires.
        with suppress(DatabaseUnavailable):
            if reply:
                form.keep(_SERIALIZER.dumps(vars(reply)).encode())
            else:
                form.release()


def _reply_after_new_sign_in() -> Response | None:
    """Repeat the reply to a form that signed someone in or out, if this request is that form.

    The second send of such a form may fail the sign-in or CSRF check, because the first changed the
    session. The browser has either the new cookie or the one that it sent the form with.
    """
    try:
        form = _sent_form()
    except RequestEntityTooLarge:
        return None
    first = _Reply.kept_for(form) if form else None
    if first is None or first.before.get(SIGN_IN) == first.after.get(SIGN_IN):
        return None
    if session.get(SIGN_IN) == first.after.get(SIGN_IN):
        return first.response()
    if session.get(SIGN_IN) == first.before.get(SIGN_IN) and _has_csrf_token():
        return first.repeat()
    return None


def _sent_form() -> SentForm | None:
    if request.method != "POST" or not request.form.get("form_id"):
        return None
    # A form that is held and offered again has a new CSRF token, and is still the same form.
    fields = {name: texts for name, texts in request.form.lists() if name != "csrf_token"}
    files = []
    for name, file in request.files.items(multi=True):
        files.append((name, hashlib.sha256(file.stream.read()).hexdigest()))
        file.stream.seek(0)
    content = json.dumps([request.full_path, fields, files], sort_keys=True)
    return SentForm(current_site(), content.encode())


def _roles() -> list[str]:
    """The caller's roles. A stored reply is not repeated to someone who has lost one since."""
    caller = current_caller()
    if caller is None:
        return []
    courses = list_courses(current_site(), caller)
    return [str(caller.role), *(f"{each.role} of {each.course.id}" for each in courses)]
