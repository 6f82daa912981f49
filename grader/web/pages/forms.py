"""Answers a form with its errors or a message, and holds on to one that cannot be taken yet."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from urllib.parse import parse_qsl, urlencode

import flask
from flask import render_template, request
from werkzeug.exceptions import ClientDisconnected, RequestEntityTooLarge

from grader.errors import InputError, Message
from grader.services.base.audit import differences
from grader.services.base.paging import Paging
from grader.services.base.refusals import Conflict
from grader.services.base.versions import Outdated, State
from grader.web.languages import NOTHING, translate
from grader.web.pages.fields import ExactText, Form, local_text, percentage_text, seen_state
from grader.web.pages.security import local_path, public_address, this_path

ROWS_A_PAGE = 50
_TIMES = ("opens", "due", "closes", "started_at")
_SHARES = ("late_penalty", "follow_through", "score")

# Hidden fields, which are left out when a held form is shown as text.
_NOT_TYPED = ("form_id", "seen", "key", "after", "penalty", "zone", "file", "version")


class FormErrors(dict[str, Message]):
    """A form's errors by field name. The name `form` stands for the form as a whole.

    If the page was out of date, `changes` says what others have changed since it was drawn. The
    fields in `untouched` then show what is stored, so that saving again keeps those changes.
    """

    changes: Mapping[str, object] | None = None
    untouched: Collection[str] = ()

    @property
    def status(self) -> int:
        if self.changes is not None:
            return 409
        return 422 if self else 200

    def note_outdated(self, seen: State, outdated: Outdated) -> None:
        self["form"] = Message(
            "Nothing was saved, because this was changed after you opened the page. "
            "The form now has those changes together with yours. Check it, and save again."
        )
        shared = [name for name in outdated.current if name in seen]
        self.changes = differences(
            {name: seen[name] for name in shared}, {name: outdated.current[name] for name in shared}
        )
        self.untouched = {name for name in shared if outdated.wanted.get(name) == seen[name]}


@contextmanager
def form_errors() -> Iterator[FormErrors]:
    """Catch bad input or an outdated page, so that the form can be shown again with its errors."""
    errors = FormErrors()
    try:
        yield errors
    except InputError as error:
        errors.update(error.errors)
    except Outdated as outdated:
        errors.note_outdated(seen_state() or {}, outdated)


@contextmanager
def kept_errors() -> Iterator[FormErrors]:
    """Like `form_errors`, but also catch a conflict, so that nothing typed is lost."""
    with form_errors() as errors:
        try:
            yield errors
        except Conflict as conflict:
            errors["form"] = conflict.message


def typed(name: str, stored: object, errors: Mapping[str, Message]) -> object:
    """The value to show in a control: what the user typed there, or else the stored value."""
    is_untouched = isinstance(errors, FormErrors) and name in errors.untouched
    if is_untouched or name not in flask.request.form:
        return "" if stored is None else stored
    return flask.request.form[name]


def setting_text(value: object, name: str, zone: str) -> str:
    """A setting's value, or its change, in the audit log and on an outdated form."""
    match value:
        case {"from": before, "to": after}:
            return " → ".join(setting_text(each, name, zone) for each in (before, after))
        case None | []:
            return NOTHING
        case bool():
            return translate(Message("yes") if value else Message("no"))
        case int() | float() if name.endswith(_SHARES) and 0 <= value <= 1:
            return f"{percentage_text(value)}%"
        case str() if name.rpartition(".")[2] in _TIMES:
            with suppress(ValueError, OverflowError):
                return local_text(datetime.fromisoformat(value), zone).replace("T", " ")
        case str():
            return value
        case list() if all(isinstance(each, str) for each in value):
            return ", ".join(value)
    return json_text(value)


def json_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def flash(
    message: Message, kind: Literal["success", "info", "warning", "danger"] = "success"
) -> None:
    """Show a message at the top of the next page."""
    flask.flash(translate(message), kind)


def page_paging() -> Paging:
    """The page that the `pager` macro's link asks for."""
    return Paging(flask.request.args.get("cursor"), ROWS_A_PAGE)


@dataclass(frozen=True)
class HeldForm:
    """A refused form, kept so that it can be sent again.

    It is kept in the page's hidden fields, never in a cookie or the database.
    """

    action: str
    encoded: str

    @property
    def fields(self) -> list[tuple[str, str]]:
        return parse_qsl(self.encoded, keep_blank_values=True)

    @property
    def text(self) -> str:
        """The typed values as text, which the user can copy if the form is never accepted."""
        typed = ((name, text) for name, text in self.fields if text and name not in _NOT_TYPED)
        return "\n".join(f"{name}: {text}" for name, text in typed if ":" not in name)


class _Carried(Form):
    held_action = ExactText()
    held = ExactText()


def hold_form() -> HeldForm | None:
    """Keep the request's form, unless it has a password or a file, or came from another site."""
    try:
        has_secrets = any("password" in name for name in request.form)
    except (ClientDisconnected, RequestEntityTooLarge):
        return None
    if request.method != "POST" or has_secrets or any(request.files.values()) or not _is_ours():
        return None
    fields = [pair for pair in request.form.items(multi=True) if pair[0] != "csrf_token"]
    return HeldForm(this_path(), urlencode(fields))


def carried_form() -> HeldForm | None:
    """The held form that was posted along with the sign-in form, if there is one."""
    form = _Carried.read()
    if not form.held_action.data:
        return None
    return HeldForm(local_path(form.held_action.data), form.held.data)


def offer_again(held: HeldForm) -> str:
    return render_template("account/send_again.html", held=held)


def _is_ours() -> bool:
    if source := request.headers.get("Sec-Fetch-Site"):
        return source == "same-origin"
    return bool(request.origin) and f"{public_address()}/".startswith(f"{request.origin}/")
