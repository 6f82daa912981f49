"""Starts the baseline and the grader, and reads from Linux what their processes use."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from ipaddress import ip_network
from pathlib import Path

from benchmarks.speed import baseline
from grader.settings import Settings
from grader.storage.database import database_url
from tests.support.server import children_of, serving

_ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Running:
    port: int
    pid: int

    def cpu_seconds(self) -> float:
        """Of its workers, so far."""
        stats = (Path(f"/proc/{pid}/stat").read_text() for pid in children_of(self.pid))
        ticks = sum(int(each) for stat in stats for each in stat.rpartition(")")[2].split()[11:13])
        return ticks / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> float:
        """The most that any of its workers has had resident, shared pages included."""
        reports = (Path(f"/proc/{pid}/status").read_text() for pid in children_of(self.pid))
        return max(int(text.partition("VmHWM:")[2].split()[0]) for text in reports) * 1024 / 1e6


@contextmanager
def grader(settings: Settings, *, behind_nginx: bool = False) -> Iterator[Running]:
    """As shipped on two cores, or with the settings in `docs/operations.md`. It logs to a file."""
    options = ("--threads", "1") if behind_nginx else ()
    if behind_nginx:
        settings = replace(settings, trusted_proxies=(ip_network("127.0.0.1"),))
    with (
        (settings.data_dir / "log").open("a") as log,
        serving(settings, *options, log=log) as server,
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
            cwd=_ROOT,
            env=os.environ | {baseline.URL_VARIABLE: url},
            pass_fds=[listener.fileno()],
            start_new_session=True,  # as the grader has: Linux shares the cores out by session
        ) as process:
            try:
                yield Running(listener.getsockname()[1], process.pid)
            finally:
                process.terminate()
