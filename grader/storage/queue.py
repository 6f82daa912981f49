"""Where huey keeps its tasks: in PostgreSQL, or in a file beside the SQLite database.

A task only says that there is work in our own tables, so the queue may be lost and made anew.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from huey import Huey, SqliteHuey
from huey.storage import PostgresStorage
from sqlalchemy import Connection, inspect

from grader.storage.database import Database, DatabaseUnavailable

TABLE_PREFIX = "huey"
_NAME = "grader"


class _PooledStorage(PostgresStorage):  # type: ignore[misc]
    """It borrows our connections, so it recovers from an outage as they do.

    It polls, because LISTEN needs a session of its own, which a pooler does not give.
    """

    def __init__(self, name: str, database: Database, **options: Any) -> None:
        self._database = database
        super().__init__(name, blocking=False, table_prefix=TABLE_PREFIX, **options)

    @contextmanager
    def db(self, commit: bool = False, close: bool = False) -> Iterator[Any]:
        with (
            self._database.write() as connection,
            closing(connection.connection.cursor()) as cursor,
        ):
            yield cursor

    def dequeue(self) -> Any:
        # The sweeps report an outage. Each poll would add a traceback, several times a second.
        with suppress(DatabaseUnavailable):
            return super().dequeue()


def open_queue(database: Database) -> Huey:
    """It connects when it is first used, and `storage.close()` disconnects."""
    options = {"results": False, "create_tables": False}
    if database.file:
        return SqliteHuey(_NAME, filename=str(_file(database)), fsync=False, **options)
    return Huey(_NAME, storage_class=_PooledStorage, database=database, **options)


def has_queue(database: Database) -> bool:
    if database.file:
        return _file(database).exists()
    with database.read() as connection:
        return inspect(connection).has_table(f"{TABLE_PREFIX}_task")


def create_queue(database: Database, connection: Connection) -> None:
    """Call it under the migrations' lock, or nodes that start together race to do it."""
    storage = open_queue(database).storage
    if database.file:
        # Tasks are pickled, so whoever could write one could run code.
        _file(database).touch(0o600)
        storage.initialize_schema()
    else:
        for statement in storage.ddl:
            connection.exec_driver_sql(statement)


def _file(database: Database) -> Path:
    return Path(f"{database.file}.queue")
