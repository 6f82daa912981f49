"""Puts a time limit on calls to a plugin, so that one that hangs cannot hold a worker.

Each call runs on a thread of its own, which is abandoned if it overruns. A plugin that keeps
overrunning is then not called for a while, or its students would occupy every worker.
"""

import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from mmap import mmap
from pathlib import Path
from typing import Generic, TypeVar

from grader.errors import AuthorError
from grader.plugins.blame import place_among

T = TypeVar("T")

_MOST_OVERRUNS = 3
_REMEMBERED_SECONDS = 300
_REST_SECONDS = 60
_MOST_CALLS = 64
_DYING_SECONDS = 1
_FIX = "Find what never ends there. If it is only slow, raise GRADER_PLUGIN_SECONDS."


class _WaitedFor(threading.local):
    seconds = 0.0


_waited_for = _WaitedFor()


def processor_seconds() -> float:
    """The processor time of this thread, with that of the calls that it has made to plugins."""
    return time.thread_time() + _waited_for.seconds


class TimeLimit:
    """The time limit of one plugin. 0 seconds means no limit."""

    def __init__(self, source: Path, seconds: float) -> None:
        self._source = source
        self._seconds = seconds
        # The deadlines of calls that have not returned. Forked workers share this memory, so an
        # overrun is counted even if it froze its process, which then had to be killed.
        self._deadlines = memoryview(mmap(-1, 8 * _MOST_CALLS)).cast("d")

    def run(self, work: Callable[[], T]) -> T:
        """Raises AuthorError if the work overruns, or if too many calls have lately."""
        if not self._seconds or isinstance(threading.current_thread(), _PluginThread):
            return work()
        slot = self._record_start()
        call = _PluginThread(work)
        call.start()
        call.join(self._seconds)
        if not call.outcome.done():
            place = place_among(call.abandon(), self._source)
            raise AuthorError(f"It was still running after {self._seconds:g} s.", _FIX, place)
        self._deadlines[slot] = 0
        _waited_for.seconds += call.seconds
        return call.outcome.result()

    def _record_start(self) -> int:
        now, deadlines = time.time(), list(self._deadlines)
        overruns = [each for each in deadlines if now - _REMEMBERED_SECONDS < each < now]
        if len(overruns) >= _MOST_OVERRUNS and now < max(overruns) + _REST_SECONDS:
            raise AuthorError(
                "It keeps hanging, and is left alone for a minute.", _FIX, self._source
            )
        slot = deadlines.index(min(deadlines))
        self._deadlines[slot] = now + self._seconds
        return slot


def has_stuck_calls() -> bool:
    """Whether an abandoned call would not stop. Only ending this process gets rid of it."""
    long_ago = time.monotonic() - _DYING_SECONDS
    threads = threading.enumerate()
    return any(isinstance(t, _PluginThread) and t.abandoned_at < long_ago for t in threads)


class _Abandoned(BaseException):
    """Not an Exception, because marking catches those and blames the student's value."""


class _PluginThread(threading.Thread, Generic[T]):
    def __init__(self, work: Callable[[], T]) -> None:
        super().__init__(daemon=True)
        self.outcome: Future[T] = Future()
        self.abandoned_at = float("inf")
        self.seconds = 0.0
        self._work = work
        self._variables = copy_context()

    def run(self) -> None:
        try:
            self.outcome.set_result(self._variables.run(self._work))
        except BaseException as error:
            self.outcome.set_exception(error)
        self.seconds = time.thread_time()

    def abandon(self) -> list[traceback.FrameSummary]:
        """Make the thread stop at its next line of Python, if any, and return its stack."""
        self.abandoned_at = time.monotonic()
        frame = sys._current_frames().get(self.ident or 0)
        if frame is None:
            return []
        stack = traceback.extract_stack(frame)
        thread = ctypes.c_ulong(self.ident or 0)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(_Abandoned))
        return stack
