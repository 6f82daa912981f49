import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from threading import Event

import pytest

from grader.services.base import jobs
from grader.services.base.jobs import leave_to_workers, run_job, view_job
from grader.services.base.rights import OPERATOR
from grader.services.base.site import system_clock
from grader.services.demo import start_demo
from grader.services.regrades import regrading
from grader.services.worker import resume_job
from grader.storage.migrations import migrate
from grader.storage.queue import has_queue
from tests.support.databases import on_sqlite
from tests.support.programs import need_program
from tests.support.school import ASSIGNMENT, RIGHT, TEXTBOOK
from tests.support.server import GRADER, serving, variables_for


@pytest.fixture
def waiting(classroom, monkeypatch):
    """A queued regrade that raises Ada and Bob from 8 to 12, one in each batch."""
    monkeypatch.setattr(regrading, "MOST_STUDENTS", 1)
    classroom.assign()
    for student in (classroom.ada, classroom.bob):
        student.submit({**RIGHT, "y": 3.04})
    classroom.prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK | {"atol": 0.05}]})
    return regrading.regrade(
        classroom.site, OPERATOR, "nn", "hw", apply=True, keep_running=leave_to_workers
    ).id


def eventually(look, seconds=40):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return found


def test_of_workers_that_race_for_a_job_one_gets_it(site, waiting):
    with ThreadPoolExecutor(8) as pool:
        claims = list(pool.map(lambda _: jobs.claim_job(site, waiting), range(16)))
    assert len(list(filter(None, claims))) == 1


def test_a_worker_that_fell_silent_is_replaced_and_can_write_no_more(classroom, clock, waiting):
    site = classroom.site
    silent = regrading.regrade_batch(site, jobs.claim_job(site, waiting))
    assert (classroom.grade("ada"), classroom.grade("bob")) == (12, 8)
    assert jobs.unattended_jobs(site) == []
    clock.advance(minutes=1)
    assert jobs.unattended_jobs(site) == [waiting]
    heir = jobs.claim_job(site, waiting)
    with pytest.raises(jobs.LeaseLost):
        regrading.regrade_batch(site, silent)
    assert classroom.grade("bob") == 8
    job = run_job(site, heir, regrading.regrade_batch, lambda _: True)
    assert (job.state, job.done, job.outcome["raised"], classroom.grade("bob")) == (
        "done",
        2,
        2,
        12,
    )


def test_a_batch_that_outlasts_the_lease_keeps_it_until_it_hangs(
    classroom, clock, waiting, monkeypatch
):
    monkeypatch.setattr(jobs, "RENEW_SECONDS", 0.01)
    monkeypatch.setattr(jobs, "HUNG_SECONDS", 0.5)
    site = replace(classroom.site, settings=replace(classroom.site.settings, plugin_seconds=0))
    heirs = []

    def is_kept():
        jobs.note_progress()
        return jobs.unattended_jobs(site) == []

    def slow_and_then_hung(site, running):
        for _ in range(4):
            clock.advance(minutes=1)
            eventually(is_kept, seconds=5)
            assert jobs.claim_job(site, waiting) is None
        time.sleep(1)
        clock.advance(minutes=1)
        time.sleep(0.1)
        heirs.append(jobs.claim_job(site, waiting))
        return regrading.regrade_batch(site, running)

    run_job(site, jobs.claim_job(site, waiting), slow_and_then_hung, lambda _: True)
    assert classroom.grade("ada") == 8
    assert run_job(site, heirs[0], regrading.regrade_batch, lambda _: True).state == "done"


def test_submissions_and_edits_go_on_while_a_batch_is_marked(classroom, waiting, monkeypatch):
    meanwhile = [
        lambda: classroom.ada.submit({**RIGHT, "y": 3.09}),
        lambda: classroom.prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK | {"atol": 0.1}]}),
    ]

    def remark(*arguments, real=regrading.remark):
        found = real(*arguments)
        if meanwhile:
            meanwhile.pop(0)()
        return found

    monkeypatch.setattr(regrading, "remark", remark)
    resume_job(classroom.site, Event(), waiting)
    assert [attempt["score"] for attempt in classroom.prof.get("/attempts")["items"]] == [1, 1, 1]
    assert classroom.grade() == 12


