"""Runs the web workers and the background worker under gunicorn.

Only gunicorn's settings and server hooks are used. It is asked for one worker more than is needed,
and that one runs background jobs instead of serving. So gunicorn restarts and stops them all alike.
"""

import logging
import os
import signal
import socket
import struct
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Thread
from typing import NoReturn

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from gunicorn.glogging import Logger
from gunicorn.workers.base import Worker

from grader.errors import OperatorError
from grader.plugins.time_limit import has_stuck_calls
from grader.server.middleware import create_wsgi_app
from grader.services.base.site import Site, tune_garbage_collector
from grader.services.worker import FROZEN_SECONDS, work

logger = logging.getLogger(__name__)

# A connection that finds the queue full is tried again a second later. The kernel may cap this.
_BACKLOG = 4096
_KEEP_ALIVE_SECONDS = 5
# A client that stops halfway through a request or a reply would keep its thread for ever.
_STALL_SECONDS = 30
# Longer than any browser keeps a connection that it has not used.
_UNUSED_CONNECTION_SECONDS = 3600
_HEARTBEAT_SECONDS = 1
_RESTART_SECONDS = 1


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise OperatorError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from error
    # Accepted connections inherit these.
    for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        listener.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", _STALL_SECONDS, 0))
    if sys.platform == "linux":
        # Browsers open connections ahead of need, and each would hold a thread for five seconds.
        # With this, the kernel hands over a connection only once it has sent something.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_DEFER_ACCEPT, _UNUSED_CONNECTION_SECONDS)
    return listener


class Server(BaseApplication):  # type: ignore[misc]
    """The site is loaded before the workers fork, so they share its memory and its plugins."""

    def __init__(
        self,
        site: Site,
        listener: socket.socket,
        workers: int,
        threads: int,
        when_ready: Callable[[], None],
    ) -> None:
        self._site = site
        self._master = os.getpid()
        self._background_worker: Worker | None = None
        self._options = {
            "bind": f"fd://{listener.detach()}",
            "workers": workers + 1,
            "worker_class": "gthread" if threads > 1 else "sync",
            "threads": threads,
            "timeout": FROZEN_SECONDS,
            "keepalive": _KEEP_ALIVE_SECONDS,
            "preload_app": True,
            "logger_class": _GunicornLogger,
            # GRADER_TRUSTED_PROXIES decides this, and gunicorn would trust any local client.
            "forwarded_allow_ips": "",
            "control_socket_disable": True,
            "when_ready": lambda _arbiter: when_ready(),
            "pre_fork": self._before_fork,
            "post_worker_init": self._in_new_worker,
            "child_exit": self._after_exit,
            "on_reload": self._before_reload,
            "worker_int": _exit_at_once,
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        app = create_wsgi_app(self._site)
        tune_garbage_collector()
        return app

    def _before_fork(self, _arbiter: Arbiter, worker: Worker) -> None:
        if self._background_worker is None:
            self._background_worker = worker

    def _in_new_worker(self, worker: Worker) -> None:
        Thread(target=_keep_alive, args=[worker, self._master], daemon=True).start()
        if worker is self._background_worker:
            _run_background_jobs(self._site, worker)

    def _after_exit(self, _arbiter: Arbiter, worker: Worker) -> None:
        if worker is self._background_worker:
            self._background_worker = None

    def _before_reload(self, _arbiter: Arbiter) -> None:
        """On SIGHUP, gunicorn starts all the new workers before it stops the old ones."""
        self._background_worker = None


def _run_background_jobs(site: Site, worker: Worker) -> NoReturn:
    # Otherwise the port would stay taken while this process finishes its last batch.
    for listener in worker.sockets:
        listener.close()
    try:
        work(site)
    except Exception:
        logger.exception("The background worker failed, and will be started again.")
        time.sleep(_RESTART_SECONDS)
    sys.exit()


def _keep_alive(worker: Worker, master: int) -> None:
    """Send gunicorn the worker's heartbeat, and stop the worker when it should be replaced.

    A thread sends it, so that a long export is not taken for a hang. Only a process in which no
    thread can run misses it.
    """
    is_stopping = False
    with suppress(ValueError):  # Gunicorn closes the heartbeat's file as the worker exits.
        while True:
            worker.notify()
            time.sleep(_HEARTBEAT_SECONDS)
            if not is_stopping and (is_stopping := _should_stop(master)):
                os.kill(os.getpid(), signal.SIGTERM)


def _should_stop(master: int) -> bool:
    if has_stuck_calls():
        logger.warning("A plugin will not stop, so this worker makes way for a new one.")
        return True
    # A master that was killed with -9 could not stop its workers, which would keep the port.
    return os.getppid() != master


def _exit_at_once(_worker: Worker) -> NoReturn:
    """Stop on Ctrl+C. An ordinary exit would first wait for every request's thread."""
    logging.shutdown()
    os._exit(0)


class _GunicornLogger(Logger):  # type: ignore[misc]
    """Sends gunicorn's warnings to our log, in place of its own."""

    def setup(self, _config: object) -> None:
        error_log = logging.getLogger("gunicorn.error")
        error_log.propagate = True
        error_log.setLevel("WARNING")
        error_log.addFilter(_is_not_a_stall)


def _is_not_a_stall(record: logging.LogRecord) -> bool:
    """Cutting off a client that has stalled is no fault of the server's."""
    return not (record.exc_info and isinstance(record.exc_info[1], BlockingIOError))
