"""A throw-away PostgreSQL cluster, reached through a socket in its own folder."""

import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Self

from tests.support.programs import lacking, need_module


def find_binaries() -> Path:
    """Debian keeps the server's programs off PATH."""
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    versions = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(versions, key=lambda path: float(path.parts[-3]), default=None)
    return newest.parent if newest else lacking("PostgreSQL's initdb is not installed")


class Cluster:
    """Unless it is `durable` it never flushes to disk, which only a power cut would show."""

    def __init__(self, durable: bool = False) -> None:
        self.binaries = find_binaries()
        self._psycopg = need_module("psycopg")
        self.folder = Path(tempfile.mkdtemp(prefix="grader-pg-"))
        self._options = f"-c listen_addresses='' -k {self.folder} -c fsync={durable}"
        self._account: dict[str, Any] = {}
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)

    def __enter__(self) -> Self:
        self._run("initdb", "-U", "grader", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if (self.folder / "data" / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self.folder)

    def start(self) -> None:
        self._run("pg_ctl", "start", "--wait", "-l", "log", "-o", self._options)

    def stop(self, mode: str = "fast") -> None:
        self._run("pg_ctl", "stop", "--wait", "-m", mode)

    @property
    def pid(self) -> int:
        return int((self.folder / "data" / "postmaster.pid").read_text().split()[0])

    def url(self, name: str) -> str:
        return f"postgresql://grader@/{name}?host={self.folder}"

    def create(self, name: str, template: str = "template0") -> str:
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def create_in(self, folder: Path, name: str) -> str:
        """A database whose tables are in a new folder."""
        folder.mkdir()
        os.chown(folder, self.folder.stat().st_uid, -1)
        self._execute(f"CREATE TABLESPACE {name} LOCATION '{folder}'")
        self._execute(f"CREATE DATABASE {name} TABLESPACE {name}")
        return self.url(name)

    def drop(self, name: str) -> None:
        self._execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _execute(self, statement: str) -> None:
        with self._psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, program: str, *arguments: str) -> None:
        command: list[Path | str] = [
            self.binaries / program,
            *arguments,
            "-D",
            self.folder / "data",
        ]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, timeout=120, **self._account
        )
        assert done.returncode == 0, done.stdout + done.stderr
