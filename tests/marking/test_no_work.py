"""An invented step that leaves no work earns no follow-through; a slip or a known mistake does."""

import numpy as np
import pytest

from benchmarks.marking_quality import handed_in, measure_no_work
from benchmarks.students import NO_WORK, Student, work_backpropagation
from grader.engine import softmax
from tests.support.marking import marked, posed, posed_solver, statuses

W = np.array([[2.0, -3], [4, 5]])


def backpropagating(variant="default", **written):
    invents = {
        name.replace("_", "."): lambda _, v=v: np.array(v, float) for name, v in written.items()
    }
    student = Student(rounds_each_step=True, invents=invents)
    return handed_in(posed("mlp-backprop", variant), work_backpropagation, student).to_json()


def followed(result):
    return [name for name, step in result["steps"].items() if "follow" in str(step["cells"])]


@pytest.mark.parametrize("exercise", NO_WORK)
def test_no_work_earns_at_most_35_percent(exercise):
    scores, _ = measure_no_work(exercise, variants=3)
    assert max(scores) <= 0.35


# The key has z = [1, -1], h = [1, 0], y = 3 and a target of 5.
@pytest.mark.parametrize(
    "written",
    [
        {"z": [-7, -8]},
        {"z": [0.0001, 0.0002]},
        {"grad_h": [0, 0]},
    ],
    ids=str,
)
def test_an_invented_step_first_or_later_earns_nothing_after_it(written):
    assert followed(backpropagating(**written)) == []


@pytest.mark.parametrize("written", [{"y": [3]}, {"grad_y": [0]}, {"grad_y": [1]}], ids=str)
def test_a_lone_number_that_no_slip_would_give_earns_nothing_after_it(written):
    """With a sigmoid, y is 2.731, and only the target is 3."""
    assert followed(backpropagating("sigmoid", **written)) == []


@pytest.mark.parametrize("step", ["y", "grad.y"])
@pytest.mark.parametrize("written", range(-4, 8))
def test_a_whole_number_slip_costs_once_even_if_it_lands_on_the_target(step, written):
    result = backpropagating(**{step: [written]})
    is_right = written == {"y": 3, "grad.y": -2}[step]
    lost = [name for name, each in result["steps"].items() if each["score"] < 1]
    assert lost == ([] if is_right else [step])


def test_a_slip_is_no_excuse_after_an_invention():
    result = backpropagating(z=[4, -6], h=[0, 0])
    assert statuses(result)["y"] == "wrong"
    assert result["score"] <= 0.35


@pytest.mark.parametrize(
    "written",
    [{"z": [-1, -1]}, {"z": [-4, -1]}, {"z": [4, -6]}, {"z": [3, 5]}, {"y": [1]}, {"y": [0]}],
    ids=str,
)
def test_a_slip_or_an_error_that_leaves_work_costs_its_own_step(written):
    wrong = [name for name, s in statuses(backpropagating(**written)).items() if s == "wrong"]
    assert wrong == list(written)


@pytest.mark.parametrize(
    ("formula", "invented"),
    [
        (lambda z: np.maximum(z, 0) @ W + 3, [-7, -8]),
        (lambda z: 1 / (1 + np.exp(-z)) @ W + 3, [20, 30]),
        (lambda z: np.tanh(z) @ W + 3, [-9, 12]),
        (lambda z: softmax(z) @ W + 3, [40, 2]),
        (lambda z: softmax(z) @ W + 3, [6, 6]),
        (lambda z: z / (1 + np.exp(-z)) @ W + 3, [-12, -14]),
    ],
    ids=["dead ReLU", "sigmoid", "tanh", "one-hot softmax", "uniform softmax", "closed gate"],
)
def test_trivial_work_is_found_in_the_middle_of_a_formula(formula, invented):
    problem = posed_solver(lambda s: s.step("y", formula, s.step("z", np.array([1.5, -0.5]))))

    def status_of_y(z):
        return statuses(marked(problem, {"z": z, "y": formula(np.array(z)).round(3).tolist()}))["y"]

    assert status_of_y(invented) == "wrong"
    assert status_of_y([0.7, -1.2]) == "follow_through"


def test_a_root_of_one_earns_nothing_for_copying_the_input():
    result = marked(posed("normalization"), {"mean_square": 7.5, "root": 1, "out": [3, -1, 4, 2]})
    assert list(statuses(result).values()) == ["correct", "wrong", "wrong"]


def test_a_known_mistake_carries_even_if_it_leaves_no_work():
    config = {"x": [2, 1], "W1": [[-1, -2], [-1, 1]], "b1": [5, 1]}  # z = [2, -2]
    result = marked(posed("mlp-forward", config=config), {"z": [-3, -3], "h": [0, 0], "y": 1})
    assert result["steps"]["z"]["mistake"] == "dropped-bias"
    assert followed(result) == ["h", "y"]


def test_a_later_answer_does_not_change_an_earlier_mark():
    problem, start = posed("mlp-forward"), {"z": [1, 1], "h": [1, 1]}
    for y in (4, 7, 0):
        assert statuses(marked(problem, start | {"y": y}))["h"] == "follow_through"
