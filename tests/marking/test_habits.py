"""Honest habits get full marks, and still leave a slip in plain sight."""

import pytest

from benchmarks import marking_quality
from tests.support.formulas import problem_of
from tests.support.marking import marked, statuses


@pytest.mark.parametrize("subject", marking_quality.HABIT_SUBJECTS)
def test_simulated_students_lose_nothing_by_a_habit(subject):
    tallies = marking_quality.measure_habits(subject, variants=3)
    lost = [tally.hits for (_, column), tally in tallies.items() if column == "lose marks"]
    caught = [tally for (_, column), tally in tallies.items() if column != "lose marks"]
    assert lost == [0, 0, 0]
    assert sum(tally.hits for tally in caught) >= 0.99 * sum(tally.tries for tally in caught)


@pytest.mark.parametrize(
    ("block", "honest", "wrong"),
    [
        ("x = 80\nr = 7\ny = x / r", 80 * 0.143, 11.46),  # 11.4286
        ("x = 80\ny = x * sqrt(2)", 80 * 1.414, 113.10),  # 113.1371
        ("w = 1/3\ny = 30 * w", 30 * 0.333, 9.98),
        ("_a = 2 / 3.0\ny = 12 * _a", 12 * 0.666, 7.98),
        ("x = [0.035, 0.045, 0.075, 0.095]\ny = sum(x * 0.1)", 0.004 + 0.005 + 0.008 + 0.01, 0.03),
    ],
)
def test_a_habit_is_forgiven_however_far_it_is_amplified(block, honest, wrong):
    problem = problem_of(block, decimals=3)
    assert [marked(problem, {"y": y})["score"] for y in (honest, wrong)] == [1, 0]


def test_a_habit_after_a_slip_is_follow_through():
    problem = problem_of("x = 80\nr = 2 + 4\ny = x / r", decimals=3)
    assert statuses(marked(problem, {"r": 7, "y": 80 * 0.143}))["y"] == "follow_through"


def test_a_small_factor_is_not_rounded_away():
    problem = problem_of("w = 1\ng = 90\ny = w - 0.001 / 4 * g", decimals=3)
    assert marked(problem, {"y": 1})["score"] == 0
