"""Bounds the work of reading, so that no answer can hold up a server.

Work is counted in units and never by the clock, so an answer is read or refused alike on every
machine. Each stage states its own prices. A unit is about a microsecond, and
`python -m benchmarks.speed reading` shows whether the prices still hold.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from grader.errors import Message
from grader.reading.refusals import Unreadable

MOST_EFFORT = 70_000


class _Exhausted(Exception):
    """This is no Unreadable, which the stages would take as a cue to try another meaning."""


@dataclass
class _Effort:
    left: float


_EFFORT: ContextVar[_Effort | None] = ContextVar("effort", default=None)


@contextmanager
def one_effort() -> Iterator[None]:
    """All that is read inside shares one bound. Once it is reached, nothing more is read."""
    with _using(_EFFORT.get() or _Effort(MOST_EFFORT)):
        yield


@contextmanager
def any_effort() -> Iterator[None]:
    """Lifts the bound, for answers that were accepted once and must stay readable."""
    with _using(_Effort(math.inf)):
        yield


@contextmanager
def _using(effort: _Effort) -> Iterator[None]:
    before = _EFFORT.set(effort)
    try:
        yield
    except _Exhausted:
        raise TooMuchWork from None
    finally:
        _EFFORT.reset(before)


def spend(units: float) -> None:
    """Call it before doing the work."""
    if effort := _EFFORT.get():
        effort.left -= units
        if effort.left < 0:
            raise _Exhausted


class TooMuchWork(Unreadable):
    def __init__(self) -> None:
        super().__init__(
            Message(
                "Together, these answers are too much to work out. "
                "Give the longest formulas as plain numbers."
            )
        )
