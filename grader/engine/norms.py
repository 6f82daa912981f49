"""Normalisation of each row, with no learned gain or shift."""

import numpy as np

from grader.engine.arithmetic import is_number, sqrt, square, where
from grader.engine.operation import Array, Operand, operation
from grader.engine.reductions import mean_of


def _row_mean(x: Array) -> Array:
    mean: Array = x.sum(axis=-1, keepdims=True) / x.shape[-1]  # np.mean is slow on tiny arrays
    return mean


def _over_root(x: Array, spread: Array, eps: float) -> Array:
    root = np.sqrt(spread + eps)
    return x / np.where(root == 0, 1.0, root)  # with no eps, a zero row stays zero


@operation("RMSNorm({x})", batched=True)
def rmsnorm(x: Array, eps: float) -> Array:  # [..., d] -> [..., d]
    return _over_root(x, _row_mean(x * x), eps)


@rmsnorm.expansion
def _over_root_mean_square(x: Operand, eps: Operand) -> Operand:
    spread = mean_of(square(x), -1, keepdims=True)
    spread = spread if is_number(eps, 0) else spread + eps
    return x / sqrt(spread if spread.array.all() else where(spread == 0, 1.0, spread))


@operation("LayerNorm({x})", batched=True)
def layernorm(x: Array, eps: float) -> Array:  # [..., d] -> [..., d]
    """The variance divides by d."""
    normed: Array = rmsnorm(x - _row_mean(x), eps)
    return normed


layernorm.expansion(lambda x, eps: rmsnorm(x - mean_of(x, -1, keepdims=True), eps))


@rmsnorm.mistake("skipped-norm")
@layernorm.mistake("skipped-norm")
def _no_norm(x: Array, eps: float) -> Array:
    return x


rmsnorm.mistake("layernorm-for-rmsnorm")(layernorm.function)


@layernorm.mistake("sample-variance")
def _sample_variance(x: Array, eps: float) -> Array:
    centred, d = x - _row_mean(x), x.shape[-1]
    return _over_root(centred, _row_mean(centred * centred) * d / (d - 1), eps)
