"""Voiding and restoring steps. Expected grades are worked out by hand from each step's score."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import pytest

from benchmarks.drills.course import opened
from grader.services.base.jobs import leave_to_workers
from grader.services.base.rights import OPERATOR
from grader.services.coursework.worksheets import ProblemAddress
from grader.services.regrades import regrading
from grader.services.worker import resume_job
from grader.web.app import create_app
from tests.storage.test_frozen_dumps import thaw
from tests.support.clock import Clock
from tests.support.databases import on_sqlite
from tests.support.freezing import DUMPS
from tests.support.school import (
    ASSIGNMENT,
    COURSE,
    NO_RELU,
    PROBLEM,
    RIGHT,
    TEXTBOOK,
    Client,
    wrong_y,
)

VOID = f"{PROBLEM}/voided-steps"
NEVER_LOWER = {"only_raise": True}


def reweigh(classroom, **weights):
    classroom.prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK | {"weights": weights}]})


@on_sqlite
@pytest.mark.parametrize(
    "steps", [("probabilities", "loss"), ("loss", "probabilities")], ids="-".join
)
def test_voiding_all_but_the_one_right_step_gives_full_marks(classroom, steps):
    classroom.assign(TEXTBOOK | {"exercise": "softmax-loss", "points": 10})
    # The loss and one probability of three are left blank.
    classroom.ada.submit({"probabilities": [None, 0.231, 0.140], "grad": [0.629, -0.769, 0.140]})
    for step in steps:
        classroom.prof.put(f"{VOID}/{step}", NEVER_LOWER)
    assert classroom.grade() == 10


def test_never_lower_holds_through_other_voids_and_a_regrade(classroom):
    prof = classroom.prof
    classroom.assign()
    classroom.ada.submit(NO_RELU)  # z scores 1, h 1/2 and y 1.
    counts = prof.put(f"{VOID}/z", NEVER_LOWER)["counts"]
    assert (classroom.grade(), counts["kept_higher"], counts["remarked"]) == (10, 1, 0)
    assert set(prof.post(f"{ASSIGNMENT}/regrades", {"apply": True}, 200)["counts"].values()) == {0}
    prof.put(f"{VOID}/y")
    assert classroom.grade() == 6
    prof.delete(f"{VOID}/y", 200)
    assert classroom.grade() == 10


@on_sqlite
def test_steps_may_be_restored_in_any_order(classroom):
    classroom.assign()
    classroom.ada.submit(NO_RELU)
    classroom.prof.put(f"{VOID}/h", NEVER_LOWER)
    classroom.prof.put(f"{VOID}/z")
    assert classroom.grade() == 12
    classroom.prof.delete(f"{VOID}/h", 200)
    assert classroom.grade() == 9
    classroom.prof.delete(f"{VOID}/z", 200)
    assert classroom.grade() == 10


@on_sqlite
def test_restoring_brings_in_no_weight_that_changed_meanwhile(classroom):
    classroom.assign()
    before = classroom.ada.submit(wrong_y(0))
    classroom.prof.put(f"{VOID}/y")
    reweigh(classroom, y=2)
    classroom.bob.submit(wrong_y(0))
    reweigh(classroom, y=10)
    classroom.prof.delete(f"{VOID}/y", 200)
    assert (classroom.grade("ada"), classroom.grade("bob")) == (8, 6)
    assert classroom.ada.get("/attempts")["items"] == [before]


@on_sqlite
def test_restoring_a_step_that_is_not_voided_changes_nothing(classroom):
    classroom.assign()
    classroom.ada.submit(wrong_y(0))
    reweigh(classroom, y=10)
    classroom.prof.delete(f"{VOID}/y", 200)
    assert classroom.grade() == 8


@on_sqlite
def test_a_restore_that_never_lowers_outlasts_a_later_void(classroom):
    classroom.assign()
    attempt = classroom.ada.submit(NO_RELU)
    classroom.prof.put(f"{VOID}/h")
    classroom.prof.delete(f"{VOID}/h?only_raise=true", 200)
    assert classroom.ada.get(f"/attempts/{attempt['id']}")["first_error"] == "h"
    classroom.prof.put(f"{VOID}/z")
    assert classroom.grade() == 9
    classroom.prof.delete(f"{VOID}/z", 200)
    assert classroom.grade() == 12
    classroom.prof.delete(f"{VOID}/h", 200)
    assert classroom.grade() == 10


@on_sqlite
def test_a_void_that_runs_after_its_restore_does_nothing(classroom):
    classroom.assign()
    classroom.ada.submit(wrong_y(0))
    address = ProblemAddress("nn", "hw", "p")
    slow = regrading.void_step(
        classroom.site, OPERATOR, address, "y", keep_running=leave_to_workers
    )
    classroom.prof.delete(f"{VOID}/y", 200)
    resume_job(classroom.site, Event(), slow.id)
    assert classroom.grade() == 8


@on_sqlite
def test_a_voided_step_is_nobody_s_first_error(classroom):
    classroom.assign()
    old = classroom.ada.submit(NO_RELU | {"y": 50})
    classroom.prof.put(f"{VOID}/h", NEVER_LOWER)
    new = classroom.bob.submit(NO_RELU)
    classroom.member("cy").submit(NO_RELU)
    assert classroom.ada.get(f"/attempts/{old['id']}")["first_error"] == "y"
    assert (new["first_error"], new["score"], new["steps"]["h"]["voided"]) == (None, 1, True)
    [insight] = classroom.prof.get(f"{ASSIGNMENT}/insight")["problems"]
    tallies = [(step["name"], step["voided"], step["first_errors"]) for step in insight["steps"]]
    assert tallies == [("z", False, 0), ("h", True, 0), ("y", False, 1)]
    assert not insight["mistakes"]
    [flags] = classroom.prof.get(f"{ASSIGNMENT}/flags")["problems"]
    assert flags["shared_answers"] == flags["doubtful_steps"] == []


def test_one_void_sent_many_times_is_one_job(classroom):
    classroom.assign()
    classroom.ada.submit(wrong_y(0))
    for method, moved in (("PUT", "raised"), ("DELETE", "lowered")):
        with ThreadPoolExecutor(4) as pool:
            replies = list(pool.map(classroom.prof.send, [method] * 4, [f"{VOID}/y"] * 4))
        again = classroom.prof.send(method, f"{VOID}/y", expect=200)
        assert {reply.json["id"] for reply in replies} == {again["id"]}
        assert again["counts"][moved] == 1
    log = classroom.prof.get(f"{COURSE}/audit-log")["items"]
    assert [e["action"] for e in log if "step" in e["action"]] == ["step.restored", "step.voided"]


@pytest.fixture
def upgraded(tmp_path):
    """The dump in which y is voided. Ada's steps score 1, 1/2 and 1, and Bob's 1, 1 and 0."""

    def upgrade(*statements):
        with opened(thaw("0003", tmp_path / "old", *statements)) as site:
            token = json.loads((DUMPS / "0003.json").read_text())["tokens"]["root"]
            return Client(create_app(replace(site, clock=Clock())), token)

    return upgrade


def grades(root):
    return [row["grades"]["hw"] for row in root.get(f"{COURSE}/gradebook")["items"]]


def test_a_void_that_overwrote_a_weight_is_restored_to_the_earlier_mark_s(upgraded):
    root = upgraded("""UPDATE problems SET weights = '{"y": 10}';""")
    assert grades(root) == [9, 12]
    [insight] = root.get(f"{ASSIGNMENT}/insight")["problems"]
    assert [step["first_errors"] for step in insight["steps"]] == [0, 1, 0]
    root.delete(f"{VOID}/y", 200)
    assert grades(root) == [10, 8]
    assert root.post(f"{PROBLEM}/attempts", {"answers": RIGHT})["score"] == 1


def test_a_mark_that_an_old_void_left_higher_is_voided_all_the_same(upgraded):
    root = upgraded("DELETE FROM marks WHERE id = 4;")
    assert grades(root) == [10, 12]
    root.put(f"{VOID}/z")
    assert grades(root) == [6, 12]
    root.delete(f"{VOID}/z", 200)
    assert grades(root) == [10, 12]
