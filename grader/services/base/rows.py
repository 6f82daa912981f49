"""Moves values between database rows and the dataclasses whose fields have the same names."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

from sqlalchemy import Row, Table

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T", bound="DataclassInstance")

AnyRow = Row[*tuple[Any, ...]]


def from_row(kind: type[T], row: object, **given: object) -> T:
    """Fields that are not given are taken from the row, or from any object that has them."""
    taken = {
        field.name: getattr(row, field.name) for field in fields(kind) if field.name not in given
    }
    return kind(**taken, **given)


def to_row(value: "DataclassInstance", table: Table) -> dict[str, Any]:
    return {
        field.name: getattr(value, field.name) for field in fields(value) if field.name in table.c
    }
