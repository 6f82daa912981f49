"""Counts of requests, in memory that all the workers forked from one server share."""

import fcntl
import os
import tempfile
import weakref
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from mmap import mmap
from threading import Lock

import numpy as np

MOST_WORKERS = 256
BOUNDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, float("inf"))
STATUSES = ("1xx", "2xx", "3xx", "4xx", "5xx")
_WIDTH = len(STATUSES) + len(BOUNDS) + 1


@dataclass(frozen=True)
class Total:
    by_status: dict[str, float]
    within_bounds: list[float]
    seconds: float


class Tally:
    """Each process adds to a page of its own, which its successor takes over.

    So no worker waits for another, no count is lost with one, and nothing is written to a disk.
    An endpoint that was not named counts as the first.
    """

    def __init__(self, endpoints: Sequence[str]) -> None:
        self._offsets = {name: index * _WIDTH for index, name in enumerate(endpoints)}
        self._page_size = len(endpoints) * _WIDTH
        self._cells = memoryview(mmap(-1, 8 * MOST_WORKERS * self._page_size)).cast("d")
        self._is_used = mmap(-1, MOST_WORKERS)
        self._claims, path = tempfile.mkstemp()
        os.unlink(path)  # noqa: PTH108
        weakref.finalize(self, os.close, self._claims)
        self._lock = Lock()
        self._owner = self._page = 0

    def add(self, endpoint: str, status: int, seconds: float) -> None:
        with self._lock:
            if self._owner != os.getpid():
                self._owner, self._page = os.getpid(), self._claim_page()
            start = self._page * self._page_size + self._offsets.get(endpoint, 0)
            self._cells[start + status // 100 - 1] += 1
            self._cells[start + len(STATUSES) + bisect_left(BOUNDS, seconds)] += 1
            self._cells[start + _WIDTH - 1] += seconds

    def totals(self) -> Iterator[tuple[str, Total]]:
        """For each endpoint that has had a request."""
        pages = np.asarray(self._cells).reshape(MOST_WORKERS, -1, _WIDTH)
        summed = pages[np.flatnonzero(list(self._is_used[:]))].sum(axis=0)
        for endpoint, row in zip(self._offsets, summed, strict=True):
            if row.any():
                by_status = dict(zip(STATUSES, row.tolist(), strict=False))
                yield endpoint, Total(by_status, row[len(STATUSES) : -1].cumsum().tolist(), row[-1])

    def _claim_page(self) -> int:
        """By a lock on one byte of an empty file, which the kernel frees when its holder dies."""
        for page in range(MOST_WORKERS):
            with suppress(BlockingIOError, PermissionError):
                fcntl.lockf(self._claims, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, page)
                self._is_used[page] = 1
                return page
        return 0
