"""Normalisation of each row, with no learned gain or shift."""

import numpy as np

from grader.engine.notation import figure, term
from grader.engine.operation import Array, Cell, operation


def _row_mean(x: Array) -> Array:
    mean: Array = x.sum(axis=-1, keepdims=True) / x.shape[-1]  # np.mean is slow on tiny arrays
    return mean


def _root_mean_square(x: Array, eps: float) -> Array:
    root = np.sqrt(_row_mean(x * x) + eps)
    return root if eps else np.where(root == 0, 1.0, root)  # a zero row stays zero


@operation("RMSNorm({x})", batched=True)
def rmsnorm(x: Array, eps: float) -> Array:  # [..., d] -> [..., d]
    return x / _root_mean_square(x, eps)


@rmsnorm.backward
def _rmsnorm_gradients(grad: Array, x: Array, eps: float) -> tuple[Array]:
    out = rmsnorm(x, eps)
    return ((grad - out * _row_mean(grad * out)) / _root_mean_square(x, eps),)


@rmsnorm.working
def _write_rmsnorm(cell: Cell, x: Array, eps: float) -> str:
    squares = " + ".join(f"{term(entry)}²" for entry in x[cell[:-1]])
    return f"{figure(x[cell])} / √(({squares})/{x.shape[-1]} + {figure(eps)})"


@operation("LayerNorm({x})", batched=True)
def layernorm(x: Array, eps: float) -> Array:  # [..., d] -> [..., d]
    """The variance divides by d."""
    return rmsnorm(x - _row_mean(x), eps)


@layernorm.backward
def _layernorm_gradients(grad: Array, x: Array, eps: float) -> tuple[Array]:
    (of_centred,) = _rmsnorm_gradients(grad, x - _row_mean(x), eps)
    return (of_centred - _row_mean(of_centred),)


@layernorm.working
def _write_layernorm(cell: Cell, x: Array, eps: float) -> str:
    row = x[cell[:-1]]
    mean, variance = round(row.mean(), 6), round(row.var(), 6)
    return f"({figure(x[cell])} − {term(mean)}) / √({figure(variance)} + {figure(eps)})"


@rmsnorm.mistake("skipped-norm")
@layernorm.mistake("skipped-norm")
def _no_norm(x: Array, eps: float) -> Array:
    return x


rmsnorm.mistake("layernorm-for-rmsnorm")(layernorm.function)


@layernorm.mistake("sample-variance")
def _sample_variance(x: Array, eps: float) -> Array:
    centred, d = x - _row_mean(x), x.shape[-1]
    variance = _row_mean(centred * centred) * d / (d - 1)
    return np.asarray(centred / np.sqrt(variance + eps))
