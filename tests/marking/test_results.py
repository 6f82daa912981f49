import json

import pytest

from grader.errors import InputError
from grader.marking import mark, read_answers
from tests.support.marking import marked, posed, statuses

SKIPPED_RELU = {"z": "［1，－1］", "h": [1, -1], "y": 2}


def test_the_documented_example():
    assert marked(posed("mlp-forward"), SKIPPED_RELU) == json.loads("""
    {"score": 0.8333333333333334, "first_error": "h", "steps": {
      "z": {"status": "correct", "score": 1.0, "read": [1, -1],
            "cells": ["correct", "correct"], "mistake": null},
      "h": {"status": "wrong", "score": 0.5, "read": [1, -1],
            "cells": ["correct", "wrong"], "mistake": "skipped-activation"},
      "y": {"status": "follow_through", "score": 1.0, "read": [2],
            "cells": ["follow_through"], "mistake": null}}}""")


def test_the_evidence_explains_each_cell():
    problem = posed("mlp-forward")
    assert mark(problem, read_answers(problem, SKIPPED_RELU)).evidence()["y"] == {
        "key": [3],
        "expected": [2],
        "tolerance": [0.001],
        "rule": ["own-earlier-values"],
        "weight": 1,
    }


def test_a_blank_is_not_zero_and_the_replay_goes_on_without_it():
    result = marked(posed("mlp-forward"), {"z": [None, "-1"], "h": ["", None], "y": 3})
    assert statuses(result) == {"z": "missing", "h": "missing", "y": "correct"}
    assert result["steps"]["z"]["read"] == [None, -1]
    assert (result["score"], result["first_error"]) == (0.5, None)


@pytest.mark.parametrize(("credit", "score"), [(0, 0.5), (0.4, 1.9 / 3), (1, 2.5 / 3)])
def test_follow_through_credit_is_settable(credit, score):
    result = marked(posed("mlp-forward", follow_through=credit), SKIPPED_RELU)
    assert result["score"] == pytest.approx(score)


def test_steps_can_be_weighted_and_all_right_is_exactly_one():
    problem = posed("mlp-forward", weights={"z": 0.1, "h": 0.7, "y": 0.2})
    assert marked(problem, SKIPPED_RELU)["score"] == pytest.approx(0.65)
    assert marked(problem, {"z": [1, -1], "h": [1, 0], "y": 3})["score"] == 1


@pytest.mark.parametrize("huge", [1e308, -1.7e308, 10**300])
@pytest.mark.parametrize("exercise", ["mlp-forward", "tiny-transformer", "parameter-count"])
def test_a_huge_number_is_just_wrong(exercise, huge):
    problem = posed(exercise, ask="all")
    answers = problem.solution()
    first = problem.asked[0]
    answers[first.name] = [[huge, 1], [2, huge]] if first.key.ndim == 2 else [huge, 1]
    result = mark(problem, read_answers(problem, answers))
    assert [step.step for step in result.steps if step.score < 1] == [first]
    json.dumps([result.to_json(), result.evidence()], allow_nan=False)


@pytest.mark.parametrize(
    ("answers", "field"),
    [
        ({"z": "one"}, "z"),
        ({"z": [1, 2, 3]}, "z"),
        ({"y": float("nan")}, "y"),
        ({"y": float("inf")}, "y"),
        ({"y": True}, "y"),
        ({"y": 3, "w": 1}, "w"),
        ({"z": [None, ""], "y": " "}, "answers"),
        ({}, "answers"),
        ([1, 2], "answers"),
    ],
)
def test_unreadable_input_names_its_field(answers, field):
    with pytest.raises(InputError) as refusal:
        marked(posed("mlp-forward"), answers)
    assert list(refusal.value.errors) == [field]


@pytest.mark.parametrize(
    "rules",
    [
        {"ask": ["w"]},
        {"ask": []},
        {"ask": "z"},
        {"decimals": -1},
        {"decimals": True},
        {"atol": float("nan")},
        {"rtol": "1%"},
        {"follow_through": 1.5},
        {"weights": {"w": 1}},
        {"weights": {"z": -1}},
        {"weights": {"z": 0, "h": 0, "y": 0}},
    ],
)
def test_a_bad_rule_names_its_field(rules):
    with pytest.raises(InputError) as refusal:
        posed("mlp-forward", **rules)
    assert list(refusal.value.errors) == list(rules)
