"""Fields and schemas that several subjects share."""

import re
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from typing import Any, ClassVar

from marshmallow import Schema, ValidationError, fields, pre_load

from grader.services.base.checks import SLUG
from grader.services.base.paging import DEFAULT_LIMIT, MAX_LIMIT

_LENGTH_OF_A_DATE = len("2030-01-31")
# In a query string, the plus of an offset arrives as a space unless the client escapes it.
_LOST_PLUS = re.compile(r"(?<=:\d\d)(\.\d+)? (?=\d\d:?\d\d$)")


def about(description: str | None = None, example: object = None, **more: object) -> dict[str, Any]:
    """A field's `metadata`, which goes into the OpenAPI document."""
    given = {"description": description, "examples": None if example is None else [example], **more}
    return {name: value for name, value in given.items() if value is not None}


def slug(example: str, *, required: bool = True) -> fields.String:
    return fields.String(required=required, metadata=about(example=example, pattern=f"^{SLUG}$"))


def text_or_null(description: str | None = None, example: str | None = None) -> fields.String:
    return fields.String(required=True, allow_none=True, metadata=about(description, example))


def reason() -> fields.String:
    return fields.String(allow_none=True, metadata=about("Kept in the audit log.", "Was ill."))


class Time(fields.DateTime):
    """A date with a time. A date alone is refused, since it would mean the start of that day."""

    default_error_messages = {  # noqa: RUF012
        "invalid": "Give a date and a time, such as 2030-01-31T23:59 or 2030-01-31T23:59+08:00."
    }

    def _deserialize(self, value: Any, attr: str | None, data: Any, **kwargs: Any) -> datetime:
        if not isinstance(value, str) or len(value) <= _LENGTH_OF_A_DATE:
            raise self.make_error("invalid")
        return super()._deserialize(_LOST_PLUS.sub(r"\1+", value), attr, data, **kwargs)


class Variant(fields.Field[str]):
    """A name or a whole number, which services take as text."""

    def __init__(self, description: str, **options: Any) -> None:
        super().__init__(
            metadata=about(description, "default", type=["string", "integer"]), **options
        )

    def _deserialize(self, value: Any, attr: str | None, data: Any, **kwargs: Any) -> str:
        if type(value) not in (str, int):
            raise ValidationError("Give the name of a preset, or a whole number.")
        return str(value)


class DefaultingSchema(Schema):
    """Replaces null by the value in `null_means`, since many clients send null for unset fields."""

    null_means: ClassVar[Mapping[str, object]] = {}

    def on_bind_field(self, field_name: str, field_obj: fields.Field[Any]) -> None:
        field_obj.allow_none |= field_name in self.null_means

    @pre_load
    def fill_nulls(self, data: object, **_: object) -> object:
        if not isinstance(data, dict):
            return data
        return {name: self.null_means.get(name) if v is None else v for name, v in data.items()}


class SectionQuerySchema(Schema):
    section = fields.String(metadata=about("Only the members of this section."))


class PagingSchema(Schema):
    cursor = fields.String(metadata=about("The `next` of the page before."))
    limit = fields.Integer(load_default=DEFAULT_LIMIT, metadata=about(minimum=1, maximum=MAX_LIMIT))


@cache
def page_of(item: type[Schema]) -> type[Schema]:
    shape = {
        "items": fields.List(fields.Nested(item), required=True),
        "next": text_or_null("Send it as `cursor` to read on. Null on the last page."),
    }
    return type(item.__name__.replace("Schema", "PageSchema"), (Schema,), shape)


class ActingQuerySchema(Schema):
    username = fields.String(metadata=about("The student whom an integration token acts for."))


class DryRunSchema(Schema):
    dry_run = fields.Boolean(load_default=False, metadata=about("Preview, and change nothing."))


class EndingSchema(Schema):
    """What stops working, for good."""

    invitations = fields.Integer(required=True, metadata=about("Unused invitations."))
    links = fields.Integer(required=True, metadata=about("Unused reset and sign-in links."))
    sign_ins = fields.Integer(required=True)
    tokens = fields.List(fields.String(), required=True, metadata=about("Their names.", ["LMS"]))
