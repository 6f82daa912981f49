"""Gunicorn's master process, which here also keeps the background worker alive."""

import logging
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress

from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

logger = logging.getLogger(__name__)

_RESTART_SECONDS = 1
_STOP_SECONDS = 10


class KeepingArbiter(Arbiter):  # type: ignore[misc]
    """The worker is forked, as the web workers are, so all of them run the very same plugins."""

    def __init__(self, app: BaseApplication, work: Callable[[int], None]) -> None:
        """`work` is given the master's process id, and returns when that process has gone."""
        self._work = work
        self._child: int | None = None
        self._next_start = 0.0
        super().__init__(app)

    def manage_workers(self) -> None:
        super().manage_workers()
        if not self._is_alive() and time.monotonic() >= self._next_start:
            self._next_start = time.monotonic() + _RESTART_SECONDS
            self._child = os.fork()
            if self._child == 0:
                self._become_worker()

    def stop(self, graceful: bool = True) -> None:
        self._tell(signal.SIGTERM)
        super().stop(graceful)
        deadline = time.monotonic() + _STOP_SECONDS
        while self._is_alive() and time.monotonic() < deadline:
            time.sleep(0.05)
        self._tell(signal.SIGKILL)

    def _become_worker(self) -> None:
        try:
            for number in (*self.SIGNALS, signal.SIGCHLD):
                signal.signal(number, signal.SIG_DFL)
            # Held here, the port would stay taken for a moment after the server has gone.
            for listener in self.LISTENERS:
                listener.close()
            self._work(self.pid)
        except Exception:
            logger.exception("The background worker failed, and will be started again.")
        finally:
            logging.shutdown()
            os._exit(0)

    def _is_alive(self) -> bool:
        """Gunicorn reaps every child, so this one may be gone without a trace."""
        with suppress(ChildProcessError):
            if self._child and os.waitpid(self._child, os.WNOHANG)[0] == 0:
                return True
        self._child = None
        return False

    def _tell(self, number: signal.Signals) -> None:
        if self._is_alive() and self._child:
            os.kill(self._child, number)
