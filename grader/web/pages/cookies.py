"""The browser's side of a sign-in: one signed cookie, which also carries the CSRF token."""

from flask import Flask, Request, g, request, session
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface, SessionMixin
from werkzeug.wrappers import Response

from grader.services.base.rights import Caller
from grader.services.people import sessions
from grader.web.context import current_site
from grader.web.languages import CHOSEN

SIGN_IN = "sign_in"
PERSON = "person"
_CSRF = "csrf_token"


def current_caller() -> Caller | None:
    if "caller" not in g:
        # This is set first, so that the error page for a failed look-up does not look again.
        g.caller = None
        if secret := session.get(SIGN_IN):
            g.caller = sessions.caller_of(current_site(), secret)
    caller: Caller | None = g.caller
    return caller


def remember(sign_in: sessions.SignIn, *, framed: bool = False) -> None:
    """Sign this browser in. With `framed`, the cookie works only in frames of that LMS's site."""
    _end_on_server()
    # Open forms keep working for the person who opened them, and for nobody else.
    if session.get(PERSON) != sign_in.person:
        _drop_csrf_token()
    session.update({SIGN_IN: sign_in.secret, PERSON: sign_in.person})
    if sign_in.language:
        session[CHOSEN] = sign_in.language
    g.framed = framed


def forget() -> None:
    _end_on_server()
    _drop_csrf_token()
    session.pop(PERSON, None)


def is_https() -> bool:
    return request.is_secure or (current_site().settings.public_url or "").startswith("https:")


def cookie_name(name: str) -> str:
    """The cookie's full name. Under HTTPS, its prefix stops a sibling host from setting it."""
    return f"__Host-{name}" if is_https() else name


def _end_on_server() -> None:
    g.pop("caller", None)
    if secret := session.pop(SIGN_IN, None):
        sessions.end_sign_in(current_site(), secret)


def _drop_csrf_token() -> None:
    session.pop(_CSRF, None)
    g.pop(_CSRF, None)


def _framed_name() -> str:
    return cookie_name("grader-framed")


def _is_framed() -> bool:
    return bool(g.get("framed", _framed_name() in request.cookies))


class Cookies(SecureCookieSessionInterface):
    """Flask's cookie, with attributes that follow the request instead of the configuration."""

    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        # REST requests have no cookie, so they skip the work of reading one.
        if "Cookie" not in request.headers:
            return self.session_class()
        return super().open_session(app, request)

    def save_session(self, app: Flask, session: SessionMixin, response: Response) -> None:
        if not session.modified:
            return
        super().save_session(app, session, response)  # type: ignore[arg-type]
        if g.get("framed") is False and _framed_name() in request.cookies:
            response.delete_cookie(_framed_name(), secure=True, samesite="None", partitioned=True)

    def get_cookie_name(self, app: Flask) -> str:
        return _framed_name() if _is_framed() else cookie_name("grader")

    def get_cookie_secure(self, app: Flask) -> bool:
        return _is_framed() or is_https()

    def get_cookie_samesite(self, app: Flask) -> str:
        return "None" if _is_framed() else "Lax"

    def get_cookie_partitioned(self, app: Flask) -> bool:
        return _is_framed()
