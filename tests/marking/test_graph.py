"""A Python solver in its natural form gets all that the engine's operations give."""

import math
import pickle
import statistics
import time

import numpy as np
import pytest

from grader.engine import Array, affine, matmul, operation, sigmoid
from grader.errors import AuthorError
from grader.marking import Rules, worked_solution
from grader.marking.problem import pose
from grader.sdk import Config, Exercise, number, numbers
from tests.support.marking import marked, mistakes, statuses

NUMBERS = {"x": [2, 1], "W": [[1, -3], [2, 1]], "b": [1, 2], "rate": 0.5}


class Layer(Config):
    x: Array = numbers("m")
    W: Array = numbers("m", "m")
    b: Array = numbers("m")
    rate: float = number()


def posed(solve, **rules):
    presets = {"default": NUMBERS}
    exercise = Exercise(id="mine", version=1, config=Layer, solve=solve, presets=presets)
    return pose(exercise, NUMBERS, Rules(**rules), {})


def test_the_natural_form_has_the_working_and_the_mistakes_of_affine():
    fused = posed(lambda net, sheet: sheet.step("z", affine, net.x, net.W, net.b))
    natural = posed(lambda net, sheet: sheet.step("z", net.x @ net.W + net.b))
    for problem in (fused, natural):
        [worked] = worked_solution(problem)
        assert (worked.formula, worked.lines[0]) == ("z = x W + b", "z₁ = 2×1 + 1×2 + 1 = 5")
        assert mistakes(marked(problem, {"z": [4, -5]})) == {"z": "dropped-bias"}
        assert mistakes(marked(problem, {"z": [0, 7]})) == {"z": "transposed-weights"}


@pytest.mark.parametrize("product", [matmul, lambda W, h: W @ h])
def test_a_column_is_marked_and_written_as_well_as_a_row(product):
    def solve(net, sheet):
        sheet.step("y", product(net.W * 10, sheet.scratch("h", sigmoid(net.x))))

    problem = posed(solve, decimals=3)
    assert marked(problem, {"y": [10 * 0.881 - 30 * 0.731, 20 * 0.881 + 10 * 0.731]})["score"] == 1
    assert [worked.formula for worked in worked_solution(problem)] == [
        "h = sigmoid(x)",
        "y = (W × 10) h",
    ]


def test_a_value_that_is_used_again_is_worked_out_once():
    def solve(net, sheet):
        value = sheet.step("a", net.x / 3)
        for _ in range(60):
            value = (value + value) / 2
        sheet.step("b", value)

    start, problem = time.process_time(), posed(solve)
    result = marked(problem, {"a": [0.7, 0.333], "b": [0.7, 0.333]})
    assert statuses(result) == {"a": "wrong", "b": "follow_through"}
    assert len(worked_solution(problem)[1].formula) < 5000
    assert time.process_time() - start < 1


def test_the_givens_are_still_plain_arrays_to_python():
    def solve(net, sheet):
        z = net.x @ net.W
        z[z < 0] = 0
        z += 1
        flipped = net.x.copy()
        flipped.sort()
        assert isinstance(net.W, np.ndarray)
        assert {net.x[0]: "two"}[2.0] == f"{net.x[0]:.0f}".replace("2", "two")
        scale = math.sqrt(net.rate * 8) if net.x.max() > 1 else 0
        sheet.step("y", z * scale + flipped + np.linalg.inv(net.W)[0, 0] * 7 + net.x[1].round())

    assert posed(solve).solution()["y"] == pytest.approx([13, 6])


@pytest.mark.parametrize(
    ("use", "value"),
    [
        (lambda net: statistics.mean(net.x), 1.5),
        (lambda net: statistics.mean([net.rate, net.rate]) * 3, 1.5),
        (lambda net: pickle.loads(pickle.dumps(net.x)).sum(), 3),
        (lambda net: np.ma.masked_less(net.x, 2).sum(), 2),
    ],
)
def test_other_libraries_may_make_numbers_of_the_givens_type(use, value):
    assert posed(lambda net, sheet: sheet.step("y", use(net))).solution() == {"y": value}


@operation("cube({z})")
def cube(z):
    return z**3


@operation("opaque({z})")
def opaque(z, factor):
    return np.array([factor * cell**3 for cell in z.tolist()])


@opaque.backward
def _opaque_gradients(grad, z, factor):
    return (grad * 3 * factor * z**2,)


@pytest.mark.parametrize("layer", [cube, lambda z: opaque(z, 1)])
def test_a_gradient_passes_through_an_authors_own_operation(layer):
    def solve(net, sheet):
        z = sheet.step("z", net.rate * net.x @ net.W)
        loss = sheet.step("L", layer(z).sum())
        for name, by in (("dz", z), ("dx", net.x), ("drate", net.rate)):
            sheet.step(name, sheet.grad(loss, by))

    solution = posed(solve).solution()  # z = [2, -2.5]
    assert solution["dz"] == [12, 18.75]
    assert (solution["dx"], solution["drate"]) == ([-22.125, 21.375], -45.75)


@pytest.mark.parametrize("hide", [lambda x: np.array(x.tolist()), lambda x: np.roll(x, 1)])
def test_a_gradient_is_refused_where_the_record_is_lost(hide):
    def solve(net, sheet):
        sheet.step("dx", sheet.grad(sheet.step("L", hide(net.x) @ net.b), net.x))

    with pytest.raises(AuthorError, match="gradient"):
        posed(solve)