@on_sqlite
def test_a_job_that_kills_every_worker_is_given_up(site, clock, waiting):
    for _ in range(jobs.MOST_TRIES):
        assert jobs.claim_job(site, waiting)
        clock.advance(minutes=1)
    assert jobs.claim_job(site, waiting) is None
    assert view_job(site, OPERATOR, "nn", waiting).state == "failed"


@on_sqlite
def test_a_large_regrade_is_a_job_to_poll(classroom, waiting, monkeypatch):
    monkeypatch.setattr(regrading, "SMALL", 1)
    reply = classroom.prof.post(f"{ASSIGNMENT}/regrades", {}, None)
    assert (reply.status_code, reply.json["state"], reply.json["total"]) == (202, "queued", 2)
    resume_job(classroom.site, Event(), reply.json["id"])
    place = reply.headers["Location"].removeprefix("/api/v1")
    first = classroom.prof.get(place, limit=1)
    second = classroom.prof.get(place, limit=1, cursor=first["next"])
    assert [page["changes"][0]["username"] for page in (first, second)] == ["ada", "bob"]
    assert (second["state"], second["next"]) == ("done", None)


@on_sqlite
def test_a_lost_queue_is_made_again(site):
    Path(f"{site.database.file}.queue").unlink()
    migrate(site.database)
    assert has_queue(site.database)


@pytest.mark.slow
def test_a_killed_worker_s_job_resumes_and_does_nothing_twice(site, settings, school):
    now = replace(site, clock=system_clock)
    job_id = start_demo(now, OPERATOR, students=25).job.id
    worker = subprocess.Popen([GRADER, "worker"], env=os.environ | variables_for(settings))
    try:
        eventually(lambda: view_job(site, OPERATOR, "demo", job_id).done)
    finally:
        worker.kill()
        worker.wait()
    cut = view_job(site, OPERATOR, "demo", job_id)
    assert (cut.state, cut.done < cut.total) == ("running", True)
    # The test's clock is years ahead, so by it the dead worker's lease has run out.
    assert jobs.unattended_jobs(site) == [job_id]
    resume_job(site, Event(), job_id)
    assert view_job(site, OPERATOR, "demo", job_id).state == "done"
    admin = school.account("admin", "admin")
    rows = admin.get("/attempts", limit=500)["items"]
    sent = {(a["username"], a["assignment"], a["problem"], a["submitted_at"]) for a in rows}
    assert len(sent) == len(rows) > 25


@on_sqlite
@pytest.mark.slow
def test_the_server_keeps_a_worker_alive_that_sweeps_and_dies_with_it(site, settings):
    def children():
        found = subprocess.run([pgrep, "-P", str(server.process.pid)], capture_output=True)
        return sorted(map(int, found.stdout.split()))

    def is_running(pid):
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
        return state.strip()[:1] not in (b"", b"Z")

    pgrep = need_program("pgrep")
    with serving(settings, "--workers", "1") as server:
        first = eventually(lambda: len(both := children()) == 2 and both)
        for pid in first:
            os.kill(pid, signal.SIGKILL)
        second = eventually(lambda: len(both := set(children()) - set(first)) == 2 and both)
        # A maker that dies before it has told anyone: only the sweep can find this job.
        past = replace(site, clock=lambda: system_clock() - jobs.LEASE_TERM)
        with pytest.raises(SystemExit):
            start_demo(past, OPERATOR, students=2, keep_running=sys.exit)
        eventually(lambda: view_job(site, OPERATOR, "demo", 1).state == "done")
        server.process.kill()
        eventually(lambda: not any(map(is_running, second)), 15)
