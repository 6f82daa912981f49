"""Attention: a score for each pair of positions, and each position's shares of the others."""

import numpy as np

from grader.engine.arithmetic import constant, sqrt
from grader.engine.notation import Form, Term, literal
from grader.engine.operation import Array, Operand, operation
from grader.engine.softmax import (
    masked,
    share_without_exp,
    softmax,
    softmax_of_columns,
    softmax_pitfall,
)


@operation("{Q} {K}ᵀ", batched=True, composite=True)
def pair_scores(Q: Array, K: Array, width: int | None) -> Array:  # [t, k], [s, k] -> [t, s]
    """Query times key, unscaled.

    `width` is the d of a student who divides by √d all the same; None if a later step does that.
    """
    return Q @ K.mT


@pair_scores.mistake("unasked-scale")
def _scaled_scores(Q: Array, K: Array, width: int | None) -> Array | None:
    return Q @ K.mT / float(np.sqrt(width)) if width else None


def _divisor(width: int, scale: bool) -> float:
    return float(width**0.5) if scale else 1.0


@operation("softmax of each row of {scores}", batched=True)
def attention_shares(scores: Array, width: int, scale: bool, causal: bool) -> Array:  # [t, s]
    """Divide by √width if `scale`, hide later positions if `causal`, and softmax each row."""
    return np.asarray(softmax(masked(scores / _divisor(width, scale), causal)))


@attention_shares.expansion
def _scaled_and_masked(scores: Operand, width: int, scale: bool, causal: bool) -> Operand:
    return softmax(masked(scores / sqrt(constant(width)) if scale else scores, causal))


def _write_shares(scores: Term, width: Term | int, scale: Term | bool, causal: Term | bool) -> Term:
    """Settings come as terms when they were passed by position."""
    template = "{scores} / √{width}" if literal(scale).text == "True" else "{scores}"
    template = f"mask({template})" if literal(causal).text == "True" else template
    return Form(f"softmax({template})", {"scores": scores, "width": literal(width)})


attention_shares.write_formula = _write_shares


@attention_shares.pitfall
def _share_pitfall(scores: Array, width: int, scale: bool, causal: bool) -> str | None:
    return softmax_pitfall(masked(scores / _divisor(width, scale), causal))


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
def _shares_of_columns(scores: Array, width: int, scale: bool, causal: bool) -> Array | None:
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
