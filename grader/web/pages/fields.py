"""The WTForms classes that every page reads its form with.

A field only turns text into a value. What values are allowed is for the services to say, since
REST shares them. The macros in `macros/forms.html` draw the controls.
"""

import json
import math
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Any, Self, cast
from zoneinfo import ZoneInfo

import wtforms
from flask import request
from werkzeug.datastructures import MultiDict
from wtforms.form import BaseForm

from grader.errors import InputError, Message
from grader.services.base.checks import data_fault, in_utc, refuse
from grader.services.base.versions import Expected, State, version_of

Values = MultiDict[str, str]


class Field(wtforms.Field):
    """A box that is blank, or was not sent, has the value `blank`."""

    def __init__(self, *, blank: object = None, required: bool = False, **options: Any) -> None:
        super().__init__(**options)
        self.blank = blank
        self.required = required

    def process_formdata(self, valuelist: list[str]) -> None:
        self.data = self.blank
        if valuelist and (text := valuelist[0].strip()):
            self.data = self.parse(text)
        elif self.required:
            raise ValueError(Message("This cannot be empty."))

    def parse(self, text: str) -> object:
        """Raises ValueError with a Message."""
        raise NotImplementedError


class Text(Field):
    def __init__(self, *, blank: str | None = "", **options: Any) -> None:
        super().__init__(blank=blank, **options)

    def parse(self, text: str) -> str:
        return text


class ExactText(wtforms.Field):
    """Text whose leading and trailing spaces are kept, as for a password."""

    def process_formdata(self, valuelist: list[str]) -> None:
        self.data = valuelist[0] if valuelist else ""


class Lines(Field):
    def __init__(self, **options: Any) -> None:
        super().__init__(blank=frozenset(), **options)

    def parse(self, text: str) -> frozenset[str]:
        return frozenset(filter(None, map(str.strip, text.splitlines())))


class Flag(wtforms.BooleanField):
    """A ticked box, or the button that was pressed, which may have no value."""

    false_values = ()


class Several(wtforms.Field):
    """The values of all controls of one name, such as the ticked boxes of a group."""

    def process_formdata(self, valuelist: list[str]) -> None:
        self.data = valuelist


class Number(Field):
    def parse(self, text: str) -> float:
        return read_number(text)


class Whole(Field):
    def parse(self, text: str) -> int:
        with suppress(ValueError):
            return int(text)
        raise ValueError(Message("Give a whole number."))


class Percentage(Field):
    """A number that is typed as a percentage. Its value is a share of 1, so 25 gives 0.25."""

    def parse(self, text: str) -> float:
        if not 0 <= (percent := read_number(text.rstrip("%％"))) <= 100:
            raise ValueError(Message("Give a percentage from 0 to 100."))
        return round(percent / 100, 14)


class Day(Field):
    def parse(self, text: str) -> date:
        with suppress(ValueError):
            return date.fromisoformat(text)
        raise ValueError(Message("Give a date, such as 2030-01-31."))


class LocalTime(Field):
    """A time that is typed in the form's `zone`. Its value is in UTC."""

    def parse(self, text: str) -> datetime | None:
        # A time that is left as it was keeps its seconds, and its side of a clock change.
        with suppress(TypeError, ValueError, OverflowError):
            was = datetime.fromisoformat(self.object_data)
            if text == local_text(was, self.meta.zone):
                return was
        try:
            return in_utc(self.name, datetime.fromisoformat(text), self.meta.zone)
        except InputError as error:
            raise ValueError(error.errors[self.name]) from None
        except ValueError:
            raise ValueError(Message("Give a date and a time, such as 2030-01-31 23:59.")) from None


class Seen(Field):
    """The state that the page showed, from the macro `forms.seen`."""

    def parse(self, text: str) -> State:
        with suppress(ValueError, RecursionError):
            if isinstance(state := json.loads(text), dict) and not data_fault(state):
                return state
        raise ValueError(Message("This form is damaged. Reload the page."))


class Form(wtforms.Form):
    @classmethod
    def read(cls, values: Values | None = None, **options: Any) -> Self:
        """Read the request's form, or `values` if they are given. Raises InputError."""
        form = cls(request.form if values is None else values, **options)
        refuse(faults_of(form))
        return form


class EditForm(Form):
    """A form that changes something which others may have changed since the page was drawn."""

    seen = Seen()

    @property
    def expected(self) -> Expected:
        return None if self.seen.data is None else [version_of(self.seen.data)]


def seen_state() -> State | None:
    state: State | None = EditForm(request.form).seen.data
    return state


def form_of(fields: Mapping[str, Any], values: Values, prefix: str = "") -> BaseForm:
    """Build a form from fields whose names are known only at run time."""
    form = BaseForm(fields, prefix)
    form.process(values)
    return form


def faults_of(form: BaseForm) -> dict[str, Message]:
    # WTForms keeps whatever a field raised as it is, and ours raise a Message.
    return {field.name: cast(Message, cause) for field in form for cause in field.process_errors}


def read_number(text: str) -> float:
    """Read a number, which may be a fraction or have full-width digits.

    Raises ValueError with a Message.
    """
    wide_as_plain = "".join(
        unicodedata.normalize("NFKC", sign) if unicodedata.east_asian_width(sign) == "F" else sign
        for sign in text.replace("−", "-")
    )
    above, bar, below = wide_as_plain.partition("/")
    with suppress(ValueError, ZeroDivisionError):
        number = float(above) / float(below) if bar else float(above)
        if math.isfinite(number):
            return number
    raise ValueError(Message("Give a number, such as 2.5."))


def local_text(when: datetime | None, zone: str) -> str:
    """Write a time in the format of a datetime-local input."""
    return f"{when.astimezone(ZoneInfo(zone)):%Y-%m-%dT%H:%M}" if when else ""


def number_text(value: float | None) -> str:
    """The shortest text that is read back as the same number."""
    return "" if value is None else repr(value).removesuffix(".0")


def percentage_text(share: float) -> str:
    return f"{share * 100:.12g}"
