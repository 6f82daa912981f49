"""A throw-away PostgreSQL cluster, reached through a socket in its own folder."""

import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.support.programs import lacking, need_module


def find_binaries():
    """Debian keeps the server's programs off PATH."""
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    versions = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(versions, key=lambda path: float(path.parts[-3]), default=None)
    return newest.parent if newest else lacking("PostgreSQL's initdb is not installed")


class Cluster:
    """Unless it is `durable` it never flushes to disk, which only a power cut would show."""

    def __init__(self, durable=False):
        self.binaries = find_binaries()
        self._psycopg = need_module("psycopg")
        self.folder = Path(tempfile.mkdtemp(prefix="grader-pg-"))
        self._options = f"-c listen_addresses='' -k {self.folder} -c fsync={durable}"
        self._account = {}
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)

    def __enter__(self):
        self._run("initdb", "-U", "grader", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "-l", "log", "-o", self._options)

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", "--wait", "-m", mode)

    def url(self, name):
        return f"postgresql://grader@/{name}?host={self.folder}"

    def create(self, name, template="template0"):
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def drop(self, name):
        self._execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _execute(self, statement):
        with self._psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, program, *arguments):
        command = [self.binaries / program, *arguments, "-D", self.folder / "data"]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, timeout=120, **self._account
        )
        assert done.returncode == 0, done.stdout + done.stderr
