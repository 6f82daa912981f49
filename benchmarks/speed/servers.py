"""Starts the baseline and the grader, and reads from Linux what their processes use."""

import ctypes
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from ipaddress import ip_network
from pathlib import Path

from benchmarks.speed import baseline
from benchmarks.speed.releases import CURRENT, ROOT, Release
from grader.settings import Settings
from grader.storage.database import database_url
from tests.support.server import children_of, serving

_LIBC = ctypes.CDLL(None)


@dataclass(frozen=True)
class Running:
    port: int
    pid: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def cpu_seconds(self) -> float:
        return cpu_seconds(self.pid)

    def peak_megabytes(self) -> float:
        """The most that any of its workers has had resident, shared pages included."""
        reports = (Path(f"/proc/{pid}/status").read_text() for pid in children_of(self.pid))
        return max(int(text.partition("VmHWM:")[2].split()[0]) for text in reports) * 1024 / 1e6


def cpu_seconds(parent: int) -> float:
    """The processor time that a process and its children have used, even those that have ended."""
    stat = Path(f"/proc/{parent}/stat").read_text().rpartition(")")[2].split()
    seconds = sum(map(int, stat[13:15])) / os.sysconf("SC_CLK_TCK")
    for pid in (parent, *children_of(parent)):
        # /proc counts only hundredths of a second, and a process's own clock nanoseconds.
        clock = ctypes.c_int()
        if _LIBC.clock_getcpuclockid(pid, ctypes.byref(clock)) == 0:
            with suppress(OSError):  # It has just ended.
                seconds += time.clock_gettime(clock.value)
    return seconds


@contextmanager
def grader(
    settings: Settings, release: Release = CURRENT, *, behind_nginx: bool = False
) -> Iterator[Running]:
    """As shipped on two cores, or with the settings in `docs/operations.md`. It logs to a file."""
    options = ("--threads", "1") if behind_nginx else ()
    if behind_nginx:
        settings = replace(settings, trusted_proxies=(ip_network("127.0.0.1"),))
    with (
        (settings.data_dir / "log").open("a") as log,
        serving(settings, *options, program=release.program, log=log) as server,
    ):
        yield Running(int(server.url.rpartition(":")[2]), server.process.pid)


@contextmanager
def baseline_server(settings: Settings) -> Iterator[Running]:
    url = database_url(settings).render_as_string(hide_password=False)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = f"--workers 2 --preload --no-control-socket --bind fd://{listener.fileno()}"
        command = f"-m gunicorn {options} --log-level error {baseline.__name__}:create_app()"
        with subprocess.Popen(
            [sys.executable, *command.split()],
            cwd=ROOT,
            env=os.environ | {baseline.URL_VARIABLE: url},
            pass_fds=[listener.fileno()],
            start_new_session=True,  # as the grader has: Linux shares the cores out by session
        ) as process:
            try:
                yield Running(listener.getsockname()[1], process.pid)
            finally:
                process.terminate()
