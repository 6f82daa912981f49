"""What views share in reading a form and in answering it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import flask

from grader.errors import InputError, Message
from grader.services.paging import Paging
from grader.web.languages import translate

ROWS_A_PAGE = 50


class FormErrors(dict[str, Message]):
    @property
    def status(self) -> int:
        return 422 if self else 200


@contextmanager
def form_errors() -> Iterator[FormErrors]:
    """Bad input ends the block, and is kept by field so that the form can be shown again."""
    errors = FormErrors()
    try:
        yield errors
    except InputError as error:
        errors.update(error.errors)


def posted(name: str) -> str:
    return flask.request.form.get(name, "")


def flash(
    message: Message, kind: Literal["success", "info", "warning", "danger"] = "success"
) -> None:
    """Show it at the top of the next page."""
    flask.flash(translate(message), kind)


def page_paging() -> Paging:
    """The page that the `pager` macro's link asks for."""
    return Paging(flask.request.args.get("cursor"), ROWS_A_PAGE)
