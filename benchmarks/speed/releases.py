"""The code that is measured: this checkout, and an earlier commit beside it."""

import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.server import GRADER

ROOT = Path(__file__).parents[2]
EARLIER_COMMIT = "7559e29"


@dataclass(frozen=True)
class Release:
    """`program` is its `grader` command."""

    name: str
    program: Path


CURRENT = Release("now", GRADER)


@contextmanager
def checked_out(commit: str) -> Iterator[Release]:
    """It runs on this environment's libraries, so only our own code differs."""
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
    if archive.returncode:
        sys.exit(f"Git has no commit {commit} here. Run `git fetch --unshallow`, or pass --alone.")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
        # With -c, Python looks in the current folder before it looks at what is installed.
        start = shlex.join([sys.executable, "-c", "from grader.cli.main import main; main()"])
        program = Path(folder, "start")
        program.write_text(f'#!/bin/sh\ncd {shlex.quote(folder)} && exec {start} "$@"\n')
        program.chmod(0o700)
        yield Release(commit, program)
