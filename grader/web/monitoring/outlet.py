"""A log handler that never makes a request wait, whatever has become of the log's reader."""

import logging
import os
import select
import time
from collections import deque
from contextlib import suppress
from threading import Thread

MOST_WAITING = 10_000
_PAUSE_SECONDS = 0.1
_FLUSH_SECONDS = 1


class Outlet(logging.Handler):
    """A thread writes the lines. Those that find too many waiting are dropped, and counted."""

    def __init__(self, descriptor: int) -> None:
        super().__init__()
        self._descriptor = descriptor
        self._start_afresh()
        os.register_at_fork(after_in_child=self._start_afresh)

    def _start_afresh(self) -> None:
        self._waiting: deque[bytes] = deque()
        self._dropped = 0
        self._writer: Thread | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if len(self._waiting) >= MOST_WAITING:
            self._dropped += 1
            return
        if self._dropped:
            notice = {"name": __name__, "levelname": "WARNING", "msg": "%d lines were dropped."}
            self._add(logging.makeLogRecord({**notice, "args": (self._dropped,)}))
            self._dropped = 0
        self._add(record)
        if self._writer is None:
            self._writer = Thread(target=self._keep_writing, daemon=True)
            self._writer.start()

    def flush(self) -> None:
        deadline = time.monotonic() + _FLUSH_SECONDS
        while self._waiting and time.monotonic() < deadline:
            time.sleep(_PAUSE_SECONDS / 10)

    def _add(self, record: logging.LogRecord) -> None:
        try:
            self._waiting.append(f"{self.format(record)}\n".encode(errors="backslashreplace"))
        except Exception:
            self.handleError(record)

    def _keep_writing(self) -> None:
        while True:
            while self._waiting:
                self._write_some()
            time.sleep(_PAUSE_SECONDS)

    def _write_some(self) -> None:
        """Whole lines, and no more than a pipe takes at once, so that workers' lines do not mix."""
        chunk, lines = self._waiting[0], 1
        while lines < len(self._waiting):
            if len(chunk) + len(self._waiting[lines]) > select.PIPE_BUF:
                break
            chunk, lines = chunk + self._waiting[lines], lines + 1
        # A full disk or a closed pipe leaves nowhere to complain.
        with suppress(OSError):
            while chunk:
                chunk = chunk[os.write(self._descriptor, chunk) :]
        for _ in range(lines):
            self._waiting.popleft()
