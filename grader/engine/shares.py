"""A softmax in the two steps that it takes on paper, so that a student may round between them."""

import numpy as np

from grader.engine.masks import masked, visible_rows
from grader.engine.notation import figure, term
from grader.engine.operation import Array, Cell, operation
from grader.engine.softmax import shares_pitfall

# Below this range the rounded powers lose their digits, and above it they grow without bound.
LOWEST_PEAK, HIGHEST_PEAK = -2, 10


def _shift(scores: Array) -> Array:
    peak = scores.max(axis=-1, keepdims=True)
    return np.where((peak < LOWEST_PEAK) | (peak > HIGHEST_PEAK), peak, 0.0)


@operation("e^{scores}", batched=True)
def exponentials(scores: Array, causal: bool = False) -> Array:  # [..., n] -> [..., n]
    """0 where the mask hides a score. A row far from 0 has its highest score subtracted first."""
    seen = masked(scores, causal)
    return np.exp(seen - _shift(seen))


@exponentials.backward
def _power_gradients(grad: Array, scores: Array, causal: bool = False) -> tuple[Array]:
    return (grad * exponentials(scores, causal),)  # a shift cancels in `proportions`


@exponentials.working
def _write_power(cell: Cell, scores: Array, causal: bool = False) -> str:
    seen = masked(scores, causal)
    if np.isinf(seen[cell]):
        return "0"
    shift = _shift(seen[cell[:-1]]).item()
    return f"e^({figure(seen[cell])} − {term(shift)})" if shift else f"e^{term(seen[cell])}"


@exponentials.pitfall
def _power_pitfall(scores: Array, causal: bool = False) -> str | None:
    shifted = any(_shift(row).any() for row in visible_rows(scores, causal))
    return "a row of scores is far from 0" if shifted else None


@exponentials.mistake("softmax-without-exp")
def _scores_as_they_stand(scores: Array, causal: bool = False) -> Array:
    return masked(scores, causal, 0.0)


@operation("{parts} / sum of its row", batched=True)
def proportions(parts: Array) -> Array:  # [..., n] -> [..., n]
    shares: Array = parts / parts.sum(axis=-1, keepdims=True)
    return shares


@proportions.backward
def _proportion_gradients(grad: Array, parts: Array) -> tuple[Array]:
    mean_grad = (grad * proportions(parts)).sum(axis=-1, keepdims=True)
    return ((grad - mean_grad) / parts.sum(axis=-1, keepdims=True),)


@proportions.working
def _write_proportion(cell: Cell, parts: Array) -> str:
    if not parts[cell]:
        return "0"
    return f"{figure(parts[cell])} / ({' + '.join(term(p) for p in parts[cell[:-1]] if p)})"


@proportions.pitfall
def _proportion_pitfall(parts: Array) -> str | None:
    rows = (row[row != 0] for row in np.atleast_2d(proportions(parts)))
    return next(filter(None, (shares_pitfall(row) for row in rows if len(row) > 1)), None)
