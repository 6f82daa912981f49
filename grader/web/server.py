"""Runs the application under gunicorn, with a background worker beside it."""

import socket
import struct
from collections.abc import Callable
from functools import partial
from logging import LogRecord

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from grader.errors import OperatorError
from grader.services.jobs.worker import FROZEN_SECONDS, work
from grader.services.memory import settle_in
from grader.web.arbiter import KeepingArbiter
from grader.web.context import SITE
from grader.web.workers import SingleWorker, Worker

IDLE_SECONDS = 5
# For a client that stops halfway through a request or a reply, and would keep its thread for ever.
STALL_SECONDS = 30


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise OperatorError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from error
    # Accepted connections inherit these.
    for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        listener.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", STALL_SECONDS, 0))
    return listener


class _IntoOurLog(Logger):  # type: ignore[misc]
    def setup(self, _config: object) -> None:
        self.error_log.propagate = True
        self.error_log.setLevel("WARNING")
        self.error_log.addFilter(_is_not_a_stall)


def _is_not_a_stall(record: LogRecord) -> bool:
    """Cutting off a client that has stalled is no fault of the server's."""
    return not (record.exc_info and isinstance(record.exc_info[1], BlockingIOError))


class Server(BaseApplication):  # type: ignore[misc]
    """The app is built before the workers fork, so they share its memory and start at once."""

    def __init__(
        self,
        app: Flask,
        listener: socket.socket,
        workers: int,
        threads: int,
        when_ready: Callable[[], None],
    ) -> None:
        self._app = app
        self._options = {
            "bind": f"fd://{listener.detach()}",
            "workers": workers,
            "worker_class": Worker if threads > 1 else SingleWorker,
            "threads": threads,
            "timeout": FROZEN_SECONDS,
            "keepalive": IDLE_SECONDS,
            "preload_app": True,
            "logger_class": _IntoOurLog,
            # GRADER_TRUSTED_PROXIES decides this, and gunicorn would trust any local client.
            "forwarded_allow_ips": "",
            "control_socket_disable": True,
            "when_ready": lambda _arbiter: when_ready(),
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def run(self) -> None:
        settle_in()
        KeepingArbiter(self, partial(work, self._app.extensions[SITE])).run()

    def load(self) -> Flask:
        return self._app
