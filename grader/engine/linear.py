"""Products of vectors and matrices, and the sums that a network's wiring adds to them."""

from typing import Any

import numpy as np

from grader.engine.arithmetic import times
from grader.engine.graph import Call, shape_of
from grader.engine.operation import Array, Operand, operation
from grader.engine.reductions import sum_of
from grader.engine.shapes import reshape, shape, transpose
from grader.engine.values import stands_for


@stands_for(np.matmul)
@operation("{A} {B}", batched=True)
def matmul(A: Array, B: Array) -> Array:
    """As numpy's `@`: a vector is a row on the left, and a column on the right."""
    return np.asarray(np.matmul(A, B))


@matmul.expansion
def _sum_of_products(A: Operand, B: Operand) -> Operand:
    if len(shape(B)) == 1:
        return sum_of(A * B, -1)
    if len(shape(A)) == 1:
        return sum_of(A[:, None] * B, -2)
    return sum_of(A[..., None] * B[..., None, :, :], -2)


def _product_of_rows(call: Call, A: Any, B: Any, b: Any = None) -> Array:
    """A batch of vectors looks like a matrix, so the ranks are taken from the call."""
    A, B = (x if isinstance(x, np.ndarray) else np.array([x]) for x in (A, B))
    left, right = (len(shape_of(arg)) for arg in call.args[:2])
    A, B = A[:, None] if left == 1 else A, B[..., None] if right == 1 else B
    rank = max(A.ndim, B.ndim)
    products = np.matmul(_of_rank(A, rank), _of_rank(B, rank))
    products = products[..., 0] if right == 1 else products
    products = products.squeeze(-1 if right == 1 else -2) if left == 1 else products
    if not isinstance(b, np.ndarray):
        return np.asarray(products if b is None else products + b)
    rank = max(products.ndim, b.ndim)
    return np.asarray(_of_rank(products, rank) + _of_rank(b, rank))


def _of_rank(rows: Array, rank: int) -> Array:
    return rows.reshape(len(rows), *[1] * (rank - rows.ndim), *rows.shape[1:])


def _flipped(x: Operand) -> Operand:
    rank = len(shape(x))
    return transpose(x, None if rank == 2 else (*range(rank - 2), rank - 1, rank - 2))


def _by_left(g: Operand, out: Operand, A: Operand, B: Operand) -> Operand:
    if len(shape(B)) == 1:
        return outer(g, B) if len(shape(A)) == 2 else g[..., None] * B if shape(g) else times(g, B)
    if len(shape(A)) == 1 and len(shape(B)) > 2:
        return sum_of(g[..., None, :] * B, -1)
    return matmul(g, _flipped(B))


def _by_right(g: Operand, out: Operand, A: Operand, B: Operand) -> Operand:
    if len(shape(A)) == 1:
        if len(shape(B)) == 2:
            return outer(A, g)
        return A[:, None] * g[..., None, :] if shape(g) else times(g, A)
    if len(shape(B)) == 1 and len(shape(A)) > 2:
        return A * g[..., None]
    return matmul(_flipped(A), g)


matmul.run_batch = _product_of_rows
matmul.gradient_rules(_by_left, _by_right)


@stands_for(np.dot)
def _dot(A: Operand, B: Operand) -> Operand:
    if not {len(shape(A)), len(shape(B))} <= {1, 2}:
        raise TypeError
    return matmul(A, B)


@stands_for(np.outer)
@operation("outer({a}, {b})", composite=True)
def outer(a: Array, b: Array) -> Array:
    product: Array = reshape(a, (-1, 1)) * reshape(b, (1, -1))
    return product


@operation("{x} {W}", batched=True, composite=True, run_batch=_product_of_rows)
def linear(x: Array, W: Array) -> Array:  # [..., m], [m, n] -> [..., n]
    """`x @ W`, where `W` is a weight matrix, which a student may read the wrong way round."""
    return x @ W


@operation("{x} {W} + {b}", batched=True, composite=True, run_batch=_product_of_rows)
def affine(x: Array, W: Array, b: Array) -> Array:  # [..., m], [m, n], [n] -> [..., n]
    """`x @ W + b`, likewise."""
    return x @ W + b


@linear.mistake("transposed-weights")
def _transposed(x: Array, W: Array) -> Array:
    return x @ W.mT if W.ndim > 1 else x.mT @ W


@affine.mistake("transposed-weights")
def _transposed_with_bias(x: Array, W: Array, b: Array) -> Array:
    return _transposed(x, W) + b


@affine.mistake("dropped-bias")
def _without_bias(x: Array, W: Array, b: Array) -> Array:
    return x @ W


@operation("{x} + {update}", cell="{x} + {update}", batched=True, composite=True)
def add_residual(x: Array, update: Array) -> Array:
    return x + update


@add_residual.mistake("dropped-residual")
def _update_alone(x: Array, update: Array) -> Array:
    return update


@operation("{embeddings} + {positions}", batched=True, composite=True)
def add_positions(embeddings: Array, positions: Array) -> Array:
    return embeddings + positions


@add_positions.mistake("dropped-position")
def _embeddings_alone(embeddings: Array, positions: Array) -> Array:
    return embeddings
