"""The column types and naming rules that every table shares."""

import json
import unicodedata
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    DateTime,
    Dialect,
    ForeignKey,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)
from sqlalchemy.schema import SchemaItem

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)

# SQLite numbers rows only in a column declared INTEGER, which holds 64 bits there anyway.
Id = BigInteger().with_variant(Integer(), "sqlite")
LARGEST_ID = 2**63 - 1


class Moment(TypeDecorator[datetime]):
    """A point in time, stored and returned in UTC."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is not None and value.tzinfo is None:
            raise ValueError("A stored time needs a time zone.")
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


class Json(TypeDecorator[Any]):
    """JSON kept as text, so that both databases preserve key order and every digit."""

    impl = Text
    cache_ok = True
    _encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode

    def process_bind_param(self, value: object, dialect: Dialect) -> str | None:
        return None if value is None else self._encode(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> object:
        return None if value is None else json.loads(value)


def numbered_table(name: str, *items: SchemaItem) -> Table:
    """A table whose `id` is never given out twice, even after a row is deleted."""
    identity = Column("id", Id, primary_key=True)
    return Table(name, metadata, identity, *items, sqlite_autoincrement=True)


def belongs_to(
    name: str, table: str, *, nullable: bool = False, primary_key: bool = False
) -> Column[int]:
    """A reference to the row that owns this one, and whose deletion takes this one along."""
    owner = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return Column(name, Id, owner, nullable=nullable, primary_key=primary_key)


def tables_with(owner: str) -> list[Table]:
    """The tables whose rows belong to an account (`user_id`) or an enrolment (`enrolment_id`)."""
    return [
        table
        for table in metadata.sorted_tables
        if owner in table.c
        and any(key.ondelete == "CASCADE" for key in table.c[owner].foreign_keys)
    ]


def folded(name: str) -> str:
    """A name in the form in which it is compared: without letter case or full-width letters."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def folded_name() -> Column[str]:
    """The row's `username`, folded. SQLite's own `lower` knows only ASCII."""

    def default(context: Any) -> str:
        return folded(context.get_current_parameters()["username"])

    return Column("folded_name", Text, default=default, index=True)
