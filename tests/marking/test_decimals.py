"""Where nobody states `decimals`, a problem asks for as many as its numbers need."""

import math

import numpy as np
import pytest

from grader.plugins import load_catalogue
from tests.support.marking import marked, posed, posed_solver

UNLIKELY = {"logits": [4, 0, -3], "label": 2}
UNLIKELY_LOSS = math.log(math.exp(4) + 1 + math.exp(-3)) + 3


@pytest.mark.parametrize("variant", ["default", "sigmoid", 1])
@pytest.mark.parametrize("rate", [1e-3, 1e-4, 1e-6])
@pytest.mark.parametrize("name", ["W1", "b1", "W2", "b2"])
def test_the_old_weights_never_pass_for_the_new(variant, rate, name):
    problem = posed("mlp-backprop", variant, {"learning_rate": rate})
    step = f"new.{name}"
    result = marked(
        problem, {s.name: s.key.tolist() for s in problem.asked} | {step: problem.config[name]}
    )
    assert result["first_error"] == step
    rounded = {s.name: s.key.round(problem.decimals).tolist() for s in problem.asked}
    assert marked(problem, rounded)["score"] == 1


def test_the_old_loss_does_not_pass_for_the_new():
    problem = posed("mlp-backprop", config={"learning_rate": 1e-5}, ask=["new.loss"])
    assert marked(problem, {"new.loss": 2})["score"] == 0


def test_an_update_shows_even_if_the_old_value_is_no_given():
    def solve(sheet):
        sheet.step("new", 2.5 - 1e-5 * sheet.step("gradient", 3.0))

    problem = posed_solver(solve)
    assert problem.decimals == 5
    assert marked(problem, {"gradient": 3, "new": 2.5})["first_error"] == "new"


def test_the_loss_of_an_unlikely_label_is_held_closely():
    problem = posed("softmax-loss", config=UNLIKELY, ask=["loss"])
    probability = round(math.exp(-UNLIKELY_LOSS), problem.decimals)
    assert marked(problem, {"loss": round(-math.log(probability), problem.decimals)})["score"] == 1
    assert marked(problem, {"loss": UNLIKELY_LOSS + 0.02})["score"] == 0
    assert problem.warnings() == []


def test_small_values_do_not_round_to_zero():
    problem = posed_solver(lambda sheet: sheet.step("a", np.array([0.0004, -0.0002])))
    assert marked(problem, {"a": [0, 0]})["score"] == 0


def test_a_tiny_cell_beside_large_ones_may_round_to_zero():
    assert posed("softmax-loss", config={"logits": [12, 11, 0], "label": 0}).decimals == 3


def test_an_epsilon_adds_no_decimals():
    assert posed("normalization", "layer", {"x": [1, -1]}).decimals == 3


def test_stated_decimals_are_kept():
    assert posed("mlp-backprop", config={"learning_rate": 1e-4}, decimals=3).decimals == 3
    assert posed("rescale-input").decimals == 5


@pytest.mark.parametrize("exercise", sorted(set(load_catalogue().plugins) - {"rescale-input"}))
def test_presets_and_generated_numbers_ask_for_three(exercise):
    for variant in (*load_catalogue().plugins[exercise].presets, 0, 5, 16):
        assert posed(exercise, variant).decimals == 3
