"""Applying a regrade's preview does what the preview showed, once, or is refused."""

import re
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from grader.services.base.jobs import leave_to_workers
from grader.services.base.rights import OPERATOR
from grader.services.regrades import regrading
from grader.services.worker import resume_job
from tests.support import changing_plugin
from tests.support.changing_plugin import EDITIONS, by_hand, install
from tests.support.commands import grader
from tests.support.databases import on_sqlite
from tests.support.school import ASSIGNMENT, COURSE, PROBLEM, RIGHT, TEXTBOOK
from tests.support.server import variables_for

REGRADES = f"{ASSIGNMENT}/regrades"
NEAR = {**RIGHT, "y": 3.04}


def tolerate(classroom, atol):
    classroom.prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK | {"atol": atol}]})


def preview(classroom, **options):
    return classroom.prof.post(REGRADES, options, 200)["id"]


def apply(classroom, job, expect=200):
    return classroom.prof.post(f"{REGRADES}/{job}/apply", {"reason": "Too strict."}, expect)


@pytest.fixture
def raising(classroom):
    """A preview that raises Ada from 8 to 12."""
    classroom.assign()
    classroom.ada.submit(NEAR)
    tolerate(classroom, 0.05)
    return preview(classroom)


def test_a_preview_applied_many_times_is_one_job(classroom, raising):
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: apply(classroom, raising, None), range(4)))
    tolerate(classroom, 0.001)
    again = apply(classroom, raising)
    assert {reply.json["id"] for reply in replies} == {again["id"]}
    assert [(move["before"], move["after"]) for move in again["changes"]] == [(8, 12)]
    assert classroom.prof.get(f"{REGRADES}/{raising}")["applied_by"] == again["id"]
    log = classroom.prof.get(f"{COURSE}/audit-log")["items"]
    assert [e["reason"] for e in log if e["action"] == "regrade.applied"] == ["Too strict."]
    assert classroom.grade() == 12


@on_sqlite
@pytest.mark.parametrize(
    "change",
    [
        lambda room: tolerate(room, 0.001),
        lambda room: room.prof.put(f"{PROBLEM}/voided-steps/z"),
        lambda room: room.prof.post(REGRADES, {"apply": True}, 200),
        lambda room: room.prof.put(f"{ASSIGNMENT}/overrides/ada", {"points": 1, "reason": "Why"}),
    ],
    ids=["tolerance", "void", "regrade", "override"],
)
def test_a_preview_is_refused_after_a_change(classroom, raising, change):
    change(classroom)
    before = classroom.grade()
    assert "Preview again" in str(apply(classroom, raising, 409))
    assert classroom.grade() == before


@on_sqlite
def test_only_a_finished_preview_can_be_applied(classroom, raising):
    queued = regrading.regrade(classroom.site, OPERATOR, "nn", "hw", keep_running=leave_to_workers)
    apply(classroom, queued.id, 409)
    apply(classroom, apply(classroom, raising)["id"], 409)
    apply(classroom, 999, 404)


@on_sqlite
def test_students_may_submit_between_the_preview_and_its_use(classroom, raising):
    classroom.ada.submit({"z": [1, -1], "h": [1, None], "y": 3})
    classroom.bob.submit(NEAR)
    assert classroom.grade() == 10
    assert apply(classroom, raising)["counts"]["skipped"] == 0
    assert (classroom.grade("ada"), classroom.grade("bob")) == (12, 12)


@on_sqlite
def test_a_preview_keeps_its_options(classroom):
    classroom.assign(TEXTBOOK | {"atol": 0.05})
    classroom.ada.submit(NEAR)
    tolerate(classroom, 0.001)
    assert apply(classroom, preview(classroom, only_raise=True))["counts"]["kept_higher"] == 1
    assert classroom.grade() == 12


@on_sqlite
def test_a_change_while_the_job_waits_lowers_nobody(classroom):
    classroom.assign(TEXTBOOK | {"atol": 0.05})
    classroom.ada.submit(NEAR)
    site, quiet = classroom.site, preview(classroom)
    job = regrading.apply_preview(site, OPERATOR, "nn", "hw", quiet, keep_running=leave_to_workers)
    tolerate(classroom, 0.001)
    resume_job(site, Event(), job.id)
    assert classroom.prof.get(f"{REGRADES}/{job.id}")["counts"]["skipped"] == 1
    assert classroom.grade() == 12


@on_sqlite
def test_a_changed_exercise_lowers_nobody_with_a_new_version_or_without(
    classroom, tmp_path, monkeypatch
):
    monkeypatch.setitem(EDITIONS, "unnumbered", {"version": 1})
    install(classroom, tmp_path, "subtracts-the-bias")
    classroom.assign(changing_plugin.PROBLEM)
    classroom.ada.submit(by_hand(classroom.ada.get(PROBLEM)["config"], bias_sign=-1))
    quiet = preview(classroom)
    install(classroom, tmp_path, "corrected")
    apply(classroom, quiet, 409)
    install(classroom, tmp_path, "unnumbered")
    assert apply(classroom, quiet)["counts"]["skipped"] == 1
    assert classroom.grade() == 12


@on_sqlite
def test_the_command_applies_the_preview_that_it_printed(classroom, settings, raising):
    def run(*options):
        return grader("regrade", "nn", "hw", *options, env=variables_for(settings))

    stale = re.search(r"--apply --preview \d+", run().stdout)[0].split()
    tolerate(classroom, 0.06)
    refused = run(*stale)
    assert (refused.exit_code, "Preview again" in refused.stderr) == (2, True)
    fresh = re.search(r"--apply --preview \d+", run().stdout)[0].split()
    assert run(*fresh, "--only-raise").exit_code == 2
    assert classroom.grade() == 8
    assert "ada\t8 -> 12" in run(*fresh).stdout
    assert classroom.grade() == 12
