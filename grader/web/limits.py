"""Charges every request to whoever sent it, and refuses those who have used up their allowance.

This is set on the application and not on its routes, so a new route cannot be left out.
`docs/operations.md` gives the limits, and `services/base/allowances.py` keeps the accounts.
"""

from contextlib import suppress
from dataclasses import dataclass

from flask import Flask, Response, abort, current_app, g, request, session

from grader.plugins.time_limit import processor_seconds
from grader.services.base.allowances import HEAVY_DEBT
from grader.services.base.refusals import NotSignedIn, TooOften
from grader.services.base.rights import Caller
from grader.services.base.site import DatabaseUnavailable, Site
from grader.services.people.courses import is_staff
from grader.settings import DEFAULT_RATE_LIMIT
from grader.web.account.sign_in import source_of_request
from grader.web.api.routes import PREFIX, token_holder
from grader.web.context import current_site
from grader.web.languages import translate
from grader.web.pages.cookies import PERSON, current_caller
from grader.web.pages.routes import is_public

# These cost less than a refusal would, and a load balancer must always get its answer.
_FREE = ("static", "health.alive", "health.ready")
# A class may share an address, which pays only for costly requests that fail, and only a part.
# So however slow the machine is, a class that arrives together stays within the allowance.
_FREE_TO_AN_ADDRESS = 0.01  # seconds
_PART_FOR_AN_ADDRESS = 0.25
# Staff print and export for a whole class.
_PART_FOR_STAFF = 0.2


@dataclass
class _Bill:
    """One request's use of the processor. A stranger has no `caller`, and may share its `key`."""

    site: Site
    caller: Caller | None
    key: str
    route: str
    started: float
    is_admitted: bool = False
    is_streamed: bool = False
    has_failed: bool = True
    signed_in: str | None = None  # whom a public page's cookie names, once the page is done

    @property
    def refusals_key(self) -> str:
        return f"refusals of {self.key}"

    def settle(self) -> None:
        allowances = self.site.allowances
        # An operator who allows more submissions allows as much more time.
        scale = max(1, self.site.settings.rate_limit / DEFAULT_RATE_LIMIT)
        seconds = (processor_seconds() - self.started) / scale
        if not self.is_admitted:
            allowances.charge(self.refusals_key, seconds)
            return
        allowances.leave(self.key, self.route)
        if self.caller:
            self._charge_person(self.caller, seconds)
        elif self.signed_in and allowances.debt(self.signed_in) < HEAVY_DEBT:
            # So a class that signs in together does not use up the allowance of its address.
            allowances.charge(self.signed_in, seconds, self.route)
        elif seconds > _FREE_TO_AN_ADDRESS and (self.has_failed or self.signed_in):
            allowances.charge(self.key, seconds * _PART_FOR_AN_ADDRESS, self.route)

    def _charge_person(self, caller: Caller, seconds: float) -> None:
        """Finding out who is staff takes a query, so it waits until it matters."""
        allowances = self.site.allowances
        with suppress(DatabaseUnavailable):
            if allowances.debt(self.key) + seconds > HEAVY_DEBT and is_staff(self.site, caller):
                seconds *= _PART_FOR_STAFF
            allowances.charge(self.key, seconds, self.route)


def limit_requests(app: Flask) -> None:
    """Call it before anything else adds a hook that could refuse a request."""
    app.before_request(_admit)
    app.after_request(_note_reply)
    app.teardown_request(_settle)


def _admit() -> None:
    site = current_site()
    if site.settings.rate_limit == 0 or request.endpoint in _FREE:
        return
    caller = _sender()
    if caller and caller.scopes is not None:
        return  # An integration acts for a whole class. Each student's submissions are counted.
    key = (caller and caller.key) or _strangers_key()
    route = f"{request.method} {request.endpoint}" if request.endpoint else "nowhere"
    bill = g.bill = _Bill(site, caller, key, route, processor_seconds())
    try:
        site.allowances.enter(key, route, is_shared=caller is None)
    except TooOften as refusal:
        if not _is_rest() and site.allowances.debt(bill.refusals_key) > HEAVY_DEBT / 2:
            # The error page keeps what was typed, which is too much work to do for a flood.
            wait = {"Retry-After": str(refusal.seconds)}
            abort(Response(translate(refusal.message), 429, wait, mimetype="text/plain"))
        raise
    bill.is_admitted = True


def _strangers_key() -> str:
    """Someone who floods the sign-in page must not shut out a classmate's usual browser."""
    source = source_of_request()
    return f"browser of {source.known_to}" if source.known_to else f"at {source.address}"


def _is_rest() -> bool:
    return request.path.startswith(PREFIX)


def _sender() -> Caller | None:
    """The view finds the same caller again without a query."""
    if _is_rest():
        with suppress(NotSignedIn):
            return token_holder()
        return None
    view = current_app.view_functions.get(request.endpoint or "")
    return None if is_public(view) else current_caller()


def _note_reply(reply: Response) -> Response:
    bill: _Bill | None = g.get("bill")
    if bill:
        bill.has_failed = reply.status_code >= 400
        # A download is made while it is sent, after the view has returned.
        bill.is_streamed = reply.is_streamed and not reply.direct_passthrough
        if bill.is_streamed:
            reply.call_on_close(bill.settle)
    return reply


def _settle(error: BaseException | None) -> None:
    bill: _Bill | None = g.pop("bill", None)
    if bill and not bill.is_streamed:
        bill.signed_in = None if bill.caller else session.get(PERSON)
        bill.settle()
