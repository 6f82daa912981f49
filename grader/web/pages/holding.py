"""Keeps a form that could not be taken just now, so that nothing typed is lost."""

from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode

from flask import render_template, request
from werkzeug.exceptions import ClientDisconnected, RequestEntityTooLarge

from grader.web.pages.addresses import local_path, public_address, this_path
from grader.web.pages.fields import ExactText, Form

# Pages fill these in themselves.
_NOT_TYPED = ("form_id", "seen", "key", "after", "penalty", "zone", "file", "version")


@dataclass(frozen=True)
class HeldForm:
    """It travels in the page, never in a cookie or the database."""

    action: str
    encoded: str

    @property
    def fields(self) -> list[tuple[str, str]]:
        return parse_qsl(self.encoded, keep_blank_values=True)

    @property
    def text(self) -> str:
        """What was typed, to copy from if the form can never be taken."""
        typed = ((name, text) for name, text in self.fields if text and name not in _NOT_TYPED)
        return "\n".join(f"{name}: {text}" for name, text in typed if ":" not in name)


class _Carried(Form):
    held_action = ExactText()
    held = ExactText()


def hold_form() -> HeldForm | None:
    """None if it cannot be sent again as it was, or if another site may have written it."""
    try:
        has_secrets = any("password" in name for name in request.form)
    except (ClientDisconnected, RequestEntityTooLarge):
        return None
    if request.method != "POST" or has_secrets or any(request.files.values()) or not _is_ours():
        return None
    fields = [pair for pair in request.form.items(multi=True) if pair[0] != "csrf_token"]
    return HeldForm(this_path(), urlencode(fields))


def carried_form() -> HeldForm | None:
    """The form that the sign-in page carried along."""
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
