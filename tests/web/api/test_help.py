"""Help over REST: who may have which kind, what is recorded, and what to practise next."""

from dataclasses import replace

import pytest

from grader.web.app import create_app
from tests.support.databases import on_sqlite
from tests.support.school import ASSIGNMENT, NO_RELU, PROBLEM, RIGHT, TEXTBOOK, Client

PRACTICE = "/exercises/mlp-forward"
SLIP = {"z": [1, -1], "h": [1, 0], "y": 7}


def ask(student, kind, step="y", expect=200, at=PROBLEM, **body):
    return student.post(f"{at}/help", {"kind": kind, "step": step, **body}, expect)


def solved(catalogue, practice):
    plugin = catalogue.find(practice["exercise"])
    problem = plugin.pose(plugin.configure(practice["variant"]))
    return {step.name: problem.solution()[step.name] for step in problem.asked}


@on_sqlite
def test_practice_has_checks_and_hints_in_stages(school):
    ada, own = school.account("ada"), {"z": [4, -1], "h": [4, 0]}
    marks = ask(ada, "check", "h", at=PRACTICE, answers=own | {"y": 1})["marks"]
    assert {name: mark["status"] for name, mark in marks.items()} == {
        "z": "wrong",
        "h": "follow_through",
    }
    rule = {"rule": ["y = h W2 + b2"]}
    numbers = rule | {"numbers": ["y₁ = 4×2 + 0×1 + 1"]}
    assert ask(ada, "rule", at=PRACTICE) == rule
    assert ask(ada, "numbers", at=PRACTICE, answers=own) == numbers
    assert ask(ada, "value", at=PRACTICE, answers=own) == numbers | {"value": [9]}
    assert ada.get("/attempts")["items"] == []


@on_sqlite
@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"kind": "answer"}, "kind"),
        ({"step": "w"}, "step"),
        ({"cell": -1}, "cell"),
        ({"answers": {"h": [1, 0]}}, "cell"),
        ({"lines": {"1": "two-ish"}}, "lines.1"),
        ({"lines": {"3": 3}}, "lines.3"),
        ({"kind": "check", "answers": {}}, "y"),
    ],
)
def test_bad_input_names_its_field(school, body, field):
    sent = {"kind": "working", "step": "y", "answers": SLIP} | body
    assert list(school.account("ada").post(f"{PRACTICE}/help", sent, 422)["errors"]) == [field]


def test_an_assignment_has_no_help_until_its_solution_may_be_seen(classroom, clock):
    classroom.assign(due=clock.after(minutes=5))
    attempt = classroom.ada.submit(SLIP)
    for kind in ("working", "check", "rule", "numbers", "value"):
        ask(classroom.ada, kind, answers=SLIP, expect=403)
    assert "help" not in classroom.prof.get(f"/attempts/{attempt['id']}")
    clock.advance(minutes=10)
    assert ask(classroom.ada, "value", answers=SLIP)["value"] == [3]


def test_help_that_is_turned_on_is_recorded_and_tests_no_answer(classroom):
    classroom.assign(help="always")
    ada = classroom.ada
    ask(ada, "working", answers=RIGHT, expect=422)
    attempt = ada.submit(SLIP)
    for kind in ("check", "value"):
        ask(ada, kind, answers=RIGHT, expect=403)
    # The right answer, sent along, is not looked at.
    assert ask(ada, "working", answers=RIGHT, lines={"1": 2, "2": 0})["first_wrong_line"] == 3
    assert ask(ada, "working", lines={"1": 6, "2": 0})["first_wrong_line"] == 1
    assert ask(ada, "numbers")["numbers"] == ["y₁ = h₁×2 + h₂×1 + 1"]
    used = classroom.prof.get(f"/attempts/{attempt['id']}")["help"]
    assert [use["kind"] for use in used] == ["working", "working", "numbers"]
    assert "help" not in classroom.prof.get(f"/attempts/{classroom.bob.submit(SLIP)['id']}")
    ada.submit({"y": 8})
    ask(ada, "working", expect=409)
    classroom.prof.patch(ASSIGNMENT, {"feedback": "score"})
    ask(ada, "rule", expect=403)


