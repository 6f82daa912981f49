"""What views share in answering a form: its errors, what others have changed, and a message."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Literal

import flask

from grader.errors import InputError, Message
from grader.services.base.audit import differences
from grader.services.base.paging import Paging
from grader.services.base.refusals import Conflict
from grader.services.base.versions import Outdated, State
from grader.web.languages import translate
from grader.web.pages.fields import local_text, percentage_text, seen_state
from grader.web.pages.formats import NOTHING

ROWS_A_PAGE = 50
_TIMES = ("opens", "due", "closes")
_SHARES = ("late_penalty", "follow_through")


class FormErrors(dict[str, Message]):
    """The cause by field, with `form` for the form as a whole.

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
    """Bad input or an outdated page ends the block, so that the form can be shown again."""
    errors = FormErrors()
    try:
        yield errors
    except InputError as error:
        errors.update(error.errors)
    except Outdated as outdated:
        errors.note_outdated(seen_state() or {}, outdated)


@contextmanager
def kept_errors() -> Iterator[FormErrors]:
    """As `form_errors`, but a conflict also comes back to the form, so nothing typed is lost."""
    with form_errors() as errors:
        try:
            yield errors
        except Conflict as conflict:
            errors["form"] = conflict.message


def typed(name: str, stored: object, errors: Mapping[str, Message]) -> object:
    """What a control shows: what was sent, unless it was not sent or not touched."""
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
        case str() if name in _TIMES:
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
    """Show it at the top of the next page."""
    flask.flash(translate(message), kind)


def page_paging() -> Paging:
    """The page that the `pager` macro's link asks for."""
    return Paging(flask.request.args.get("cursor"), ROWS_A_PAGE)
