"""Carries a form out once. A double click or a reload gets the reply to the first send.

`forms.csrf()` gives each form on a page a random `form_id`. Two sends are the same if their id,
address, fields and files are. A form that was refused is not remembered.
"""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from flask import Response, g, make_response, request, session
from flask.json.tag import TaggedJSONSerializer
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import RequestEntityTooLarge

from grader.errors import Message
from grader.services.base.refusals import Forbidden
from grader.services.base.sent_forms import SentForm
from grader.services.base.site import DatabaseUnavailable
from grader.services.people.courses import list_courses
from grader.web.context import current_site
from grader.web.pages.cookies import PERSON, SIGN_IN, current_caller

_SERIALIZER = TaggedJSONSerializer()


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
        """A browser drops the first reply of a double click, with its message and its sign-in."""
        for name in self.before.keys() - self.after.keys():
            session.pop(name, None)
        session.update({n: value for n, value in self.after.items() if value != self.before.get(n)})
        if self.framed is not None:
            g.framed = self.framed
        return self.response()


def serve_once(view: Callable[[], ResponseReturnValue]) -> ResponseReturnValue:
    """For a request that has passed its sign-in and CSRF checks."""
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


def reply_after_new_sign_in(has_csrf_token: Callable[[], bool]) -> Response | None:
    """For a request that fails those checks only because its first send signed someone in or out.

    The browser has either the new cookie already, or still the one that it sent the form with.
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
    if session.get(SIGN_IN) == first.before.get(SIGN_IN) and has_csrf_token():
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
    """Someone who has lost one of these since the first send is not shown its page again."""
    caller = current_caller()
    if caller is None:
        return []
    courses = list_courses(current_site(), caller)
    return [str(caller.role), *(f"{each.role} of {each.course.id}" for each in courses)]
