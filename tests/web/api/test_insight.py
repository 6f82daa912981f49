import pytest

from tests.support.changing_plugin import PROBLEM as SMALL_NET
from tests.support.changing_plugin import by_hand, install
from tests.support.databases import on_sqlite
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, PROBLEM, RIGHT, wrong_y


def problem_in(classroom, view):
    [problem] = classroom.ta.get(f"{ASSIGNMENT}/{view}")["problems"]
    return problem


def test_insight_tells_original_errors_from_inherited_and_finds_who_needs_help(classroom):
    classroom.assign()
    _, dee, tester, leaver, _ = map(classroom.member, ["cy", "dee", "tester", "leaver", "ill"])
    classroom.prof.put(f"{COURSE}/roster/tester", {"is_test": True})
    classroom.prof.put(f"{ASSIGNMENT}/excusals/ill")
    for student in (classroom.ada, tester, leaver):
        student.submit(NO_RELU)
    classroom.prof.delete(f"{COURSE}/roster/leaver")
    classroom.ada.submit(RIGHT)
    last = [classroom.bob.submit(wrong_y(number)) for number in range(3)][-1]
    dee.get(PROBLEM)
    seen = problem_in(classroom, "insight")
    assert [seen[name] for name in ("students", "attempted", "attempts")] == [5, 2, 5]
    assert [
        (step["name"], step["first_errors"], step["original_errors"], step["inherited_errors"])
        for step in seen["steps"]
    ] == [("z", 0, 0, 0), ("h", 1, 1, 0), ("y", 1, 1, 1)]
    assert seen["mistakes"] == {"skipped-activation": 1}
    assert seen["scores"]["bands"] == [0, 0, 0, 0, 0, 0, 1, 0, 0, 1]
    assert seen["scores"]["mean"] == pytest.approx(5 / 6)
    assert [(s["username"], s["attempt_id"], s["first_error"]) for s in seen["stuck"]] == [
        ("bob", last["id"], "y")
    ]
    assert [tuple(each.values()) for each in seen["not_started"]] == [("cy", False), ("dee", True)]


@on_sqlite
def test_a_wrong_answer_is_flagged_once_three_students_share_it(classroom):
    classroom.assign()
    for answers in (wrong_y(0), wrong_y(1), wrong_y(0)):
        classroom.ada.submit(answers)
    classroom.bob.submit({**RIGHT, "y": "200/2"})
    assert problem_in(classroom, "flags")["shared_answers"] == []
    classroom.member("cy").submit(wrong_y(0))
    [flag] = problem_in(classroom, "flags")["shared_answers"]
    assert (flag["step"], flag["answer"], flag["students"]) == ("y", [100], 3)


def test_answers_that_fit_another_student_s_numbers_are_flagged(classroom, tmp_path, monkeypatch):
    monkeypatch.setattr("secrets.token_hex", _counting())
    install(classroom, tmp_path, "corrected")
    classroom.assign(SMALL_NET)
    cy, dee = classroom.member("cy"), classroom.member("dee")
    copy = classroom.bob.submit(by_hand(classroom.ada.get(PROBLEM)["config"]))
    slipped = by_hand(cy.get(PROBLEM)["config"]) | {"y": 12345}
    cy.submit(slipped)
    dee.submit(slipped)
    flags = problem_in(classroom, "flags")["borrowed_answers"]
    assert [(f["username"], f["fits"]) for f in flags] == [("bob", ["ada"]), ("dee", ["cy"])]
    assert flags[0]["attempt_id"] == copy["id"]
    assert classroom.grade("bob") == pytest.approx(12 * copy["score"])


def _counting():
    """Fixes the problem's secret seed, and so everyone's numbers."""
    numbers = iter(range(1000))
    return lambda _size: str(next(numbers))
