"""Statements that differ between the databases, and statements that run on every submission."""

from collections import namedtuple
from collections.abc import Callable, Mapping
from typing import Any

from sqlalchemy import Connection, Dialect, Insert, Select, Table, Update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.sql.compiler import SQLCompiler

Statement = Select[*tuple[Any, ...]] | Insert | Update
Upsert = postgresql.Insert | sqlite.Insert


def upsert(dialect: Dialect, table: Table) -> Upsert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return sqlite.insert(table) if dialect.name == "sqlite" else postgresql.insert(table)


class Prebuilt:
    """A Core statement that is compiled once, and then goes straight to the driver.

    This skips SQLAlchemy's work per execution, which is several times SQLite's own. Use it only
    for a student's visit. Every call must pass the same names, and no value may be a list for IN.
    """

    def __init__(self, statement: Statement | Callable[[Dialect], Statement]) -> None:
        self._statement = statement
        self._plans: dict[str, _Plan] = {}

    def all(self, connection: Connection, /, **values: object) -> list[Any]:
        """Run the statement. Its rows, if it has any, are named tuples."""
        dialect = connection.dialect
        plan = self._plans.get(dialect.name)
        if plan is None:
            statement = self._statement(dialect) if callable(self._statement) else self._statement
            plan = self._plans[dialect.name] = _Plan(statement, dialect, list(values))
        return plan.run(connection, values)

    def first(self, connection: Connection, /, **values: object) -> Any:
        rows = self.all(connection, **values)
        return rows[0] if rows else None


def kept_cursor(connection: Connection, statement: object) -> Any:
    """psycopg keeps what it learns about a statement's types on the cursor that ran it."""
    cursors = connection.info
    if (cursor := cursors.get(statement)) is None:
        cursor = cursors[statement] = connection.connection.cursor()
    return cursor


def _row_type(names: list[str]) -> Any:
    return namedtuple("Row", names)


class _Plan:
    def __init__(self, statement: Statement, dialect: Dialect, names: list[str]) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=names)
        assert isinstance(compiled, SQLCompiler)
        self._sql = str(compiled)
        self._order = compiled.positiontup
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        self._constants = {name: bind.value for name, bind in binds.items() if not bind.required}
        self._writers = [
            (name, write)
            for name, bind in binds.items()
            if (write := bind.type.dialect_impl(dialect).bind_processor(dialect))
        ]
        self._columns = statement.exported_columns
        self._row = _row_type([str(column.key) for column in self._columns])
        self._readers: list[tuple[int, Callable[[Any], Any]]] | None = None

    def run(self, connection: Connection, given: Mapping[str, object]) -> list[Any]:
        values = {**self._constants, **given}
        for name, write in self._writers:
            values[name] = write(values[name])
        cursor = kept_cursor(connection, self)
        cursor.execute(self._sql, [values[name] for name in self._order] if self._order else values)
        if not self._row._fields:
            return []
        if self._readers is None:
            dialect = connection.dialect
            described = enumerate(zip(self._columns, cursor.description, strict=True))
            self._readers = [
                (index, read)
                for index, (column, (_, code, *_)) in described
                if (read := column.type.dialect_impl(dialect).result_processor(dialect, code))
            ]
        rows = list(map(list, cursor.fetchall()))
        for index, reader in self._readers:
            for cells in rows:
                if cells[index] is not None:
                    cells[index] = reader(cells[index])
        return list(map(self._row._make, rows))
