"""What happens while the database is unavailable."""

import time
from mmap import mmap

from grader.errors import OperatorError

# How long to wait for a connection or for SQLite's lock before the database counts as unavailable.
TIMEOUT_SECONDS = 3
_OPEN_SECONDS = 2


class DatabaseUnavailable(OperatorError):
    """The database is down, full, read-only or too busy. The same request may work later."""

    def __init__(self, cause: BaseException | str) -> None:
        reason = str(getattr(cause, "orig", cause)).partition("\n")[0]
        super().__init__(
            f"The database cannot be used: {reason}. "
            "Check that it is running, takes writes and has room, and check GRADER_DATABASE_URL."
        )


class CircuitBreaker:
    """After one caller has timed out, the next ones fail at once instead of each waiting in turn.

    Workers that are forked from one process share it.
    """

    def __init__(self) -> None:
        # When a caller may next try the database, or 0 if all may.
        self._next_try = memoryview(mmap(-1, 8)).cast("d")

    def trip(self) -> None:
        self._next_try[0] = time.monotonic() + _OPEN_SECONDS

    def reset(self) -> None:
        self._next_try[0] = 0

    def check(self) -> bool:
        """Raises while it is tripped, but now and then returns True to let one caller try."""
        if not (next_try := self._next_try[0]):
            return False
        if time.monotonic() < next_try:
            raise DatabaseUnavailable("it did not answer a moment ago")
        self._next_try[0] = time.monotonic() + TIMEOUT_SECONDS
        return True
