"""Declares a page once, and gets from that its sign-in, CSRF check and double-click guard."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import validate_csrf
from wtforms import ValidationError

from grader.errors import Message
from grader.services.base.refusals import Forbidden, NotSignedIn, Refusal
from grader.services.base.rights import Caller
from grader.services.base.site import Site
from grader.web.context import current_site
from grader.web.pages.cookies import current_caller
from grader.web.pages.resending import reply_after_new_sign_in, serve_once

View = Callable[..., ResponseReturnValue]


@dataclass(frozen=True)
class Visit:
    """A view's first argument."""

    site: Site
    caller: Caller


class StaleForm(Forbidden):
    """The form's CSRF token is not this browser's."""


class Pages:
    """The pages of one subject. `methods` is such as "GET POST"."""

    def __init__(self, name: str, url_prefix: str | None = None) -> None:
        self.blueprint = Blueprint(name, __name__, url_prefix=url_prefix)

    def add(
        self, methods: str, rule: str, *, max_bytes: int | None = None, once: bool = True
    ) -> Callable[[View], View]:
        """A page for those who have signed in. One that takes a file may allow a larger body.

        Only a page with a double-click guard of its own goes without `once`.
        """

        def register(view: View) -> View:
            @wraps(view)
            def serve(**path: object) -> ResponseReturnValue:
                caller = current_caller()
                if caller is None:
                    return _refuse(NotSignedIn(Message("Sign in to go on.")))
                request.max_content_length = request.max_form_memory_size = max_bytes
                return _guarded(lambda: view(Visit(current_site(), caller), **path), once)

            self.blueprint.add_url_rule(rule, view_func=serve, methods=methods.split())
            return view

        return register

    def add_public(self, methods: str, rule: str, *, csrf: bool = True) -> Callable[[View], View]:
        """A page for anyone. Only one that other sites must post to goes without `csrf`."""

        def register(view: View) -> View:
            @wraps(view)
            def serve(**path: object) -> ResponseReturnValue:
                return _guarded(lambda: view(**path)) if csrf else view(**path)

            self.blueprint.add_url_rule(rule, view_func=serve, methods=methods.split())
            return view

        return register


def _guarded(view: Callable[[], ResponseReturnValue], once: bool = True) -> ResponseReturnValue:
    if request.method in ("GET", "HEAD"):
        return view()
    if _has_csrf_token():
        return serve_once(view) if once else view()
    cause = Message("This form is out of date, or cookies are blocked. Reload it and try again.")
    return _refuse(StaleForm(cause))


def _refuse(refusal: Refusal) -> ResponseReturnValue:
    if reply := reply_after_new_sign_in(_has_csrf_token):
        return reply
    raise refusal


def _has_csrf_token() -> bool:
    try:
        validate_csrf(request.form.get("csrf_token") or request.headers.get("X-CSRFToken"))
    except ValidationError:
        return False
    return True
