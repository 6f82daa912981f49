"""The browser's side of a sign-in: one signed cookie, which also carries the CSRF token.

Someone who comes from an LMS may have several courses and links open at once. So each launch keeps
its sign-in in a further cookie of its own, which launches in other tabs or frames cannot overwrite.
"""

from datetime import timedelta

from flask import Flask, Request, after_this_request, g, request, session
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface, SessionMixin
from werkzeug.wrappers import Response

from grader.services.base.rights import Caller
from grader.services.lms.admission import caller_of_launches
from grader.services.people import sessions
from grader.web.context import current_site
from grader.web.languages import CHOSEN, LMS_LOCALE, reconsider_language

SIGN_IN = "sign_in"
PERSON = "person"
CHOSEN_BY_NEWCOMER = "newcomer"
_CSRF = "csrf_token"
# After a launch: the course for pages whose address names none.
_COURSE = "course"
_MOST_LAUNCHES = 30  # their cookies must fit into one header


def current_caller() -> Caller | None:
    if "caller" not in g:
        # This is set first, so that the error page for a failed look-up does not look again.
        g.caller = None
        if _COURSE in session:
            g.caller = _launched_caller()
        elif secret := session.get(SIGN_IN):
            g.caller = sessions.caller_of(current_site(), secret)
    caller: Caller | None = g.caller
    return caller


def remember(sign_in: sessions.SignIn, *, framed: bool = False) -> None:
    """Sign this browser in. With `framed`, the cookie works only in frames of that LMS's site."""
    _end_on_server()
    _begin(sign_in, framed)


def remember_launch(sign_in: sessions.SignIn, course: str, link: str, *, framed: bool) -> None:
    """The same person's other launches go on. This replaces the one for this course and link."""
    name = f"{_launch_prefix()}{course}.{link}{'.framed' if framed else ''}"
    if session.get(PERSON) == sign_in.person:
        held = _launches()
        if name in held:
            sessions.end_sign_in(current_site(), held.pop(name))
        for oldest in list(held)[:-_MOST_LAUNCHES]:  # a browser sends its oldest cookies first
            _end_launch(oldest)
    else:
        _end_on_server()
    _begin(sign_in, framed)
    session[_COURSE] = course
    _set_launch_cookie(name, sign_in.secret, sessions.CONFINED_LIFETIME)


def forget() -> None:
    _end_on_server()
    _drop_csrf_token()
    for name in (PERSON, CHOSEN, CHOSEN_BY_NEWCOMER):
        session.pop(name, None)
    reconsider_language()


def newcomers_language() -> str | None:
    """The language that was chosen before signing in. Any other was the previous person's."""
    return session.get(CHOSEN) if session.get(CHOSEN_BY_NEWCOMER) else None


def is_https() -> bool:
    return request.is_secure or (current_site().settings.public_url or "").startswith("https:")


def cookie_name(name: str) -> str:
    """The cookie's full name. Under HTTPS, its prefix stops a sibling host from setting it."""
    return f"__Host-{name}" if is_https() else name


def _begin(sign_in: sessions.SignIn, framed: bool) -> None:
    # Open forms keep working for the person who opened them, and for nobody else.
    if session.get(PERSON) != sign_in.person:
        _drop_csrf_token()
        if not newcomers_language():
            session.pop(CHOSEN, None)
    session.pop(CHOSEN_BY_NEWCOMER, None)
    session.update({SIGN_IN: sign_in.secret, PERSON: sign_in.person})
    if sign_in.language:
        session[CHOSEN] = sign_in.language
    reconsider_language()
    g.framed = framed


def _end_on_server() -> None:
    g.pop("caller", None)
    session.pop(_COURSE, None)
    session.pop(LMS_LOCALE, None)
    if secret := session.pop(SIGN_IN, None):
        sessions.end_sign_in(current_site(), secret)
    for name in _launches():
        _end_launch(name)


def _launched_caller() -> Caller | None:
    """The course is the one in the address, else in the page that led here, else the last used."""
    referrer = request.headers.get("Referer", "").partition("?")[0].split("/")[3:]
    named = [(request.view_args or {}).get("course"), request.args.get("course")]
    for course in filter(None, [*named, *referrer, session[_COURSE]]):
        if held := _launches(f"{course}."):
            if course != session[_COURSE]:
                session[_COURSE] = course
            return caller_of_launches(current_site(), list(held.values())[-_MOST_LAUNCHES - 1 :])
    return None


def _launch_prefix() -> str:
    return cookie_name("grader-launch.")


def _launches(start: str = "") -> dict[str, str]:
    """The secrets of this browser's launches, by the names of their cookies."""
    prefix = _launch_prefix() + start
    return {name: secret for name, secret in request.cookies.items() if name.startswith(prefix)}


def _end_launch(name: str) -> None:
    sessions.end_sign_in(current_site(), request.cookies[name])
    _set_launch_cookie(name, "", timedelta())


def _set_launch_cookie(name: str, secret: str, age: timedelta) -> None:
    """The last word on a name counts, so a cookie that is ended can be set anew."""
    if "launch_cookies" not in g:
        g.launch_cookies = {}
        after_this_request(_send_launch_cookies)
    g.launch_cookies[name] = secret, age


def _send_launch_cookies(reply: Response) -> Response:
    for name, (secret, age) in g.launch_cookies.items():
        framed = name.endswith(".framed")
        reply.set_cookie(
            name,
            secret,
            age,
            secure=framed or is_https(),
            httponly=True,
            samesite="None" if framed else "Lax",
            partitioned=framed,
        )
    return reply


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
