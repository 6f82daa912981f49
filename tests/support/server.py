"""The real `grader` command, in a process of its own."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

GRADER = Path(sys.executable).with_name("grader")


def variables_for(settings):
    """The GRADER_ variables that give these settings."""
    return {
        "GRADER_DATA_DIR": str(settings.data_dir),
        "GRADER_DATABASE_URL": settings.database_url or "",
        "GRADER_SECRET_KEY": settings.secret_key or "",
        "GRADER_EXERCISE_PATH": os.pathsep.join(map(str, settings.exercise_path)),
        "GRADER_PUBLIC_URL": settings.public_url or "",
        "GRADER_RATE_LIMIT": str(settings.rate_limit),
        "GRADER_LMS_ALLOW_PRIVATE": str(settings.lms_allow_private),
        "GRADER_LMS_ALLOW_HTTP": str(settings.lms_allow_http),
    }


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen
    url: str

    def kill(self):
        """kill -9 of the master and its workers."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@contextmanager
def serving(settings, *options, program=GRADER):
    process = subprocess.Popen(
        [program, "serve", "--port", "0", "--workers", "2", *options],
        env=os.environ | variables_for(settings),
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    with process.stdout:
        address = re.search(r"http://\S+:\d+", process.stdout.readline())
        server = Server(process, address and address[0])
        try:
            assert address, "The server did not start."
            yield server
        finally:
            server.kill()
