"""Products and sums. Vectors are rows, so each column of a weight matrix feeds one output."""

import numpy as np

from grader.engine.notation import sum_of_products, term
from grader.engine.operation import Array, Cell, operation


@operation("{A} {B}", batched=True)
def matmul(A: Array, B: Array) -> Array:  # [..., m], [m, n] -> [..., n]
    return A @ B


@matmul.backward
def _product_gradients(grad: Array, A: Array, B: Array) -> tuple[Array, Array]:
    return grad @ B.T, np.atleast_2d(A).T @ np.atleast_2d(grad)


@matmul.working
def _write_product(cell: Cell, A: Array, B: Array) -> str:
    return sum_of_products(A[cell[:-1]], B[:, cell[-1]])


@operation("{x} {W}", batched=True)
def linear(x: Array, W: Array) -> Array:  # [..., m], [m, n] -> [..., n]
    """A product with a weight matrix, which a student may read the wrong way round."""
    return x @ W


linear.backward(_product_gradients)
linear.working(_write_product)


@linear.mistake("transposed-weights")
def _linear_transposed(x: Array, W: Array) -> Array:
    return x @ W.mT


@operation("{x} {W} + {b}", batched=True)
def affine(x: Array, W: Array, b: Array) -> Array:  # [..., m], [m, n], [n] -> [..., n]
    return x @ W + b


@affine.backward
def _affine_gradients(grad: Array, x: Array, W: Array, b: Array) -> tuple[Array, ...]:
    return *_product_gradients(grad, x, W), np.atleast_2d(grad).sum(axis=0)


@affine.working
def _write_affine(cell: Cell, x: Array, W: Array, b: Array) -> str:
    return f"{_write_product(cell, x, W)} + {term(b[cell[-1]])}"


@affine.mistake("transposed-weights")
def _affine_transposed(x: Array, W: Array, b: Array) -> Array:
    return x @ W.mT + b


@affine.mistake("dropped-bias")
def _affine_without_bias(x: Array, W: Array, b: Array) -> Array:
    return x @ W


@operation("{a} + {b}", cell="{a} + {b}", batched=True)
def add(a: Array, b: Array) -> Array:
    return a + b


@add.backward
def _sum_gradients(grad: Array, a: Array, b: Array) -> tuple[Array, Array]:
    return grad, grad


@operation("{a} × {b}", cell="{a}×{b}", batched=True)
def multiply(a: Array, b: Array) -> Array:
    """Cell by cell."""
    return a * b


@multiply.backward
def _multiply_gradients(grad: Array, a: Array, b: Array) -> tuple[Array, Array]:
    return grad * b, grad * a


@operation("{x} + {update}", cell="{x} + {update}", batched=True)
def add_residual(x: Array, update: Array) -> Array:
    return x + update


add_residual.backward(_sum_gradients)


@add_residual.mistake("dropped-residual")
def _update_alone(x: Array, update: Array) -> Array:
    return update


@operation("embeddings + positions", cell="{embeddings} + {positions}", batched=True)
def add_positions(embeddings: Array, positions: Array) -> Array:
    return embeddings + positions


add_positions.backward(_sum_gradients)


@add_positions.mistake("dropped-position")
def _embeddings_alone(embeddings: Array, positions: Array) -> Array:
    return embeddings


@operation("sum of {x}", batched=True)
def total(x: Array) -> Array:  # [..., n] -> [...]
    return np.asarray(x.sum(axis=-1))


@total.backward
def _total_gradients(grad: Array, x: Array) -> tuple[Array]:
    return (grad[..., None] * np.ones_like(x),)


@total.working
def _write_total(cell: Cell, x: Array) -> str:
    return " + ".join(map(term, x[cell]))
