"""What every operation promises, checked without PyTorch."""

import re

import numpy as np
import pytest

from tests.support.operations import CASES, WITH_GRADIENTS, engine_operations

NUDGE = 1e-6


def test_no_operation_is_left_out():
    assert {case.operation for case in CASES} == engine_operations()


def test_only_a_choice_and_a_constant_have_no_backward_rule():
    without = {operation.name for operation in engine_operations() if not operation.gradients}
    assert without == {"highest", "angle_divisors"}


def finite_differences(measure, arrays, place):
    slopes = np.zeros(arrays[place].shape)
    for cell in np.ndindex(slopes.shape):
        for direction in (1, -1):
            moved = [array.copy() for array in arrays]
            moved[place][cell] += direction * NUDGE
            slopes[cell] += direction * measure(moved) / (2 * NUDGE)
    return slopes


@pytest.mark.parametrize("case", WITH_GRADIENTS, ids=str)
def test_gradients_agree_with_finite_differences(case):
    random = np.random.default_rng(3)
    arrays = case.arrays(random)
    grad = random.normal(size=np.shape(case.operation(*arrays, *case.settings)))

    def measure(moved):
        return (grad * case.operation(*moved, *case.settings)).sum()

    gradients = case.operation.gradients(grad, *arrays, *case.settings)
    assert len(gradients) == len(arrays)
    for place, gradient in enumerate(gradients):
        expected = finite_differences(measure, arrays, place)
        np.testing.assert_allclose(gradient, expected, rtol=1e-6, atol=1e-6, strict=True)


@pytest.mark.parametrize("case", [case for case in CASES if case.operation.batched], ids=str)
def test_a_batch_gives_what_its_rows_give_alone(case):
    random = np.random.default_rng(4)
    rows = [case.arrays(random) for _ in range(3)]
    rank = max(map(len, case.shapes))
    stacked = [
        np.reshape(arrays, (3, *[1] * (rank - len(shape)), *shape))
        for arrays, shape in zip(zip(*rows, strict=True), case.shapes, strict=True)
    ]
    alone = np.array([case.operation(*row, *case.settings) for row in rows])
    together = case.operation(*stacked, *case.settings)
    np.testing.assert_allclose(together.reshape(alone.shape), alone, atol=1e-12)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_each_can_be_written_out(case):
    operation = case.operation
    arguments = (
        *(array.round(3) for array in case.arrays(np.random.default_rng(5))),
        *case.settings,
    )
    assert operation.formula
    assert operation.cell_formula or operation.write_cell
    if operation.write_cell:
        for cell in np.ndindex(np.shape(operation(*arguments))):
            assert re.search(r"\d", operation.write_cell(cell, *arguments))
