"""PostgreSQL as operators run it: read-only for a while, failed over, and behind PgBouncer."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace

import requests

from benchmarks.drills import outages
from benchmarks.drills.course import eventually, open_course
from benchmarks.drills.crowd import Crowd
from grader.settings import Settings
from tests.support.postgresql import Cluster
from tests.support.server import Server, serving


def read_only(settings: Settings, seconds: float, options: Sequence[str] = ()) -> str:
    """First the database is set to read only, and then its server comes back as a standby."""
    with Cluster() as cluster:
        settings = replace(settings, database_url=cluster.create("drill"))
        faults: list[outages.Fault] = [
            lambda server: _not_ready(server, set_read_only(cluster, "drill")),
            lambda server: _not_ready(server, _as_standby(cluster)),
        ]
        return outages.outage(settings, faults, seconds, options)


def failover(settings: Settings, seconds: float, options: Sequence[str] = ()) -> str:
    """The address names a primary and its standby. The primary freezes, and stays frozen."""
    with Cluster() as primary, Cluster(primary=primary) as standby, ExitStack() as lasting:
        primary.execute("ALTER SYSTEM SET synchronous_standby_names = '*'")
        primary.execute("SELECT pg_reload_conf()")
        primary.create("drill")
        url = f"{primary.url('drill')},{standby.folder}"

        @contextmanager
        def fail_over(_: Server) -> Iterator[None]:
            lasting.enter_context(outages.frozen(primary))
            yield
            standby.promote()

        return outages.outage(replace(settings, database_url=url), [fail_over], seconds, options)


def pgbouncer(settings: Settings, attempts: int, options: Sequence[str] = ()) -> str:
    """With no fault at all, every submission must be taken."""
    with _behind_pgbouncer(settings) as (_, pooled):
        course = open_course(pooled)
        with serving(course.settings, *options) as server, Crowd(course, server.url) as crowd:
            crowd.wait_for_attempts(attempts)
            outages.check_that_jobs_run(course)
        return crowd.audit(all_answered=True)


def faults_behind_pgbouncer(settings: Settings, seconds: float, options: Sequence[str] = ()) -> str:
    """PgBouncer goes on taking connections, whatever has become of the server."""
    with _behind_pgbouncer(settings) as (cluster, pooled):
        faults: list[outages.Fault] = [
            lambda _: outages.frozen(cluster),
            lambda _: outages.stopped(cluster, "immediate"),
            lambda server: _not_ready(server, set_read_only(cluster, "drill")),
        ]
        return outages.outage(pooled, faults, seconds, options)


@contextmanager
def set_read_only(cluster: Cluster, name: str) -> Iterator[None]:
    """A session that begins meanwhile stays read-only after the block."""
    cluster.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    end_sessions(cluster, name)
    yield
    cluster.execute(f"ALTER DATABASE {name} RESET default_transaction_read_only")


def end_sessions(cluster: Cluster, name: str) -> None:
    cluster.execute(
        f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'"
    )


@contextmanager
def _as_standby(cluster: Cluster) -> Iterator[None]:
    with outages.stopped(cluster, "fast"):
        (cluster.folder / "data" / "standby.signal").touch()
    yield
    cluster.promote()


@contextmanager
def _not_ready(server: Server, fault: AbstractContextManager[None]) -> Iterator[None]:
    def status() -> int:
        return requests.get(f"{server.url}/readyz", timeout=outages.QUICK_SECONDS).status_code

    with fault:
        yield
        assert {status() for _ in range(10)} == {503}, "/readyz missed the fault."
    eventually(lambda: status() == 200)


@contextmanager
def _behind_pgbouncer(settings: Settings) -> Iterator[tuple[Cluster, Settings]]:
    with Cluster() as cluster, cluster.pgbouncer() as folder:
        url = cluster.create("drill").replace(str(cluster.folder), str(folder))
        yield cluster, replace(settings, database_url=url)
