"""Gunicorn's two kinds of worker, each made safe from what could hold it."""

import os
import signal
from functools import partial
from selectors import EVENT_READ
from threading import Event, Thread

from gunicorn.workers.base import Worker as BaseWorker
from gunicorn.workers.gthread import TConn, ThreadWorker
from gunicorn.workers.sync import SyncWorker

from grader.plugins.time_limit import has_stuck_calls
from grader.web.relay import Relay

_PULSE_SECONDS = 1
_HEAD_START_SECONDS = 0.01


class _Pulsing(BaseWorker):  # type: ignore[misc]
    """The master kills a worker only if no thread of it can run, and not for a long export."""

    def notify(self) -> None:
        """Gunicorn would touch a file for every request. The pulse does it while we serve."""
        if not self.alive:
            super().notify()

    def run(self) -> None:
        ended = Event()
        Thread(target=self._pulse, args=[ended], daemon=True).start()
        try:
            super().run()
        finally:
            ended.set()

    def _pulse(self, ended: Event) -> None:
        while not ended.wait(_PULSE_SECONDS):
            super().notify()
            if self.alive and has_stuck_calls():
                self.log.warning("A plugin will not stop, so this worker makes way for a new one.")
                os.kill(os.getpid(), signal.SIGTERM)
            elif self.alive and os.getppid() != self.ppid:
                # A sync worker looks for its master only when idle, and would keep the port.
                os.kill(os.getpid(), signal.SIGTERM)


class SingleWorker(_Pulsing, SyncWorker):  # type: ignore[misc]
    """One request at a time: faster, but only behind a proxy that waits for slow clients."""


class Worker(_Pulsing, ThreadWorker):  # type: ignore[misc]
    """Gives a connection a thread only once it has sent something.

    Browsers open connections ahead of need, and gunicorn's own worker lets each of those hold a
    thread for five seconds: one browser could stall a whole class.
    """

    def get_thread_pool(self) -> Relay:
        return Relay(self.cfg.threads, _HEAD_START_SECONDS)

    def enqueue_req(self, conn: TConn) -> None:
        if conn.initialized or conn.data_ready:
            super().enqueue_req(conn)
            return
        conn.set_timeout()
        self.pending_conns.append(conn)
        self.poller.register(conn.sock, EVENT_READ, partial(self.on_pending_socket_readable, conn))
