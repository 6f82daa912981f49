import numpy as np
import pytest

from tests.support.databases import on_sqlite
from tests.support.school import ASSIGNMENT, COURSE, NO_RELU, PROBLEM, RIGHT, TEXTBOOK, wrong_y

OWN_NUMBERS = {"slug": "p", "exercise": "mlp-forward", "points": 12}
SOLUTION = f"{PROBLEM}/solution"


def worked_by_hand(config):
    z = np.array(config["x"]) @ config["W1"] + config["b1"]
    h = np.maximum(z, 0)
    return {"z": z.tolist(), "h": h.tolist(), "y": (h @ config["W2"] + config["b2"]).tolist()}


def test_each_student_has_numbers_of_their_own_that_never_change(classroom):
    assert classroom.assign(OWN_NUMBERS)["warnings"] == []
    ada, bob = classroom.ada, classroom.bob
    hers, his = ada.get(PROBLEM)["config"], bob.get(PROBLEM)["config"]
    assert hers != his
    classroom.prof.patch(ASSIGNMENT, {"problems": [OWN_NUMBERS | {"points": 6}]})
    assert ada.get(PROBLEM)["config"] == hers
    attempt = ada.submit(worked_by_hand(hers))
    assert (attempt["score"], attempt["variant"], classroom.grade()) == (1, None, 6)
    assert classroom.prof.get(f"/attempts/{attempt['id']}")["config"] == hers
    assert ada.get(ASSIGNMENT)["problems"] == [OWN_NUMBERS | {"points": 6}]


def test_a_problem_is_fixed_once_a_student_has_seen_it_but_not_by_a_preview(classroom):
    prof = classroom.prof
    classroom.assign(OWN_NUMBERS)
    trial = classroom.ta.submit(worked_by_hand(classroom.ta.get(PROBLEM)["config"]))
    assert (trial["score"], trial["assignment"], trial["course"]) == (1, None, "nn")
    prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK]})
    classroom.ada.get(PROBLEM)
    for change in [
        {"variant": "second-input"}, {"config": {"x": [0, 1]}}, {"ask": ["y"]},
        {"exercise": "relu-kink"}, {"slug": "q"},
    ]:  # fmt: skip
        prof.patch(ASSIGNMENT, {"title": "Lost", "problems": [TEXTBOOK | change]}, expect=409)
    as_given = prof.get(ASSIGNMENT)
    assert as_given["title"] == "Homework"
    assert prof.patch(ASSIGNMENT, as_given) == as_given
    prof.patch(ASSIGNMENT, {"problems": [TEXTBOOK | {"atol": 1}, OWN_NUMBERS | {"slug": "q"}]})
    assert classroom.ada.submit(RIGHT | {"y": 3.9})["score"] == 1
    prof.delete(ASSIGNMENT, expect=409)


@on_sqlite
def test_the_instructors_numbers_steps_weights_and_credit_are_used(classroom):
    rules = {"ask": ["h", "y"], "weights": {"y": 3}, "follow_through": 0.5, "decimals": 1}
    made = classroom.assign(OWN_NUMBERS | {"config": {"x": [5, 1]}} | rules)
    assert made["problems"][0]["variant"] == "default"
    shown = classroom.ada.get(PROBLEM)
    assert ([step["name"] for step in shown["steps"]], shown["decimals"]) == (["h", "y"], 1)
    # h is [4, 0]. One of its two cells is wrong, and y = 2·4 + 1·(-4) + 1 follows from that.
    assert classroom.ada.submit({"h": [4, -4], "y": 5})["score"] == (0.5 + 3 * 0.5) / 4


@on_sqlite
def test_public_answers_and_wide_tolerances_are_warned_of_to_staff_alone(classroom):
    public, wide = classroom.assign(slug="a"), classroom.assign(OWN_NUMBERS | {"atol": 0.5})
    assert "public" in public["warnings"][0]
    assert "public" in classroom.assign(TEXTBOOK | {"variant": 7}, slug="b")["warnings"][0]
    assert "±0.5" in wide["warnings"][0]
    assert classroom.ada.get(ASSIGNMENT)["warnings"] == []
    classroom.assign(expect=409)


@on_sqlite
def test_times_are_read_in_the_courses_zone_across_a_clock_change(classroom):
    prof = classroom.prof
    assert classroom.assign(due="2030-03-09T23:59")["closes"] == "2030-03-09T15:59:00+00:00"
    prof.patch(COURSE, {"timezone": "America/New_York"})
    moved = prof.patch(ASSIGNMENT, {"opens": "2030-03-09T12:00", "due": "2030-03-10T12:00"})
    assert moved["opens"] == "2030-03-09T17:00:00+00:00"
    assert moved["due"] == moved["closes"] == "2030-03-10T16:00:00+00:00"
    assert "skip" in prof.patch(ASSIGNMENT, {"due": "2030-03-10T02:30"}, 422)["errors"]["due"]
    assert "closes" in prof.patch(ASSIGNMENT, {"closes": "2030-03-10T11:00"}, 422)["errors"]