@on_sqlite
def test_a_graded_answer_cannot_be_tried_out_on_the_line_under_its_relu(classroom):
    classroom.assign(TEXTBOOK | {"ask": ["h"]}, help="always")
    ada = classroom.ada
    ada.submit({"h": [5, 0]})
    told = ask(ada, "working", "h", lines={"1": 2, "2": -1})
    assert [line["formula"] for line in told["lines"]] == ["2×1", "1×(−1)", "max(0, #1 + #2 + 0)"]
    assert (told["first_wrong_line"], told["may_be_earlier"]) == (3, False)
    ask(ada, "working", "h", lines={"3": 1}, expect=422)


@on_sqlite
def test_a_solution_that_is_fetched_is_recorded_once(classroom, clock):
    classroom.assign(due=clock.after(minutes=5))
    attempt = classroom.ada.submit(SLIP)
    classroom.ada.get(f"{PROBLEM}/solution", expect=403)
    assert "help" not in classroom.prof.get(f"/attempts/{attempt['id']}")
    clock.advance(minutes=10)
    for _ in range(2):
        classroom.ada.get(f"{PROBLEM}/solution")
    [use] = classroom.prof.get(f"/attempts/{attempt['id']}")["help"]
    assert use["kind"] == "solution"


@on_sqlite
def test_a_correction_after_marks_is_not_unaided(school):
    ada = school.account("ada")
    ada.practise(NO_RELU)
    ada.practise(RIGHT)
    assert ada.get("/progress")["unaided"] == []
    ada.practise({"z": [-2, 2], "h": [0, 2], "y": 3}, variant="second-input")
    assert ada.get("/progress")["unaided"] == ["mlp-forward"]


def test_help_is_exported_and_erased_with_its_person(classroom):
    root = classroom.account("root", "admin")
    ask(classroom.ada, "rule", at=PRACTICE)
    assert [use["kind"] for use in root.get("/people/ada")["other"]["help_uses"]] == ["rule"]
    root.delete("/people/ada", 200)
    with classroom.site.database.read() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM help_uses").scalar() == 0


@on_sqlite
def test_help_is_limited_in_rate_and_leaves_submitting_alone(site, school):
    app = create_app(replace(site, settings=replace(site.settings, rate_limit=2)))
    ada = Client(app, school.account("ada").token)
    for status in (200, 200, 429):
        ask(ada, "rule", at=PRACTICE, expect=status)
    ada.practise(RIGHT)


def test_two_unaided_problems_on_which_it_would_show_clear_a_mistake(school, catalogue, clock):
    ada = school.account("ada")

    def practise(with_help=False):
        found = ada.get("/mistakes/skipped-activation/practice")
        at, variant = f"/exercises/{found['exercise']}", found["variant"]
        answers = solved(catalogue, found)
        if with_help:
            ask(ada, "rule", next(iter(answers)), at=at, variant=variant)
            assert ada.get("/progress")["unfinished"] == [found]
        ada.submit(answers, to=at, variant=variant)

    def done():
        [mistake] = ada.get("/progress")["mistakes"]
        assert (mistake["id"], mistake["times"]) == ("skipped-activation", 1)
        return mistake["done_since"], mistake["cleared"]

    ada.practise(NO_RELU)
    assert [each["variant"] for each in ada.get("/progress")["unfinished"]] == ["default"]
    ada.practise(RIGHT)  # only a correction
    other = {"exercise": "parameter-count", "variant": "default"}  # it has no activation
    ada.submit(solved(catalogue, other), to="/exercises/parameter-count")
    practise(with_help=True)
    assert done() == (0, False)
    practise()
    assert done() == (1, False)
    practise()
    assert done() == (2, True)
    assert "parameter-count" in ada.get("/progress")["unaided"]


@on_sqlite
def test_progress_tells_no_mistake_that_an_assignment_withholds(classroom):
    classroom.assign(feedback="steps")
    classroom.ada.submit(NO_RELU)
    assert classroom.ada.get("/progress")["mistakes"] == []


@on_sqlite
def test_a_habit_can_be_practised_and_an_unknown_mistake_cannot(school):
    ada = school.account("ada")
    assert ada.get("/mistakes/too-few-decimals/practice")["variant"].isdecimal()
    ada.get("/mistakes/no-such/practice", expect=404)
