"""The database goes away under load, and comes back."""

import os
import signal
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

import requests

from benchmarks.drills.course import COURSE, Course, eventually, open_course, opened
from benchmarks.drills.crowd import Crowd
from grader.services.base.jobs import leave_to_workers, view_job
from grader.services.base.rights import OPERATOR
from grader.services.demo import start_demo
from grader.settings import Settings
from tests.support.postgresql import Cluster
from tests.support.programs import need_program
from tests.support.server import Server, children_of, serving

# A fault lasts as long as its block.
Fault = Callable[[Server], AbstractContextManager[object]]

QUICK_SECONDS = 8
_TMPFS_BYTES = 32 * 2**20


def outage(
    settings: Settings, faults: Sequence[Fault], seconds: float, options: Sequence[str] = ()
) -> str:
    course = open_course(settings)
    with serving(course.settings, *options) as server:
        with Crowd(course, server.url) as crowd:
            crowd.wait_for_attempts()
            recovery = max(_endure(server, crowd, fault, seconds) for fault in faults)
        check_that_jobs_run(course)
        assert course.send("prof", f"{server.url}{COURSE}/gradebook").ok
    slowest = crowd.slowest_refusal()
    assert slowest < QUICK_SECONDS, f"A 503 took {slowest:.1f} s."
    return f"slowest 503 {slowest:.1f} s, back in {recovery:.1f} s; {crowd.audit(503)}"


def _endure(server: Server, crowd: Crowd, fault: Fault, seconds: float) -> float:
    """Returns how long it took, after the fault, until attempts were stored again."""
    with fault(server):
        crowd.wait_for_refusals()
        time.sleep(seconds)
        assert requests.get(f"{server.url}/healthz", timeout=QUICK_SECONDS).ok
    mended = time.monotonic()
    crowd.wait_for_attempts()
    return time.monotonic() - mended


@contextmanager
def stopped(cluster: Cluster, mode: str) -> Iterator[None]:
    """`immediate` is a crash, after which PostgreSQL replays its log."""
    cluster.stop(mode)
    try:
        yield
    finally:
        cluster.start()


@contextmanager
def frozen(cluster: Cluster) -> Iterator[None]:
    os.kill(cluster.pid, signal.SIGSTOP)
    processes = [cluster.pid, *children_of(cluster.pid)]
    try:
        _tell(processes, signal.SIGSTOP)
        yield
    finally:
        _tell(processes, signal.SIGCONT)


@contextmanager
def locked(settings: Settings) -> Iterator[None]:
    """Another program sits in a transaction on the SQLite file."""
    with closing(sqlite3.connect(settings.data_dir / "grader.sqlite3", timeout=30)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def small_disk(folder: Path) -> Iterator[Fault]:
    """Yields the fault that fills it. Without the right to mount, files just cannot grow."""
    folder.mkdir(parents=True)
    mount = ["mount", "-t", "tmpfs", "-o", f"size={_TMPFS_BYTES}", "tmpfs", str(folder)]
    if subprocess.run(mount, capture_output=True).returncode:
        yield size_limited
        return
    try:
        yield lambda _: _filled(folder / "ballast")
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def size_limited(server: Server) -> Iterator[None]:
    def limit(size: str) -> None:
        for pid in children_of(server.process.pid):
            subprocess.run(
                [need_program("prlimit"), f"--pid={pid}", f"--fsize={size}:"], check=True
            )

    limit("4096")
    yield
    limit("unlimited")


@contextmanager
def _filled(ballast: Path) -> Iterator[None]:
    with suppress(OSError):
        ballast.write_bytes(bytes(_TMPFS_BYTES))
    yield
    ballast.unlink()


def _tell(processes: list[int], number: signal.Signals) -> None:
    for pid in processes:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def check_that_jobs_run(course: Course) -> None:
    with opened(course.settings) as site:
        job = start_demo(site, OPERATOR, students=1, keep_running=leave_to_workers).job
        eventually(lambda: view_job(site, OPERATOR, "demo", job.id).state == "done")
