"""Fields and schemas that several subjects share."""

from datetime import datetime
from functools import cache
from typing import Any

from marshmallow import Schema, ValidationError, fields

from grader.services.checks import SLUG
from grader.services.paging import DEFAULT_LIMIT, MAX_LIMIT

_LENGTH_OF_A_DATE = len("2030-01-31")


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
    """A date alone is refused: as a deadline it would mean the midnight that starts the day."""

    default_error_messages = {  # noqa: RUF012
        "invalid": "Give a date and a time, such as 2030-01-31T23:59 or 2030-01-31T23:59+08:00."
    }

    def _deserialize(self, value: Any, attr: str | None, data: Any, **kwargs: Any) -> datetime:
        if not isinstance(value, str) or len(value) <= _LENGTH_OF_A_DATE:
            raise self.make_error("invalid")
        return super()._deserialize(value, attr, data, **kwargs)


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
