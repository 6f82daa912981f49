"""Windows that slide over an image of one channel: convolution and pooling."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from grader.engine.notation import figure, sum_of_products
from grader.engine.operation import Array, Cell, operation


def _windows(X: Array, size: tuple[int, ...], stride: int, padding: int = 0) -> Array:
    """[..., rows, columns, *size]. A window that would pass the edge is left out."""
    padded = np.pad(X, [(0, 0)] * (X.ndim - 2) + [(padding, padding)] * 2)
    every = sliding_window_view(padded, (*[1] * (X.ndim - 2), *size))
    return every.reshape(*every.shape[: X.ndim], *size)[..., ::stride, ::stride, :, :]


def _put_back(windows: Array, X: Array, stride: int, padding: int = 0) -> Array:
    """Adds each window's cells onto the places in `X` that it covers."""
    height, width = windows.shape[-2:]
    sums = np.pad(np.zeros(X.shape), padding)
    for row, column in np.ndindex(windows.shape[:2]):
        sums[row * stride :, column * stride :][:height, :width] += windows[row, column]
    return sums[padding : padding + X.shape[0], padding : padding + X.shape[1]]


@operation("{K} slid over {X}", batched=True)
def convolve(X: Array, K: Array, stride: int, padding: int) -> Array:
    """The kernel is not flipped. `padding` zeros are added on each side."""
    products = _windows(X, K.shape[-2:], stride, padding) * K[..., None, None, :, :]
    return np.asarray(products.sum(axis=(-2, -1)))


@convolve.backward
def _convolution_gradients(
    grad: Array, X: Array, K: Array, stride: int, padding: int
) -> tuple[Array, Array]:
    each = grad[..., None, None]
    of_kernel = (each * _windows(X, K.shape, stride, padding)).sum(axis=(0, 1))
    return _put_back(each * K, X, stride, padding), of_kernel


@convolve.working
def _write_convolution(cell: Cell, X: Array, K: Array, stride: int, padding: int) -> str:
    return sum_of_products(_windows(X, K.shape, stride, padding)[cell].flat, K.flat)


@convolve.mistake("flipped-kernel")
def _flipped(X: Array, K: Array, stride: int, padding: int) -> Array:
    return convolve(X, K[..., ::-1, ::-1], stride, padding)


@operation("the largest in each {size}×{size} window of {X}", batched=True)
def max_pool(X: Array, size: int) -> Array:
    """The windows do not overlap."""
    return np.asarray(_windows(X, (size, size), size).max(axis=(-2, -1)))


@max_pool.backward
def _pool_gradients(grad: Array, X: Array, size: int) -> tuple[Array]:
    winners = _windows(X, (size, size), size).reshape(*grad.shape, -1).argmax(axis=-1)
    one_hot = np.eye(size * size)[winners].reshape(*grad.shape, size, size)
    return (_put_back(grad[..., None, None] * one_hot, X, size),)


@max_pool.working
def _write_pool(cell: Cell, X: Array, size: int) -> str:
    return f"max({', '.join(map(figure, _windows(X, (size, size), size)[cell].flat))})"
