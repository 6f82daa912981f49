"""Declares a page once, and gets from that its sign-in and its CSRF check."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import validate_csrf
from wtforms import ValidationError

from grader.errors import Message
from grader.services.callers import Caller
from grader.services.refusals import Forbidden, NotSignedIn
from grader.services.site import Site
from grader.web.context import current_site
from grader.web.pages.cookies import current_caller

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
        self, methods: str, rule: str, *, max_bytes: int | None = None
    ) -> Callable[[View], View]:
        """A page for those who have signed in. One that takes a file may allow a larger body."""

        def register(view: View) -> View:
            @wraps(view)
            def serve(**path: object) -> ResponseReturnValue:
                caller = current_caller()
                if caller is None:
                    raise NotSignedIn(Message("Sign in to go on."))
                request.max_content_length = request.max_form_memory_size = max_bytes
                _check_csrf()
                return view(Visit(current_site(), caller), **path)

            self.blueprint.add_url_rule(rule, view_func=serve, methods=methods.split())
            return view

        return register

    def add_public(self, methods: str, rule: str, *, csrf: bool = True) -> Callable[[View], View]:
        """A page for anyone. Only one that other sites must post to goes without `csrf`."""

        def register(view: View) -> View:
            @wraps(view)
            def serve(**path: object) -> ResponseReturnValue:
                if csrf:
                    _check_csrf()
                return view(**path)

            self.blueprint.add_url_rule(rule, view_func=serve, methods=methods.split())
            return view

        return register


def _check_csrf() -> None:
    if request.method in ("GET", "HEAD"):
        return
    try:
        validate_csrf(request.form.get("csrf_token") or request.headers.get("X-CSRFToken"))
    except ValidationError:
        raise StaleForm(
            Message("This form is out of date, or cookies are blocked. Reload it and try again.")
        ) from None
