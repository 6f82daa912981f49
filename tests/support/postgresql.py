"""Throw-away PostgreSQL clusters and PgBouncers, each reached through a socket in its folder."""

import os
import pwd
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from tests.support.programs import lacking, need_module, need_program


def find_binaries() -> Path:
    """Debian keeps the server's programs off PATH."""
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    versions = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(versions, key=lambda path: float(path.parts[-3]), default=None)
    return newest.parent if newest else lacking("PostgreSQL's initdb is not installed")


class Cluster:
    """Unless it is `durable` it never flushes to disk, which only a power cut would show.

    With a `primary`, it is a standby of that cluster.
    """

    def __init__(self, durable: bool = False, primary: "Cluster | None" = None) -> None:
        self._primary = primary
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
        if self._primary:
            source = self._primary.url("postgres")
            self._run("pg_basebackup", "-d", source, "-R", "--checkpoint=fast", "--no-sync")
        else:
            self._run("initdb", "-U", "grader", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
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

    def promote(self) -> None:
        self._run("pg_ctl", "promote", "--wait")

    @contextmanager
    def pgbouncer(self, pool_size: int = 4) -> Iterator[Path]:
        """In transaction mode. Yields its folder, which takes the cluster's place in an address."""
        program = need_program("pgbouncer")
        with tempfile.TemporaryDirectory(prefix="grader-pgbouncer-") as name:
            folder = Path(name)
            os.chown(folder, self.folder.stat().st_uid, -1)
            (folder / "ini").write_text(
                f"[databases]\n* = host={self.folder} user=grader\n"
                f"[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = 5432\nauth_type = any\n"
                f"pool_mode = transaction\ndefault_pool_size = {pool_size}\n"
                # Each transaction gets another connection, so whatever relies on a session fails.
                "server_round_robin = 1\nserver_login_retry = 1\n"
            )
            with subprocess.Popen([program, "-q", folder / "ini"], **self._account) as process:
                try:
                    while not (folder / ".s.PGSQL.5432").exists():
                        assert process.poll() is None, "PgBouncer did not start."
                        time.sleep(0.02)
                    yield folder
                finally:
                    process.kill()

    @property
    def pid(self) -> int:
        return int((self.folder / "data" / "postmaster.pid").read_text().split()[0])

    def url(self, name: str) -> str:
        return f"postgresql://grader@/{name}?host={self.folder}"

    def create(self, name: str, template: str = "template0") -> str:
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def create_in(self, folder: Path, name: str) -> str:
        """A database whose tables are in a new folder."""
        folder.mkdir()
        os.chown(folder, self.folder.stat().st_uid, -1)
        self.execute(f"CREATE TABLESPACE {name} LOCATION '{folder}'")
        self.execute(f"CREATE DATABASE {name} TABLESPACE {name}")
        return self.url(name)

    def drop(self, name: str) -> None:
        self.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def execute(self, statement: str) -> None:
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
