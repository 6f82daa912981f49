"""Timed quizzes over REST: the server keeps the time, and marks what is saved when it ends."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from grader.services.base.rights import OPERATOR
from grader.services.coursework import collecting
from grader.services.coursework.saving import save_answers
from grader.services.coursework.submitting import submit
from grader.services.coursework.worksheets import ProblemAddress
from grader.services.people.personal_data import export_person
from grader.services.people.tokens import authenticate
from tests.support import changing_plugin
from tests.support.changing_plugin import by_hand, install
from tests.support.databases import on_sqlite
from tests.support.quizzes import SAVED, collect_all, start
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, PROBLEM, RIGHT, TEXTBOOK, wrong_y


@pytest.fixture
def run_out(classroom, clock):
    def run_out(minutes=20):
        clock.advance(minutes=minutes)
        collect_all(classroom.site)

    return run_out


def sitting(classroom, problem=TEXTBOOK, **settings):
    classroom.assign(problem, time_limit=20, **settings)
    start(classroom.ada)
    return classroom.ada


def attempts(student):
    return student.get("/attempts")["items"]


def test_nothing_of_the_problems_is_told_before_the_start(classroom, clock):
    ada = classroom.ada
    classroom.assign(TEXTBOOK | {"title": "Secret"}, time_limit=20, help="always")
    for path in (PROBLEM, f"{PROBLEM}/solution", SAVED, f"{PROBLEM}/pictures/net.png"):
        ada.get(path, 403)
    ada.submit(RIGHT, 403)
    ada.put(SAVED, {"answers": RIGHT}, 403)
    ada.post(f"{PROBLEM}/help", {"kind": "rule", "step": "h"}, 403)
    ada.post(f"{ASSIGNMENT}/finish", expect=403)
    classroom.integration("submit").get(PROBLEM, 403, username="ada")
    for path in (ASSIGNMENT, f"{COURSE}/assignments"):
        told = ada.send("GET", path).text
        assert ("Secret" in told, "mlp-forward" in told, '"p"' in told) == (False, False, False)
    assert classroom.ta.get(PROBLEM)["preview"]

    ends = clock.after(minutes=20)
    assert start(ada)["ends_at"] == ends
    clock.advance(minutes=5)
    assert start(ada)["ends_at"] == ada.get(PROBLEM)["ends_at"] == ends
    classroom.bob.get(PROBLEM, 403)
    clock.advance(hours=1)
    assert start(ada)["ends_at"] == ends


@on_sqlite
def test_who_can_start_and_when(classroom, clock):
    classroom.assign(slug="plain")
    start(classroom.ada, 409, f"{COURSE}/assignments/plain")
    classroom.assign(time_limit=20, opens=clock.after(hours=1), due=clock.after(hours=2))
    start(classroom.ada, 403)
    clock.advance(hours=1)
    start(classroom.prof, 403)
    lms = classroom.integration("submit")
    assert lms.post(f"{ASSIGNMENT}/start?username=ada", expect=200) == start(classroom.ada)
    clock.advance(hours=1)
    start(classroom.bob, 403)
    for minutes in (0, -1, 1.5, "20", 10**9):
        assert "time_limit" in classroom.assign(slug="x", time_limit=minutes, expect=422)["errors"]


@pytest.mark.parametrize(("closes", "minutes"), [(60, 20), (7, 7)])
def test_the_end_is_exact_even_on_a_whole_minute(classroom, clock, closes, minutes):
    ada = sitting(classroom, due=clock.after(minutes=closes))
    assert start(ada)["ends_at"] == clock.after(minutes=minutes)
    clock.advance(minutes=minutes, milliseconds=-1)
    ada.submit(NO_RELU)
    clock.advance(milliseconds=1)
    ada.submit(RIGHT, 403)
    ada.put(SAVED, {"answers": RIGHT}, 403)
    assert classroom.grade() == 10


def test_saved_answers_are_marked_once_however_many_workers_try(classroom, clock, monkeypatch):
    queued = []
    monkeypatch.setattr(collecting, "enqueue", lambda _, *task: queued.append(task))
    ada = sitting(classroom, max_attempts=1)
    ada.put(SAVED, {"answers": RIGHT})
    ada.put(SAVED, {"answers": NO_RELU})
    clock.advance(minutes=19)
    collecting.sweep_quizzes(classroom.site)
    collect_all(classroom.site)
    assert (queued, attempts(ada), classroom.grade()) == ([], [], None)
    clock.advance(minutes=1)
    collecting.sweep_quizzes(classroom.site)
    with ThreadPoolExecutor(4) as workers:
        list(workers.map(collect_all, [classroom.site] * 4))
    collecting.sweep_quizzes(classroom.site)
    [attempt] = attempts(ada)
    assert (attempt["answers"], attempt["collected"], len(queued)) == (NO_RELU, True, 1)
    assert classroom.grade() == 10


@on_sqlite
@pytest.mark.parametrize(
    ("answers", "points", "unreadable"),
    [
        ({"z": ["1", "-1"], "h": ["1", ""]}, 6, []),
        ({"z": ["1", "-1"], "h": ["1", "1/"], "y": "3"}, 10, ["h"]),
        ({"z": ["1", "-1"], "h": "[1, ", "y": "-"}, 4, ["h", "y"]),
        ({"z": {"a": 1}, "y": "("}, 0, ["z", "y"]),
    ],
)
def test_what_cannot_be_read_counts_as_blank(classroom, run_out, answers, points, unreadable):
    ada = sitting(classroom)
    ada.put(SAVED, {"answers": answers})
    run_out()
    [attempt] = attempts(ada)
    assert [name for name, step in attempt["steps"].items() if "unreadable" in step] == unreadable
    assert (attempt["answers"], classroom.grade()) == (answers, pytest.approx(points))
    regrade = classroom.prof.post(f"{ASSIGNMENT}/regrades", {"apply": True}, 200)
    assert (regrade["changes"], regrade["unfit"]) == ([], [])


@on_sqlite
def test_empty_boxes_make_no_attempt(classroom, run_out):
    ada = sitting(classroom)
    ada.put(SAVED, {"answers": {"z": ["", " "], "y": None}})
    run_out()
    assert (attempts(ada), classroom.grade()) == ([], None)


@pytest.mark.parametrize("keep", ["best", "last"])
def test_collecting_never_lowers_a_mark(classroom, clock, run_out, keep):
    ada, bob = sitting(classroom, keep=keep), classroom.bob
    start(bob)
    for student, saved in ((ada, {"z": [1, -1]}), (bob, RIGHT)):
        student.submit(NO_RELU)
        student.put(SAVED, {"answers": saved})
    run_out()
    assert (len(attempts(ada)), classroom.grade(), classroom.grade("bob")) == (2, 10, 12)


@on_sqlite
def test_a_later_submission_takes_the_place_of_saved_answers(classroom, clock, run_out):
    ada = sitting(classroom, keep="last", max_attempts=2)
    ada.put(SAVED, {"answers": RIGHT})
    clock.advance(seconds=1)
    ada.submit(NO_RELU)
    assert ada.get(SAVED)["answers"] == NO_RELU
    run_out()
    assert (len(attempts(ada)), classroom.grade()) == (1, 10)


@on_sqlite
def test_saving_gives_no_attempt_beyond_the_limit(classroom, run_out):
    ada = sitting(classroom, max_attempts=1)
    ada.put(SAVED, {"answers": RIGHT})
    ada.submit(wrong_y(0))
    ada.put(SAVED, {"answers": NO_RELU}, 409)
    run_out()
    assert classroom.grade() == 8


@pytest.mark.parametrize("send", [submit, save_answers])
def test_answers_that_arrived_in_time_count_after_the_collection(classroom, clock, run_out, send):
    ada, site = sitting(classroom, max_attempts=1), classroom.site
    ada.put(SAVED, {"answers": NO_RELU})
    run_out()
    caller, arrived = authenticate(site, ada.token), clock.now - timedelta(seconds=1)
    send(site, caller, ProblemAddress("nn", "hw", "p"), RIGHT, arrived_at=arrived)
    collect_all(site)
    assert classroom.grade() == 12


@on_sqlite
def test_answers_are_late_only_if_they_were_saved_late(classroom, clock, run_out):
    times = {"due": clock.after(minutes=5), "closes": clock.after(hours=1)}
    sitting(classroom, late_penalty=0.5, **times).put(SAVED, {"answers": RIGHT})
    start(classroom.bob)
    clock.advance(minutes=10)
    classroom.bob.put(SAVED, {"answers": RIGHT})
    run_out()
    assert (classroom.grade(), classroom.grade("bob")) == (12, 6)
    classroom.ta.put(f"{COURSE}/extra-time/bob", {"percent": 25})
    assert classroom.grade("bob") == 12


@on_sqlite
def test_a_bad_or_outdated_save_changes_nothing(classroom):
    ada = sitting(classroom)
    tag = {"If-Match": ada.send("GET", SAVED).headers["ETag"]}
    ada.send("PUT", SAVED, {"answers": RIGHT}, headers=tag, expect=200)
    ada.send("PUT", SAVED, {"answers": NO_RELU}, headers=tag, expect=412)
    for bad in (
        {"q": 1},
        {"y": "\0"},
        {"y": "1" * 50_000},
        [1],
    ):
        ada.put(SAVED, {"answers": bad}, 422)
    for body in ({}, {"words": {"why": "No such question."}}):
        ada.put(SAVED, body, 422)
    assert ada.get(SAVED)["answers"] == RIGHT


def test_extra_time_adds_up_and_moves_the_closing_time(classroom, clock, run_out):
    ta, ada = classroom.ta, classroom.ada
    ta.put(f"{COURSE}/extra-time/ada", {"percent": 33, "reason": "Letter on file."})
    sitting(classroom, due=clock.after(minutes=20))
    assert start(ada)["ends_at"] == clock.after(minutes=27)
    ta.put(f"{ASSIGNMENT}/extensions/ada", {"extra_minutes": 3})
    assert start(ada)["ends_at"] == clock.after(minutes=30)
    assert start(classroom.bob)["ends_at"] == clock.after(minutes=20)
    ada.put(SAVED, {"answers": NO_RELU})
    run_out(29)
    assert attempts(ada) == []
    assert not ada.submit(RIGHT)["late"]
    listed = [{"username": "ada", "name": None, "percent": 33}]
    assert ta.get(f"{COURSE}/extra-time")["items"] == listed
    log = classroom.prof.get(f"{COURSE}/audit-log")["items"]
    assert ("extra_time.changed", "Letter on file.") in [(e["action"], e["reason"]) for e in log]
    for percent in (-1, 1001, 1.5, None):
        ta.put(f"{COURSE}/extra-time/ada", {"percent": percent}, 422)
    ta.put(f"{COURSE}/extra-time/prof", {"percent": 50}, 404)


@on_sqlite
@pytest.mark.parametrize("solutions", ["after_close", "when_finished"])
def test_no_solution_is_shown_while_a_classmate_can_sit(classroom, clock, solutions):
    own_numbers = TEXTBOOK | {"variant": "per-student"}
    ada = sitting(classroom, own_numbers, solutions=solutions, due=clock.after(minutes=60))
    classroom.ta.put(f"{COURSE}/extra-time/bob", {"percent": 50})
    for minutes in (30, 39):
        clock.advance(minutes=minutes)
        ada.get(f"{PROBLEM}/solution", 403)
        ada.post(f"{PROBLEM}/help", {"kind": "value", "step": "z"}, 403)
    clock.advance(minutes=1)
    ada.get(f"{PROBLEM}/solution")


@on_sqlite
def test_a_sections_closing_time_ends_its_quiz_and_holds_the_solution_back(classroom, clock):
    classroom.prof.put(f"{COURSE}/roster/bob", {"section": "Evening"})
    evening = {"section": "Evening", "opens": clock.after(hours=6), "due": clock.after(hours=7)}
    ada = sitting(classroom, due=clock.after(hours=1), section_dates=[evening])
    ada.put(SAVED, {"answers": {"z": ["1", "-"]}})
    start(classroom.bob, 403)
    clock.advance(hours=6, minutes=50)
    assert start(classroom.bob)["ends_at"] == clock.after(minutes=10)
    ada.get(f"{PROBLEM}/solution", 403)
    clock.advance(minutes=10)
    collect_all(classroom.site)
    [attempt] = attempts(ada)
    asked = {"kind": "value", "step": "z", "answers": attempt["answers"]}
    assert ada.post(f"{PROBLEM}/help", asked, 200)["value"] == [1, -1]


def test_handing_in_early_and_starting_again(classroom, clock):
    ada, ta, again = sitting(classroom, max_attempts=1), classroom.ta, f"{ASSIGNMENT}/starts/ada"
    ada.put(SAVED, {"answers": NO_RELU})
    ta.delete(again, 409)
    clock.advance(minutes=5)
    for _ in range(2):
        assert ada.post(f"{ASSIGNMENT}/finish", expect=200)["ends_at"] == clock.after()
    ada.submit(RIGHT, 403)
    assert classroom.grade() == 10
    clock.advance(days=1)
    ta.delete(again)
    ada.get(PROBLEM, 403)
    [warning] = ta.get(f"{ASSIGNMENT}/standings/ada")["warnings"]
    assert "Give an extra attempt too" in warning
    assert start(ada)["ends_at"] == clock.after(minutes=20)
    assert ada.get(SAVED)["answers"] == NO_RELU
    ada.submit(RIGHT, 409)
    ta.put(f"{ASSIGNMENT}/extensions/ada", {"extra_attempts": 1})
    ada.submit(RIGHT)


def test_staff_cannot_take_away_answers_that_are_being_typed(classroom, run_out):
    prof, merge = classroom.prof, {"keep": "bob", "merge": "ada"}
    sitting(classroom).put(SAVED, {"answers": RIGHT})
    prof.put(f"{COURSE}/extra-time/ada", {"percent": 50})
    prof.patch(ASSIGNMENT, {"time_limit": None}, 409)
    prof.delete(ASSIGNMENT, 409)
    prof.post(f"{COURSE}/merges", merge, 409)
    prof.patch(ASSIGNMENT, {"time_limit": 10})
    exported = export_person(classroom.site, OPERATOR, "ada")
    assert exported["other"]["saved_answers"][0]["answers"] == RIGHT
    assert exported["enrolments"][0]["extra_time"] == 50
    run_out(15)
    prof.post(f"{COURSE}/merges", merge, 200)
    assert classroom.grade("bob") == 12
    assert prof.get(f"{ASSIGNMENT}/standings/bob")["time_limit"] == 15


@on_sqlite
def test_a_broken_exercise_loses_no_saved_answers(classroom, run_out, tmp_path):
    install(classroom, tmp_path, "corrected")
    ada = sitting(classroom, changing_plugin.PROBLEM)
    answers = by_hand(ada.get(PROBLEM)["config"]) | {"y": "1/"}
    install(classroom, tmp_path, "crashes")
    ada.put(SAVED, {"answers": answers})
    run_out()
    assert [each["status"] for each in attempts(ada)] == ["unmarked"]
    install(classroom, tmp_path, "corrected")
    classroom.prof.post(f"{ASSIGNMENT}/regrades", {"apply": True}, 200)
    assert classroom.grade() == 8


def test_a_detach_gives_no_second_start_to_whoever_keeps_their_attempts(classroom, clock):
    classroom.assign(time_limit=20)
    classroom.prof.put(f"{COURSE}/roster/dee", {})
    lms = classroom.integration("submit")
    times = lms.post(f"{ASSIGNMENT}/start?username=dee", expect=200)
    lms.post(f"{PROBLEM}/attempts?username=dee", {"answers": NO_RELU})
    clock.advance(hours=1)
    classroom.invited("dee")
    classroom.prof.post(f"{COURSE}/detachments", {"username": "dee", "account": "nn/dee"}, 200)
    assert lms.post(f"{ASSIGNMENT}/start?username=dee", expect=200) == times
    assert classroom.grade("dee") == 10


def test_a_later_opening_does_not_lock_out_someone_whose_time_is_running(classroom, clock):
    ada = sitting(classroom)
    classroom.prof.patch(ASSIGNMENT, {"opens": clock.after(hours=1)})
    assert ada.submit(RIGHT)["score"] == 1
    classroom.bob.post(f"{ASSIGNMENT}/start", expect=403)
