"""Large and zero inputs give the limits that the formulas have, and never overflow."""

import numpy as np
import pytest

from grader import engine as e

LARGE, ZERO = np.array([1e6, -1e6]), np.zeros(2)


def softmax_on_paper(scores):
    return e.proportions(e.exponentials(scores))


LIMITS = [
    (e.softmax, (), [1, 0], [0.5, 0.5]),
    (softmax_on_paper, (), [1, 0], [0.5, 0.5]),
    (e.sigmoid, (), [1, 0], [0.5, 0.5]),
    (e.tanh, (), [1, -1], [0, 0]),
    (e.silu, (), [1e6, 0], [0, 0]),
    (e.cross_entropy, (0,), 0, np.log(2)),
    (e.cross_entropy, (1,), 2e6, np.log(2)),
    *((norm, (eps,), [1, -1], [0, 0]) for norm in (e.rmsnorm, e.layernorm) for eps in (0, 1e-6)),
]


@pytest.mark.parametrize(("function", "settings", "of_large", "of_zero"), LIMITS)
def test_values_and_gradients_stay_finite(function, settings, of_large, of_zero):
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        for x, expected in ((LARGE, of_large), (ZERO, of_zero)):
            np.testing.assert_allclose(function(x, *settings), expected, atol=1e-9)
            if isinstance(function, e.Operation):
                grad = np.ones(np.shape(expected))
                assert np.isfinite(function.gradients(grad, x, *settings)).all()


@pytest.mark.parametrize("offset", [-1e6, -3, 0, 11, 1e6])
def test_a_softmax_on_paper_does_not_depend_on_an_offset(offset):
    shares = softmax_on_paper(np.log([1.0, 3.0]) + offset)
    np.testing.assert_allclose(shares, [0.25, 0.75], atol=1e-9)


def test_a_huge_masked_score_does_not_drown_the_visible_ones():
    scores = np.array([[0, 1e6], [5, 5]])
    expected = [[1, 0], [0.5, 0.5]]
    np.testing.assert_allclose(e.proportions(e.exponentials(scores, True)), expected)
    np.testing.assert_allclose(e.attention_shares(scores, 2, True, True), expected)
