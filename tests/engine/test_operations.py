"""What every operation promises, checked without PyTorch."""

import numpy as np
import pytest

from grader import engine as e
from grader.engine.arithmetic import as_call
from grader.engine.graph import Read
from grader.engine.values import Value, record
from grader.engine.writing import Working
from tests.support.operations import CASES, WITH_GRADIENTS, engine_operations
from tests.support.working import evaluated

NUDGE = 1e-6


def test_no_operation_is_left_out():
    assert {case.operation for case in CASES} == engine_operations()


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


def recorded(case, arrays):
    """The case as a call that reads each array as a step."""
    steps = [Read(f"a{place}", None, array) for place, array in enumerate(arrays)]
    return record(case.operation, [*map(Value, steps), *case.settings], {}).node


@pytest.mark.parametrize("case", [case for case in CASES if case.shapes], ids=str)
def test_a_batch_gives_what_its_rows_give_alone(case):
    random = np.random.default_rng(4)
    rows = [case.arrays(random) for _ in range(3)]
    batches = {f"a{at}": np.array(arrays) for at, arrays in enumerate(zip(*rows, strict=True))}
    alone = np.array([case.operation(*row, *case.settings) for row in rows])
    call = recorded(case, rows[0])
    np.testing.assert_allclose(call.run_batch({}, batches), alone, atol=1e-12)
    np.testing.assert_allclose(as_call(call.written_out).run_batch({}, batches), alone, atol=1e-12)


@pytest.mark.parametrize(
    "case", [case for case in CASES if case.operation is not e.highest], ids=str
)
def test_each_cell_has_working_that_is_true(case):
    arrays = [array.round(3) for array in case.arrays(np.random.default_rng(5))]
    call = recorded(case, arrays)
    working = Working(call, {f"a{at}": array for at, array in enumerate(arrays)}, lambda x: x)
    assert case.operation.formula
    for cell in np.ndindex(call.shape):
        written, _ = working.of(cell)
        assert evaluated(written.text) == pytest.approx(np.asarray(call.value)[cell], abs=1e-9)
