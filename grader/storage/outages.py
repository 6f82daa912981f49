"""What happens while the database is away."""

import time
from mmap import mmap

from grader.errors import OperatorError

# How long the database may be silent before it counts as away.
PATIENCE_SECONDS = 3
_PAUSE_SECONDS = 2


class DatabaseUnavailable(OperatorError):
    """The database is away, full or too busy. The same request may work a little later."""

    def __init__(self, cause: BaseException | str) -> None:
        reason = str(getattr(cause, "orig", cause)).partition("\n")[0]
        super().__init__(
            f"The database cannot be used: {reason}. "
            "Check that it is running and has room, and check GRADER_DATABASE_URL."
        )


class Silence:
    """Remembers that the database kept someone waiting, so that the queue behind does not wait."""

    def __init__(self) -> None:
        # When to try again, or 0. Forked workers share it, as they share SQLite's queue.
        self._next_try = memoryview(mmap(-1, 8)).cast("d")

    def begin(self) -> None:
        self._next_try[0] = time.monotonic() + _PAUSE_SECONDS

    def end(self) -> None:
        self._next_try[0] = 0

    def check(self) -> bool:
        """Now and then it lets one caller through to see whether it is over, and returns True."""
        if not (next_try := self._next_try[0]):
            return False
        if time.monotonic() < next_try:
            raise DatabaseUnavailable("it did not answer a moment ago")
        self._next_try[0] = time.monotonic() + PATIENCE_SECONDS
        return True
