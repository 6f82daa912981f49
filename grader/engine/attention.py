"""Attention: a score for each pair of positions, and each position's shares of the others."""

import numpy as np

from grader.engine.masks import masked, visible_rows
from grader.engine.notation import sum_of_products
from grader.engine.operation import Array, Cell, operation
from grader.engine.softmax import (
    share_without_exp,
    softmax,
    softmax_gradients,
    softmax_of_columns,
    softmax_pitfall,
    write_softmax,
)


@operation("{Q} {K}ᵀ", batched=True)
def pair_scores(Q: Array, K: Array, width: int | None) -> Array:  # [t, k], [s, k] -> [t, s]
    """Query times key, unscaled.

    `width` is the d of a student who divides by √d all the same; None if a later step does that.
    """
    return Q @ K.mT


@pair_scores.backward
def _pair_gradients(grad: Array, Q: Array, K: Array, width: int | None) -> tuple[Array, Array]:
    return grad @ K, grad.T @ Q


@pair_scores.working
def _write_pair(cell: Cell, Q: Array, K: Array, width: int | None) -> str:
    return sum_of_products(Q[cell[0]], K[cell[1]])


@pair_scores.mistake("unasked-scale")
def _scaled_scores(Q: Array, K: Array, width: int | None) -> Array | None:
    return Q @ K.mT / float(np.sqrt(width)) if width else None


def _divisor(width: int, scale: bool) -> float:
    return float(width**0.5) if scale else 1.0


@operation("softmax of each row of {scores}", batched=True)
def attention_shares(scores: Array, width: int, scale: bool, causal: bool) -> Array:  # [t, s]
    """Divide by √width if `scale`, hide later positions if `causal`, and softmax each row."""
    return softmax(masked(scores / _divisor(width, scale), causal))


@attention_shares.backward
def _share_gradients(
    grad: Array, scores: Array, width: int, scale: bool, causal: bool
) -> tuple[Array]:
    divisor = _divisor(width, scale)
    return (softmax_gradients(grad, masked(scores / divisor, causal))[0] / divisor,)


@attention_shares.working
def _write_share(cell: Cell, scores: Array, width: int, scale: bool, causal: bool) -> str:
    row = visible_rows(scores, causal)[cell[0]]
    if cell[1] >= len(row):
        return "0"
    return write_softmax(cell[1:], row, divided_by=f"√{width}" if scale else "")


@attention_shares.pitfall
def _share_pitfall(scores: Array, width: int, scale: bool, causal: bool) -> str | None:
    rows = visible_rows(scores / _divisor(width, scale), causal)
    return next(filter(None, (softmax_pitfall(row) for row in rows if len(row) > 1)), None)


@attention_shares.mistake("no-mask")
def _no_mask(scores: Array, width: int, scale: bool, causal: bool) -> Array | None:
    return attention_shares(scores, width, scale, False) if causal else None


@attention_shares.mistake("mask-as-zero")
def _mask_as_zero(scores: Array, width: int, scale: bool, causal: bool) -> Array | None:
    return _no_mask(masked(scores, causal, 0.0), width, scale, causal)


@attention_shares.mistake("mask-after-softmax")
def _mask_afterwards(scores: Array, width: int, scale: bool, causal: bool) -> Array | None:
    return masked(attention_shares(scores, width, scale, False), causal, 0.0) if causal else None


@attention_shares.mistake("softmax-wrong-axis")
def _shares_of_columns(scores: Array, width: int, scale: bool, causal: bool) -> Array:
    return softmax_of_columns(masked(scores / _divisor(width, scale), causal))


@attention_shares.mistake("softmax-without-exp")
def _shares_without_exp(scores: Array, width: int, scale: bool, causal: bool) -> Array:
    return share_without_exp(masked(scores, causal, 0.0))


@attention_shares.mistake("missing-scale")
def _missing_scale(scores: Array, width: int, scale: bool, causal: bool) -> Array | None:
    return attention_shares(scores, width, False, causal) if scale else None


@attention_shares.mistake("unasked-scale")
def _unasked_scale(scores: Array, width: int, scale: bool, causal: bool) -> Array | None:
    return None if scale else attention_shares(scores, width, True, causal)


@attention_shares.mistake("wrong-scale")
def _divided_by_width(scores: Array, width: int, scale: bool, causal: bool) -> Array | None:
    return attention_shares(scores / width, width, False, causal) if scale else None
