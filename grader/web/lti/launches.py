"""An LTI login and launch, tied to the browser that began the login.

Inside a frame we try a Partitioned cookie, then the LMS's storage, and then a new window.
"""

import logging
from collections.abc import Callable
from functools import wraps
from urllib.parse import urlencode

from flask import redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from werkzeug.wrappers import Response

from grader import lti
from grader.errors import Message
from grader.lti.protocol import origin_of
from grader.services.base.rights import DESIGNER, PREVIEW
from grader.services.lms import launches
from grader.services.lms.launches import LOGINS, Landing
from grader.services.people.tokens import digest_of
from grader.web.context import current_site
from grader.web.languages import LMS_LOCALE
from grader.web.pages import flash, public_address
from grader.web.pages.cookies import cookie_name, is_https, remember_launch

logger = logging.getLogger(__name__)

_PROBED = "cookie_probed"

_PROBE = "probe"
_LONGEST_LOCALE = 35


def _explaining(view: Callable[[], ResponseReturnValue]) -> Callable[[], ResponseReturnValue]:
    @wraps(view)
    def serve() -> ResponseReturnValue:
        try:
            return view()
        except lti.LaunchRefused as refused:
            logger.warning("LTI launch refused: %s", refused)
            return render_template("lti/refused.html", refused=refused), 400

    return serve


@_explaining
def login() -> ResponseReturnValue:
    params = request.values.to_dict()
    has_probed = params.pop(_PROBED, None)
    lacks_cookie = _is_framed() and not _state_cookie()
    # Test for cookies first, since the LMS may refuse to start the same launch twice.
    if lacks_cookie and not has_probed:
        return _set_state_cookie(redirect(_login_url(params | {_PROBED: "1"}), 303))
    begun = launches.begin_login(current_site(), params, lti.Tool(public_address()))
    if not lacks_cookie:
        return _set_state_cookie(redirect(begun.redirect_url), begun.state)
    return render_template("lti/no_cookies.html", login=begun, again=_login_url(params))


@_explaining
def launch() -> ResponseReturnValue:
    site, posted = current_site(), lti.read_posted_launch(request.form)
    in_cookie = _state_cookie(posted.state)
    in_storage = request.form.get("held_state")
    if (
        not in_cookie
        and in_storage is None
        and (storage := launches.storage_of(site, posted.state))
    ):
        return render_template("lti/ask_storage.html", posted=posted, storage=storage)
    # Any site can post this field, so it is trusted only if our own page sent it.
    posted.check_browser(in_cookie or (in_storage if _is_from_our_page() else None))
    registration, verified = launches.verify_launch(site, posted)
    landing = launches.accept_launch(site, registration.id, verified)
    if landing is None:
        logger.info("LTI launch from %s had no role in its course", verified.issuer)
        return render_template("lti/no_role.html")
    if not in_cookie:
        return render_template(
            "lti/new_window.html", secret=launches.hold_for_window(site, landing)
        )
    framed = _is_framed() and _has_partitioned_cookie(posted.state)
    return _delete_state_cookie(_land(landing, framed), posted.state)


@_explaining
def window() -> ResponseReturnValue:
    if not _is_from_our_page():
        raise lti.refusal("wrong_state")
    return _land(launches.take_for_window(current_site(), request.form.get("secret", "")))


def _login_url(params: dict[str, str]) -> str:
    return f"{url_for('.login')}?{urlencode(params)}"


def _land(landing: Landing, framed: bool = False) -> Response:
    link = str(landing.assignment_id or 0) if landing.is_students_view else "staff"
    sign_in = launches.sign_in(current_site(), landing)
    remember_launch(sign_in, landing.course, link, framed=framed)
    session[LMS_LOCALE] = (landing.locale or "")[:_LONGEST_LOCALE]
    if landing.launched_as == PREVIEW:
        flash(Message("You have switched to a student's role. Nothing here is graded."), "info")
    if not landing.assignment and not landing.choice:
        flash(Message("An instructor has yet to choose an assignment for this link."), "info")
    return redirect(_first_page(landing), 303)


def _first_page(landing: Landing) -> str:
    course, assignment = landing.course, landing.assignment
    if landing.choice:
        return url_for(".choose", course=course, secret=landing.choice)
    if landing.is_undecided:
        return url_for(".passback", course=course)
    if not assignment:
        return url_for("student.course", course=course)
    if landing.is_students_view:
        endpoint = "student.problem" if landing.problem else "student.assignment"
    else:
        endpoint = "teach.edit_assignment" if landing.launched_as == DESIGNER else "teach.insight"
    return url_for(endpoint, course=course, assignment=assignment, problem=landing.problem)


def _is_framed() -> bool:
    return request.headers.get("Sec-Fetch-Dest") in ("iframe", "frame")


def _is_from_our_page() -> bool:
    return request.origin is not None and request.origin == origin_of(public_address())


def _set_state_cookie(reply: Response, state: str = _PROBE) -> Response:
    """Tie a login to this browser. Each has its own cookie, as an LMS page may frame several."""
    name, age = _state_cookie_name(state), LOGINS.lifetime
    reply.set_cookie(
        name, state, age, secure=True, httponly=True, samesite="None", partitioned=True
    )
    if not is_https():
        # Over plain HTTP a browser takes no Secure cookie, unless from its own machine.
        reply.set_cookie(f"{name}-plain", state, age, httponly=True)
    return reply


def _state_cookie(state: str = _PROBE) -> str | None:
    plain = None if is_https() else request.cookies.get(f"{_state_cookie_name(state)}-plain")
    return request.cookies.get(_state_cookie_name(state), plain)


def _has_partitioned_cookie(state: str) -> bool:
    """Whether the browser kept the Partitioned cookie, and not only the plain one."""
    return _state_cookie_name(state) in request.cookies


def _delete_state_cookie(reply: Response, state: str) -> Response:
    reply.delete_cookie(_state_cookie_name(state), secure=True, samesite="None", partitioned=True)
    if not is_https():
        reply.delete_cookie(f"{_state_cookie_name(state)}-plain")
    return reply


def _state_cookie_name(state: str) -> str:
    return cookie_name(f"lti-{digest_of(state)[:16]}")
