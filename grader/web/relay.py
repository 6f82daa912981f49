"""A pool of threads that runs quick tasks one after another, and only slow ones side by side."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from threading import Condition, Thread
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
_Task = tuple[Future[Any], Callable[[], object]]


class Relay(Executor):
    """Busy threads pass the interpreter's lock at every row that they read, which slows them.

    So a task starts when the one before it has ended, or has had a head start of some seconds.
    """

    def __init__(self, threads: int, head_start: float) -> None:
        self._head_start = head_start
        self._changed = Condition()
        self._waiting: deque[_Task] = deque()
        self._newest: _Task | None = None
        self._next_start = 0.0
        for _ in range(threads):
            Thread(target=self._work, daemon=True).start()

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        outcome = Future[T]()
        with self._changed:
            self._waiting.append((outcome, partial(fn, *args, **kwargs)))
            if len(self._waiting) == 1:
                self._changed.notify()
        return outcome

    def _work(self) -> None:
        task = None
        while True:
            outcome, run = task = self._take(after=task)
            try:
                outcome.set_result(run())
            except BaseException as error:
                outcome.set_exception(error)

    def _take(self, after: _Task | None) -> _Task:
        with self._changed:
            if after is self._newest:
                self._next_start = 0.0
            has_waited = False
            while (pause := self._next_start - time.monotonic()) > 0 or not self._waiting:
                self._changed.wait(pause if self._waiting else None)
                has_waited = True
            self._newest = task = self._waiting.popleft()
            self._next_start = time.monotonic() + self._head_start
            if has_waited and self._waiting:
                # This thread was keeping the time for those that wait. Another must now.
                self._changed.notify()
            return task
