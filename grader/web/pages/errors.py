"""Shows an error as a page, with a link or a form by which the visitor can carry on."""

from contextlib import suppress

from flask import redirect, render_template, request
from flask.typing import ResponseReturnValue

from grader.errors import Message
from grader.services.base.refusals import NotSignedIn
from grader.services.base.site import DatabaseUnavailable
from grader.web.failures import failure_of
from grader.web.pages.cookies import current_caller
from grader.web.pages.forms import HeldForm, hold_form, offer_again
from grader.web.pages.routes import StaleForm
from grader.web.pages.security import sign_in_path, way_back


def error_page(error: Exception) -> ResponseReturnValue:
    with suppress(DatabaseUnavailable):
        current_caller()
    failure = failure_of(error)
    held = hold_form()
    if isinstance(error, NotSignedIn):
        return _ask_to_sign_in(held)
    if isinstance(error, StaleForm) and held:
        return offer_again(held), failure.status
    page = render_template(
        "error.html",
        failure=failure,
        title=_title(failure.status),
        held=held,
        is_passing=failure.status in (429, 503),
    )
    return page, failure.status, dict(failure.headers)


def prefers_json() -> bool:
    return request.accept_mimetypes.best_match(["text/html", "application/json"]) == (
        "application/json"
    )


def _ask_to_sign_in(held: HeldForm | None) -> ResponseReturnValue:
    if held is None:
        return redirect(sign_in_path(), 303)
    return render_template("account/login.html", held=held, next=way_back(), errors={}), 401


def _title(status: int) -> Message:
    match status:
        case 403:
            return Message("Not allowed")
        case 404:
            return Message("Not found")
        case 429 | 503:
            return Message("Not just now")
        case 500:
            return Message("Something went wrong")
    return Message("That did not work")
