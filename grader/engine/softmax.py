"""Scores to shares that sum to 1, and the choice of the highest score."""

import numpy as np

from grader.engine.notation import figure, term
from grader.engine.operation import Array, Cell, operation

SATURATED = 0.95
TIED = 0.02


def find_tie(scores: Array) -> str | None:
    leaders = np.sort(scores, axis=-1)[..., -2:]
    return "two scores tie" if (np.diff(leaders) < TIED).any() else None


def shares_pitfall(shares: Array) -> str | None:
    return "a softmax is saturated" if (shares > SATURATED).any() else find_tie(shares)


@operation("softmax({scores})", batched=True)
def softmax(scores: Array) -> Array:  # [..., n] -> [..., n]
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))  # the shift prevents overflow
    shares: Array = powers / powers.sum(axis=-1, keepdims=True)
    return shares


@softmax.backward
def softmax_gradients(grad: Array, scores: Array) -> tuple[Array]:
    shares = softmax(scores)
    return (shares * (grad - (grad * shares).sum(axis=-1, keepdims=True)),)


@softmax.working
def write_softmax(cell: Cell, scores: Array, divided_by: str = "") -> str:
    def power(score: float) -> str:
        return f"e^({figure(score)}/{divided_by})" if divided_by else f"e^{term(score)}"

    return f"{power(scores[cell])} / ({' + '.join(map(power, scores[cell[:-1]]))})"


@softmax.pitfall
def softmax_pitfall(scores: Array) -> str | None:
    return shares_pitfall(softmax(scores))


@softmax.mistake("softmax-without-exp")
def share_without_exp(scores: Array) -> Array:
    shares: Array = scores / scores.sum(axis=-1, keepdims=True)
    return shares


@softmax.mistake("softmax-wrong-axis")
def softmax_of_columns(scores: Array) -> Array:
    return softmax(scores.mT).mT


@operation("the highest of {scores}", batched=True)
def highest(scores: Array) -> Array:  # [..., n] -> [...]
    """The position of the highest score; the first, if several tie."""
    return np.asarray(scores.argmax(axis=-1), dtype=float)


highest.pitfall(find_tie)


@highest.working
def _write_highest(cell: Cell, scores: Array) -> str:
    return f"the highest of {', '.join(map(figure, scores[cell]))}"
