"""Moves a whole installation from SQLite to PostgreSQL, whatever tables it has."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Table, Text, func, inspect, select, table, text, type_coerce

from grader.errors import OperatorError
from grader.settings import Settings
from grader.storage.columns import Json
from grader.storage.database import Database
from grader.storage.engines import database_url, sqlite_file
from grader.storage.migrations import migrate
from grader.storage.presence import sole_use
from grader.storage.queue import TABLE_PREFIX
from grader.storage.tables import metadata

_BATCH = 500
# Is told each table's name and number of rows, once they are verified.
Report = Callable[[str, int], None]


def copy_to_postgresql(settings: Settings, url: str, report: Report) -> None:
    """All or nothing. The source must be stopped, or later attempts would be left behind."""
    file = sqlite_file(database_url(settings))
    if file is None or not file.is_file():
        raise OperatorError(
            "There is no SQLite database to copy. "
            "Check GRADER_DATA_DIR, and set GRADER_DATABASE_URL to PostgreSQL only afterwards."
        )
    if not url.startswith("postgres"):
        raise OperatorError("Name the target as postgresql://USER:PASSWORD@HOST/NAME.")
    source, target = Database(settings), Database(replace(settings, database_url=url))
    try:
        with sole_use(file):
            with target.read() as connection:
                _refuse_data(connection)
            migrate(source)
            migrate(target)
            with source.write() as old, target.write() as new:
                _copy_all(old, new, report)
    finally:
        source.close()
        target.close()


def _copy_all(old: Connection, new: Connection, report: Report) -> None:
    quoted = map(new.dialect.identifier_preparer.format_table, metadata.sorted_tables)
    names = ", ".join(quoted)
    new.exec_driver_sql(f"LOCK TABLE {names}")
    _refuse_data(new)
    for each in metadata.sorted_tables:
        _copy(old, new, each)
        rows, _ = copied = _fingerprint(new, each)
        if copied != _fingerprint(old, each):
            raise OperatorError(f"The copy of {each.name} differs, so nothing was kept.")
        report(each.name, rows)
    # SQLite's counters, not the largest ids: that of a deleted row is never given out again.
    for name, last in old.execute(text("SELECT name, seq FROM sqlite_sequence WHERE seq > 0")):
        new.execute(select(func.setval(func.pg_get_serial_sequence(name, "id"), last)))
    new.exec_driver_sql(f"ANALYZE {names}")


def _refuse_data(connection: Connection) -> None:
    for name in inspect(connection).get_table_names():
        is_bookkeeping = name == "alembic_version" or name.startswith(f"{TABLE_PREFIX}_")
        if not is_bookkeeping and connection.scalar(select(1).select_from(table(name)).limit(1)):
            raise OperatorError(
                f"The target holds data, in {name}. Nothing was copied. Create an empty database."
            )


def _copy(old: Connection, new: Connection, each: Table) -> None:
    quote = new.dialect.identifier_preparer.quote
    statement = f"COPY {quote(each.name)} ({', '.join(map(quote, each.c.keys()))}) FROM STDIN"
    cursor: Any = new.connection.cursor()
    driver = new.dialect.loaded_dbapi
    try:
        for batch in _batches(old, each):
            with cursor.copy(statement) as copy:
                for row in batch:
                    copy.write_row(row)
    except (driver.DataError, driver.IntegrityError) as error:
        raise OperatorError(
            f"A row of {each.name} does not fit, so nothing was kept: {error}"
        ) from error


def _fingerprint(connection: Connection, each: Table) -> tuple[int, int]:
    """A count and a sum of digests, since the two databases sort text differently."""
    rows = total = 0
    for batch in _batches(connection, each):
        rows += len(batch)
        total += sum(int.from_bytes(hashlib.sha256(repr(row).encode()).digest()) for row in batch)
    return rows, total


def _batches(connection: Connection, each: Table) -> Iterator[Sequence[tuple[object, ...]]]:
    """JSON stays text, so that it is copied and compared to the character."""
    columns = (type_coerce(c, Text) if isinstance(c.type, Json) else c for c in each.c)
    with connection.execute(select(*columns).execution_options(yield_per=_BATCH)) as result:
        for batch in result.partitions():
            yield [tuple(row) for row in batch]
