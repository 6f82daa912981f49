"""Who has a SQLite database open, so that it is never replaced or moved under them."""

import fcntl
import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grader.errors import OperatorError
from grader.storage.database import Database
from grader.storage.outages import DatabaseUnavailable


def announce_use(database: Database) -> None:
    """For as long as this process, or one forked from it, has the database."""
    if database.file:
        descriptor = _open(database.file)
        weakref.finalize(database, os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_SH)


@contextmanager
def sole_use(file: Path) -> Iterator[None]:
    """Whoever starts meanwhile waits."""
    descriptor = _open(file)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise OperatorError(
                f"{file} is in use. Nothing was changed. Stop the server and its workers first."
            ) from None
        yield
    finally:
        os.close(descriptor)


def marker_of(file: Path) -> Path:
    return Path(f"{file.resolve()}.in-use")


def _open(file: Path) -> int:
    try:
        return os.open(marker_of(file), os.O_CREAT | os.O_RDONLY, 0o600)
    except OSError as error:
        raise DatabaseUnavailable(error) from error