@pytest.mark.parametrize("feedback", ["score", "steps", "mistakes"])
@on_sqlite
def test_feedback_holds_on_every_route(classroom, feedback):
    classroom.assign(feedback=feedback)
    ada = classroom.ada
    made = ada.submit(NO_RELU, key="k")
    path = f"/attempts/{made['id']}"
    repeats = [ada.submit(NO_RELU, 200, "k"), ada.submit(NO_RELU, 200)]
    for seen in [made, *repeats, ada.get(path), *ada.get("/attempts")["items"]]:
        assert seen["score"] == pytest.approx(5 / 6)
        assert (seen["steps"] is None) == (seen["first_error"] is None) == (feedback == "score")
        assert ("skipped-activation" in str(seen)) == (feedback == "mistakes")
        assert "marks" not in seen
    found = ada.get("/attempts", mistake="skipped-activation")["items"]
    assert bool(found) == (feedback == "mistakes")
    [for_staff] = classroom.ta.get("/attempts", mistake="skipped-activation")["items"]
    assert for_staff["steps"]["h"]["mistake"] == "skipped-activation"


def test_a_shared_solution_waits_for_the_last_student_who_can_submit(classroom, clock):
    classroom.assign(due=clock.after(days=1))
    classroom.prof.put(f"{ASSIGNMENT}/extensions/bob", {"due": clock.after(days=3)})
    for _ in range(2):
        classroom.ada.get(SOLUTION, expect=403)
        clock.advance(days=1, minutes=1)
    classroom.ada.get(SOLUTION, expect=403)
    clock.advance(days=1)
    assert classroom.ada.get(SOLUTION)["solution"] == {"z": [1, -1], "h": [1, 0], "y": [3]}
    classroom.prof.patch(ASSIGNMENT, {"solutions": "never"})
    classroom.ada.get(SOLUTION, expect=403)


def test_a_finished_student_sees_their_own_solution_but_not_a_shared_one(classroom):
    shared = f"{ASSIGNMENT}/problems/shared"
    problems = [OWN_NUMBERS, TEXTBOOK | {"slug": "shared"}]
    classroom.assign(problems=problems, max_attempts=1, solutions="when_finished")
    ada = classroom.ada
    ada.get(SOLUTION, expect=403)
    ada.submit(wrong_y(0))
    ada.submit(wrong_y(0), to=shared)
    assert ada.get(SOLUTION)["solution"] == worked_by_hand(ada.get(PROBLEM)["config"])
    ada.get(f"{shared}/solution", expect=403)
    classroom.bob.submit(RIGHT, to=shared)
    ada.get(f"{shared}/solution")
    classroom.prof.put(f"{ASSIGNMENT}/extensions/ada", {"extra_attempts": 1})
    ada.get(SOLUTION, expect=403)


@on_sqlite
def test_a_null_setting_means_its_default(classroom):
    problem = dict.fromkeys(["config", "ask", "decimals", "weights", "follow_through"])
    nulls = dict.fromkeys(["due", "late_penalty", "max_attempts", "keep", "feedback", "solutions"])
    plain = classroom.assign()
    classroom.prof.patch(ASSIGNMENT, {"late_penalty": 0.5, "keep": "last"})
    assert (plain["late_penalty"], plain["keep"]) == (0, "best")
    assert classroom.prof.patch(ASSIGNMENT, nulls | {"problems": [TEXTBOOK | problem]}) == plain
    extension = dict.fromkeys(["due", "closes", "extra_attempts"])
    assert classroom.prof.put(f"{ASSIGNMENT}/extensions/ada", extension)["extra_attempts"] == 0
    job = classroom.prof.post(f"{ASSIGNMENT}/regrades", {"apply": None, "only_raise": None}, 200)
    assert (job["apply"], job["only_raise"]) == (False, False)


@on_sqlite
def test_closes_still_follows_due_after_the_assignment_is_sent_back(classroom, clock):
    classroom.prof.patch(ASSIGNMENT, classroom.assign(due=clock.after(days=2)) | {"title": "New"})
    for due in (clock.after(days=1), clock.after(days=3)):
        assert classroom.prof.patch(ASSIGNMENT, {"due": due})["closes"] == due
