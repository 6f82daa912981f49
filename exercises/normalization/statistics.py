"""The parts of a norm, each as it is written on paper."""

import numpy as np

from grader.engine import Array, Cell, operation, term


@operation("mean({x})", batched=True)
def mean(x: Array) -> Array:  # [d] -> []
    average: Array = x.mean(axis=-1)
    return average


@mean.working
def _write_mean(cell: Cell, x: Array) -> str:
    return f"({' + '.join(map(term, x))}) / {len(x)}"


@operation("{x} − {mean}", cell="{x} − {mean}", batched=True)
def centre(x: Array, mean: Array) -> Array:
    return x - mean


@operation("{x}²", cell="{x}²", batched=True)
def square(x: Array) -> Array:
    return x * x


@operation("√({mean_square} + eps)", cell="√({mean_square} + {eps})", batched=True)
def root(mean_square: Array, eps: float) -> Array:
    return np.sqrt(mean_square + eps)


@operation("{x} / {root}", cell="{x} / {root}", batched=True)
def rescale(x: Array, root: Array) -> Array:
    return x / np.where(root == 0, 1.0, root)  # with no eps, zeros stay zeros
