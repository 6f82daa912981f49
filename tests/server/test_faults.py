"""Short forms of the drills. Each drill holds its own assertions, and says what it saw."""

import os
import signal
import socket
import time
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
import requests

from benchmarks.drills import hanging, limits, outages, postgresql, stopping
from benchmarks.drills.course import eventually, open_course
from grader.settings import Settings
from tests.support.databases import on_sqlite
from tests.support.postgresql import Cluster
from tests.support.server import children_of, serving

WHOLE = "none lost or doubled"


@on_sqlite
@pytest.mark.slow
def test_kill_9_under_load_loses_and_doubles_nothing(settings):
    assert WHOLE in stopping.kill_9(settings, times=1)


@on_sqlite
@pytest.mark.slow
def test_sigterm_lets_requests_finish(settings):
    assert WHOLE in stopping.terminate(settings, ("--threads", "1"))


def is_free(port):
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


@on_sqlite
@pytest.mark.slow
def test_sync_workers_free_the_port_once_their_master_is_killed(settings):
    with serving(settings, "--threads", "1", "--workers", "1") as server:
        assert requests.get(f"{server.url}/healthz", timeout=30).ok
        time.sleep(0.2)
        server.process.kill()
        assert eventually(lambda: is_free(urlsplit(server.url).port), 6)


@pytest.mark.slow
def test_postgresql_crashes_and_then_freezes_under_load(tmp_path):
    with Cluster() as cluster:
        settings = Settings(tmp_path, cluster.create("grader"))
        faults = [
            lambda _: outages.stopped(cluster, "immediate"),
            lambda _: outages.frozen(cluster),
        ]
        assert WHOLE in outages.outage(settings, faults, seconds=0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "drill", [postgresql.read_only, postgresql.failover, postgresql.faults_behind_pgbouncer]
)
def test_postgresql_as_operators_run_it_recovers_under_load(tmp_path, drill):
    assert WHOLE in drill(Settings(tmp_path), seconds=0)


@pytest.mark.slow
def test_a_full_disk_refuses_attempts_until_there_is_room(tmp_path):
    with outages.small_disk(tmp_path / "data") as fill:
        assert WHOLE in outages.outage(Settings(tmp_path / "data"), [fill], seconds=0)


@on_sqlite
@pytest.mark.slow
def test_a_worker_stuck_in_a_plugin_keeps_the_attempt_and_is_replaced(settings):
    assert WHOLE in hanging.in_web_worker(replace(settings, plugin_seconds=1), "sleep")


@on_sqlite
@pytest.mark.slow
def test_limits_refuse_just_past_them_and_not_before(settings):
    assert limits.edges(settings, limits.QUICK).count("at the limit") == 6


@on_sqlite
@pytest.mark.slow
def test_ctrl_c_does_not_wait_for_a_client_that_has_stalled(settings):
    with serving(settings, "--workers", "1") as server:
        assert requests.get(f"{server.url}/healthz", timeout=30).ok
        with socket.create_connection(("127.0.0.1", urlsplit(server.url).port)) as stalled:
            stalled.sendall(b"GET /healthz HTTP/1.1\r\n")
            time.sleep(0.5)
            os.killpg(server.process.pid, signal.SIGINT)
            assert server.process.wait(10) == 0


@on_sqlite
@pytest.mark.slow
def test_jobs_still_run_after_sighup_has_replaced_every_worker(settings):
    course = open_course(settings)
    with serving(settings, "--workers", "1") as server:
        old = eventually(lambda: len(both := children_of(server.process.pid)) == 2 and both)
        server.process.send_signal(signal.SIGHUP)
        eventually(lambda: not set(old) & set(children_of(server.process.pid)))
        outages.check_that_jobs_run(course)
        assert requests.get(f"{server.url}/healthz", timeout=30).ok
