import pytest

from tests.support import changing_plugin
from tests.support.changing_plugin import by_hand, install
from tests.support.databases import on_sqlite
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, PROBLEM, RIGHT, TEXTBOOK, wrong_y

REGRADES = f"{ASSIGNMENT}/regrades"
VOID = f"{PROBLEM}/voided-steps"


def regrade(classroom, **options):
    return classroom.prof.post(REGRADES, {"apply": True, **options}, 200)


def marks_of(classroom, attempt):
    return [mark["score"] for mark in classroom.prof.get(f"/attempts/{attempt['id']}")["marks"]]


@pytest.fixture
def edit(classroom, tmp_path):
    return lambda edition: install(classroom, tmp_path, edition)


@on_sqlite
def test_a_wider_tolerance_waits_for_the_regrade_and_a_second_one_adds_nothing(classroom):
    classroom.assign()
    near, exact = classroom.ada.submit({**RIGHT, "y": 3.04}), classroom.bob.submit(RIGHT)
    classroom.prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK | {"atol": 0.05}]})
    assert classroom.grade() == 8
    done = regrade(classroom)
    assert (done["state"], done["done"], done["counts"]["raised"]) == ("done", 2, 1)
    assert classroom.grade() == 12
    assert classroom.prof.get(f"{COURSE}/grade-changes")["items"][-1]["cause"] == "regrade"
    assert set(regrade(classroom)["counts"].values()) == {0}
    assert marks_of(classroom, near) == [pytest.approx(2 / 3), 1]
    assert marks_of(classroom, exact)[-1] == 1


@on_sqlite
def test_only_raise_keeps_a_higher_mark(classroom, edit):
    edit("subtracts-the-bias")
    classroom.assign(changing_plugin.PROBLEM)
    classroom.ada.submit(by_hand(classroom.ada.get(PROBLEM)["config"]))
    lucky = classroom.bob.submit(by_hand(classroom.bob.get(PROBLEM)["config"], bias_sign=-1))
    edit("corrected")
    assert regrade(classroom, only_raise=True)["counts"]["kept_higher"] == 1
    assert (classroom.grade("ada"), classroom.grade("bob")) == (12, 12)
    assert marks_of(classroom, lucky) == [1]


def test_an_unmarked_attempt_is_marked_as_of_its_own_time(classroom, clock, edit):
    edit("corrected")
    times = {"due": clock.after(hours=1), "closes": clock.after(days=9)}
    classroom.assign(changing_plugin.PROBLEM, late_penalty=0.5, **times)
    answers = by_hand(classroom.ada.get(PROBLEM)["config"])
    edit("crashes")
    kept = classroom.ada.submit(answers)
    assert "out of order" in regrade(classroom)["unfit"][0]["cause"]
    clock.advance(days=1)
    edit("corrected")
    assert regrade(classroom)["counts"]["newly_marked"] == 1
    assert (marks_of(classroom, kept), classroom.grade()) == ([None, 1], 12)
    assert classroom.ada.submit(answers, 200)["id"] == kept["id"]


@on_sqlite
def test_only_raise_holds_where_marking_the_last_attempt_would_lower_the_grade(classroom, edit):
    edit("corrected")
    classroom.assign(changing_plugin.PROBLEM, keep="last")
    config = classroom.ada.get(PROBLEM)["config"]
    classroom.ada.submit(by_hand(config))
    edit("crashes")
    classroom.ada.submit(by_hand(config, bias_sign=-1))
    edit("corrected")
    regrade(classroom, only_raise=True)
    assert classroom.grade() == 12
    regrade(classroom)
    assert classroom.grade() == 8


@on_sqlite
def test_attempts_that_no_longer_fit_are_listed_and_keep_their_marks(classroom, edit):
    edit("subtracts-the-bias")
    classroom.assign(changing_plugin.PROBLEM)
    attempt = classroom.ada.submit(by_hand(classroom.ada.get(PROBLEM)["config"]))
    edit("renames-y")
    [unfit] = regrade(classroom)["unfit"]
    assert (unfit["username"], unfit["attempt_id"]) == ("ada", attempt["id"])
    assert "y is not among the steps" in unfit["cause"]
    assert classroom.grade() == 8
    classroom.prof.put(f"{VOID}/y")
    assert classroom.grade() == 12


def test_a_voided_step_counts_for_nobody_until_it_is_restored(classroom):
    classroom.assign(TEXTBOOK | {"weights": {"y": 2}})
    classroom.ada.submit(wrong_y(0))
    assert classroom.grade() == 6
    voided = classroom.prof.put(f"{VOID}/y", {"reason": "Ambiguous."})
    assert [(move["before"], move["after"]) for move in voided["changes"]] == [(6, 12)]
    assert classroom.bob.submit(NO_RELU)["score"] == 0.75
    assert regrade(classroom)["counts"]["remarked"] == 0
    assert classroom.prof.get(ASSIGNMENT)["problems"][0]["voided"] == ["y"]
    classroom.prof.delete(f"{VOID}/y", 200)
    assert (classroom.grade("ada"), classroom.grade("bob")) == (6, 10.5)
    log = classroom.prof.get(f"{COURSE}/audit-log")["items"]
    assert [(entry["action"], entry["reason"]) for entry in log if "step" in entry["action"]] == [
        ("step.restored", None),
        ("step.voided", "Ambiguous."),
    ]


@on_sqlite
def test_some_step_must_always_count(classroom):
    prof = classroom.prof
    classroom.assign()
    assert "z, h, y" in prof.put(f"{VOID}/q", expect=422)["errors"]["step"]
    prof.put(f"{VOID}/z")
    prof.put(f"{VOID}/h")
    assert "0 points" in prof.put(f"{VOID}/y", expect=422)["errors"]["step"]
    prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK | {"weights": {"y": 0}}]}, 422)
    assert classroom.ada.submit(NO_RELU)["score"] == 1


@on_sqlite
def test_another_course_s_job_is_not_found(classroom):
    classroom.assign()
    job = regrade(classroom)["id"]
    classroom.prof.post("/courses", {"slug": "other", "title": "Other"})
    classroom.prof.get(f"/courses/other/jobs/{job}", 404)
    classroom.prof.get(f"{REGRADES}/{2**70}", 404)
    classroom.prof.post(REGRADES, {"problem": "nowhere"}, 404)
