"""Where huey keeps its tasks: in PostgreSQL, or in a file beside the SQLite database.

A task only says that there is work in our own tables, so the queue may be lost and made anew.
"""

from functools import partial
from pathlib import Path

from huey import Huey, PostgresHuey, SqliteHuey
from sqlalchemy import Connection, inspect

from grader.storage.database import Database

TABLE_PREFIX = "huey"
_NAME = "grader"


def open_queue(database: Database) -> Huey:
    """It connects when it is first used, and `storage.close()` disconnects."""
    options = {"results": False, "create_tables": False}
    if database.file:
        return SqliteHuey(_NAME, filename=str(_file(database)), fsync=False, **options)
    dialect = database.engine.dialect
    arguments, named = dialect.create_connect_args(database.engine.url)
    connect = partial(dialect.connect, *arguments, **named)
    return PostgresHuey(_NAME, connection=connect, table_prefix=TABLE_PREFIX, **options)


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
