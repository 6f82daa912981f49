"""Runs the application under gunicorn, with a background worker beside it."""

import socket
from collections.abc import Callable
from functools import partial
from selectors import EVENT_READ

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.workers.gthread import TConn, ThreadWorker

from grader.errors import OperatorError
from grader.services.jobs.worker import work
from grader.web.arbiter import KeepingArbiter
from grader.web.context import SITE

THREADS = 4
IDLE_SECONDS = 5


class Worker(ThreadWorker):  # type: ignore[misc]
    """Gives a connection a thread only once it has sent something.

    Browsers open connections ahead of need, and gunicorn's own worker lets each of those hold a
    thread for five seconds: one browser could stall a whole class.
    """

    def enqueue_req(self, conn: TConn) -> None:
        if conn.initialized or conn.data_ready:
            super().enqueue_req(conn)
            return
        conn.set_timeout()
        self.pending_conns.append(conn)
        self.poller.register(conn.sock, EVENT_READ, partial(self.on_pending_socket_readable, conn))


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise OperatorError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from error


class Server(BaseApplication):  # type: ignore[misc]
    """The app is built before the workers fork, so they share its memory and start at once."""

    def __init__(
        self, app: Flask, listener: socket.socket, workers: int, when_ready: Callable[[], None]
    ) -> None:
        self._app = app
        self._options = {
            "bind": f"fd://{listener.detach()}",
            "workers": workers,
            "worker_class": f"{__name__}.Worker",
            "threads": THREADS,
            "keepalive": IDLE_SECONDS,
            "preload_app": True,
            "loglevel": "warning",
            "control_socket_disable": True,
            "when_ready": lambda _arbiter: when_ready(),
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def run(self) -> None:
        KeepingArbiter(self, partial(work, self._app.extensions[SITE])).run()

    def load(self) -> Flask:
        return self._app
