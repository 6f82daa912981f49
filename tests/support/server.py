"""The real `grader` command, in a process of its own."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from grader.settings import Settings
from tests.support.programs import need_program

GRADER = Path(sys.executable).with_name("grader")


def variables_for(settings: Settings) -> dict[str, str]:
    """The GRADER_ variables that give these settings."""
    return {
        "GRADER_DATA_DIR": str(settings.data_dir),
        "GRADER_DATABASE_URL": settings.database_url or "",
        "GRADER_SECRET_KEY": settings.secret_key or "",
        "GRADER_EXERCISE_PATH": os.pathsep.join(map(str, settings.exercise_path)),
        "GRADER_PUBLIC_URL": settings.public_url or "",
        "GRADER_RATE_LIMIT": str(settings.rate_limit),
        "GRADER_PLUGIN_SECONDS": str(settings.plugin_seconds),
        "GRADER_TRUSTED_PROXIES": ",".join(map(str, settings.trusted_proxies)),
        "GRADER_METRICS_TOKEN": settings.metrics_token or "",
        "GRADER_LOG_LEVEL": settings.log_level or "",
        "GRADER_LMS_ALLOW_PRIVATE": str(settings.lms_allow_private),
        "GRADER_LMS_ALLOW_HTTP": str(settings.lms_allow_http),
    }


def children_of(pid: int) -> list[int]:
    found = subprocess.run([need_program("pgrep"), "-P", str(pid)], capture_output=True)
    return sorted(map(int, found.stdout.split()))


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[str]
    url: str

    def kill(self) -> None:
        """kill -9 of the master and its workers."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@contextmanager
def serving(
    settings: Settings, *options: str, program: Path = GRADER, log: IO[str] | int | None = None
) -> Iterator[Server]:
    process = subprocess.Popen(
        [program, "serve", "--port", "0", "--workers", "2", *options],
        env=os.environ | variables_for(settings),
        stdout=subprocess.PIPE,
        stderr=log,
        text=True,
        start_new_session=True,
    )
    assert process.stdout
    with process.stdout:
        address = re.search(r"http://\S+:\d+", process.stdout.readline())
        server = Server(process, address[0] if address else "")
        try:
            assert address, "The server did not start."
            yield server
        finally:
            server.kill()
