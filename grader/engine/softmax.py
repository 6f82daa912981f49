"""Scores to shares that sum to 1, whole or in the two steps that it takes on paper."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from grader.engine.arithmetic import (
    divide,
    exp,
    is_same,
    minus,
    negative,
    parts,
    sum_of_paths,
    times,
    where,
)
from grader.engine.graph import Call, is_fixed, value_of
from grader.engine.notation import Form, Term, figure, literal, term
from grader.engine.operation import Array, Cell, Operand, operation
from grader.engine.reductions import argmax_of, find_tie, max_of, sum_of
from grader.engine.shapes import broadcast, index, moved_back, put_back, shape
from grader.engine.values import node_of

SATURATED = 0.95
# Below this range the rounded powers lose their digits, and above it they grow without bound.
LOWEST_PEAK, HIGHEST_PEAK = -2, 10


@lru_cache
def _visible(rows: int, columns: int) -> NDArray[np.bool_]:
    return np.tri(rows, columns, dtype=bool)


def masked(scores: Operand, causal: bool, fill: float = -np.inf) -> Operand:
    """Under the causal mask, row i sees columns 1 to i."""
    return where(_visible(*scores.shape[-2:]), scores, fill) if causal else scores


def visible_rows(scores: Array, causal: bool) -> list[Array]:
    rows = np.atleast_2d(scores)
    return [row[: place + 1] if causal else row for place, row in enumerate(rows)]


def shares_pitfall(shares: Array) -> str | None:
    """Shares of 0 are masked out, and a row that is left with one share has no choice."""
    for row in shares.reshape(-1, shares.shape[-1]):
        seen = row[row != 0]
        if len(seen) > 1 and (seen > SATURATED).any():
            return "a softmax is saturated"
        if len(seen) > 1 and (tie := find_tie(seen)):
            return tie
    return None


def _shift(scores: Array, axis: int = -1) -> Array:
    peak = scores.max(axis=axis, keepdims=True)
    return np.where((peak < LOWEST_PEAK) | (peak > HIGHEST_PEAK), peak, 0.0)


@operation("softmax({scores})", batched=True, along_axis=True)
def softmax(scores: Array, *, axis: int = -1) -> Array:
    powers = np.exp(scores - scores.max(axis=axis, keepdims=True))  # the shift prevents overflow
    shares: Array = powers / powers.sum(axis=axis, keepdims=True)
    return shares


@softmax.expansion
def _powers_over_their_sum(scores: Operand, *, axis: int = -1) -> Operand:
    if _shift(np.asarray(value_of(node_of(scores))), axis).any():
        scores = scores - max_of(scores, axis, keepdims=True)
    powers = exp(scores)
    return powers / sum_of(powers, axis, keepdims=True)


def _row_sum(x: Operand, axis: int) -> Operand:
    return sum_of(x, axis, keepdims=len(shape(x)) > 1)


softmax.gradient_rules(lambda g, out, scores, axis=-1: out * (g - _row_sum(g * out, axis)))


def _under_a_logarithm(g: Operand, out: Operand, scores: Operand, axis: int = -1) -> Operand | None:
    """A cross-entropy divides by the shares, which cancel: the gradient is p − one_hot(label)."""

    def times_the_shares(term: Operand) -> Operand | None:
        if inner := parts(term, negative):
            return None if (rest := times_the_shares(inner[0])) is None else minus(rest)
        if inner := parts(term, sum_of_paths):
            rests: list[Operand] = [times_the_shares(each) for each in inner]
            return None if any(rest is None for rest in rests) else sum(rests[1:], rests[0])
        placed, sources = parts(term, put_back) or (term, None)
        above, below = parts(placed, divide) or (None, None)
        if sources is None:
            return above if is_same(below, out) else None
        move: Call = sources.node.settings["move"]
        picked = parts(below, index)
        is_own = picked and node_of(below) is move and is_same(picked[0], out)
        return moved_back(above, move, sources) if is_own else None

    pulled = times_the_shares(g)
    if pulled is None:
        return None
    targets = broadcast(minus(pulled), out.shape)
    weight = _row_sum(targets, axis)
    sums_to_one = np.allclose(value_of(node_of(weight)), 1, rtol=0, atol=1e-12)
    return times(out, 1.0 if sums_to_one and is_fixed(node_of(weight)) else weight) - targets


softmax.simplified = _under_a_logarithm


@softmax.pitfall
def softmax_pitfall(scores: Array, *, axis: int = -1) -> str | None:
    scores = np.moveaxis(scores, axis, -1)
    shares = np.where(np.isinf(scores), 0, softmax(scores).clip(1e-300))
    return shares_pitfall(shares)


@softmax.mistake("softmax-without-exp")
def share_without_exp(scores: Array, *, axis: int = -1) -> Array:
    seen = np.where(scores == -np.inf, 0.0, scores)
    shares: Array = seen / seen.sum(axis=axis, keepdims=True)
    return shares


@softmax.mistake("softmax-wrong-axis")
def softmax_of_columns(scores: Array, *, axis: int = -1) -> Array | None:
    if scores.ndim < 2:
        return None
    shares: Array = softmax(scores, axis=-1 if axis in (-2, scores.ndim - 2) else -2)
    return shares


for _, _twin in softmax.twins:  # an axis counted from the front would be the batch's
    _twin.batched, _twin.composite = False, True


@operation("the highest of {scores}", batched=True, whole=True)
def highest(scores: Array) -> Array:  # [..., n] -> [...]
    """The position of the highest score; the first, if several tie."""
    return np.asarray(argmax_of(scores, -1), dtype=float)


highest.pitfall(find_tie)


@highest.working
def _write_highest(cell: Cell, scores: Array) -> str:
    return f"the highest of {', '.join(map(figure, scores[cell]))}"


@operation("e^{scores}", batched=True)
def exponentials(scores: Array, causal: bool = False) -> Array:  # [..., n] -> [..., n]
    """0 where the mask hides a score. A row far from 0 has its highest score subtracted first."""
    seen = masked(scores, causal)
    powers: Array = np.exp(seen - _shift(seen))
    return powers


def _write_exponentials(scores: Term, causal: Term | bool = False) -> Term:
    is_masked = literal(causal).text == "True"
    return Form("e^{x}", {"x": Form("mask({x})", {"x": scores}) if is_masked else scores})


exponentials.write_formula = _write_exponentials
# The shift has no slope of its own, since it cancels in `proportions`.
exponentials.gradient_rules(lambda g, out, *_: times(g, out))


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
    return np.asarray(masked(scores, causal, 0.0))


@operation("{parts} / sum of its row", batched=True, composite=True)
def proportions(parts: Array) -> Array:  # [..., n] -> [..., n]
    shares: Array = parts / parts.sum(axis=-1, keepdims=True)
    return shares


proportions.pitfall(lambda parts: shares_pitfall(proportions(parts)))
