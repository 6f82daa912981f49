"""Windows that slide over an image: convolution and pooling."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from grader.engine.graph import Call
from grader.engine.operation import Array, Operand, operation
from grader.engine.reductions import first_largest, is_first_largest, mean_of, sum_of
from grader.engine.shapes import broadcast, put_back, shape

Pair = tuple[int, int]


@operation("windows({X}, {size})", moves=1)
def windows(X: Array, *, size: Pair, stride: Pair, padding: Pair = (0, 0)) -> Array:
    """[..., rows, columns, *size]. A window that would pass the edge is left out."""
    padded = np.pad(X, [*[(0, 0)] * (X.ndim - 2), *((side, side) for side in padding)])
    every = sliding_window_view(padded, size, (-2, -1))
    return np.asarray(every[..., :: stride[0], :: stride[1], :, :])


@operation("conv2d({x}, {w}, stride={stride}, padding={padding})", composite=True)
def conv2d(x: Array, w: Array, *, stride: Pair, padding: Pair) -> Array:
    """The kernel is not flipped. One with four axes is PyTorch's: [out, in, rows, columns]."""
    rows, columns = shape(w)[-2:]
    seen = windows(x, size=(rows, columns), stride=stride, padding=padding)
    if len(shape(w)) == 4:
        seen = seen[..., None, :, :, :, :, :]
    axes = (-2, -1) if len(shape(w)) == 2 else (-5, -2, -1)
    result: Array = sum_of(seen * (w if len(axes) == 2 else w[..., None, None, :, :]), axes)
    return result


@conv2d.mistake("flipped-kernel")
def _flipped_in_channels(x: Array, w: Array, *, stride: Pair, padding: Pair) -> Array:
    return np.asarray(conv2d.function(x, w[..., ::-1, ::-1], stride=stride, padding=padding))


def _is_plain(x: tuple[int, ...], w: tuple[int, ...], *, stride: Pair, **_: Any) -> bool:
    """With one channel and a stride of 1, each gradient is a convolution too, as books have it."""
    return len(x) == len(w) == 2 and stride == (1, 1)


def _by_image(g: Operand, out: Operand, x: Operand, w: Operand, stride: Pair, padding: Pair) -> Any:
    padded = conv_transpose2d(g, w, stride=stride)
    inner = tuple(slice(side, -side) if side else slice(None) for side in padding)
    return padded[inner] if any(padding) else padded


conv2d.rules_fit = _is_plain
conv2d.gradient_rules(_by_image, lambda g, out, x, w, **settings: conv2d(x, g, **settings))


def _into_windows(cells: Operand, whole: tuple[int, ...], size: Pair, stride: Pair) -> Array:
    """The reverse of `windows`. Where they overlap, their cells are added."""
    settings = {"size": size, "stride": stride}
    sources = Call(windows, (np.empty(whole),), settings, shape(cells)).sources([None])
    result: Array = put_back(cells, sources, shape=whole)
    return result


@operation("conv_transpose2d({x}, {w}, stride={stride})", composite=True)
def conv_transpose2d(x: Array, w: Array, *, stride: Pair) -> Array:
    """Each cell stamps the kernel on the result. A kernel with four axes is [in, out, ...]."""
    if len(shape(w)) == 2:
        stamps = x[..., None, None] * w
    else:
        stamps = sum_of(x[..., None, :, :, None, None] * w[:, :, None, None], -6)
    *leading, rows, columns, height, width = shape(stamps)
    whole = (*leading, (rows - 1) * stride[0] + height, (columns - 1) * stride[1] + width)
    return _into_windows(stamps, whole, (height, width), stride)


conv_transpose2d.rules_fit = _is_plain
conv_transpose2d.gradient_rules(
    lambda g, out, x, w, stride: conv2d(g, w, stride=stride, padding=(0, 0)),
    lambda g, out, x, w, stride: conv2d(g, x, stride=stride, padding=(0, 0)),
)


@conv_transpose2d.mistake("flipped-kernel")
def _flipped_stamps(x: Array, w: Array, *, stride: Pair) -> Array:
    return np.asarray(conv_transpose2d.function(x, w[..., ::-1, ::-1], stride=stride))


@operation("max_pool2d({x}, {size}, stride={stride})", composite=True)
def max_pool2d(x: Array, *, size: Pair, stride: Pair) -> Array:
    seen = windows(x, size=size, stride=stride)
    rank = len(shape(seen))
    result: Array = first_largest(seen, axis=(rank - 2, rank - 1), keepdims=False)
    return result


@operation("max_unpool2d({g}, {x}, {size}, stride={stride})", composite=True)
def _max_unpool2d(g: Array, x: Array, *, size: Pair, stride: Pair) -> Array:
    """Each cell of `g` goes to the place of its window's maximum."""
    seen = windows(x, size=size, stride=stride)
    rank = len(shape(seen))
    chosen = is_first_largest(seen, axis=(rank - 2, rank - 1))
    return _into_windows(g[..., None, None] * chosen, shape(x), size, stride)


max_pool2d.gradient_rules(lambda g, out, x, **settings: _max_unpool2d(g, x, **settings))


@operation("avg_pool2d({x}, {size}, stride={stride})", composite=True)
def avg_pool2d(x: Array, *, size: Pair, stride: Pair) -> Array:
    result: Array = mean_of(windows(x, size=size, stride=stride), (-2, -1))
    return result


@operation("avg_unpool2d({g}, {size}, stride={stride})", composite=True)
def _avg_unpool2d(g: Array, *, size: Pair, stride: Pair, whole: tuple[int, ...]) -> Array:
    """Each cell of `g` is shared out over its window."""
    shares = broadcast(g[..., None, None] / float(size[0] * size[1]), (*shape(g), *size))
    return _into_windows(shares, whole, size, stride)


avg_pool2d.gradient_rules(lambda g, out, x, **rest: _avg_unpool2d(g, whole=shape(x), **rest))


@avg_pool2d.mistake("sum-for-mean")
def _window_sums(x: Array, *, size: Pair, stride: Pair) -> Array:
    result: Array = sum_of(windows(x, size=size, stride=stride), (-2, -1))
    return result


@operation("{K} slid over {X}", batched=True)
def convolve(X: Array, K: Array, stride: int, padding: int) -> Array:
    """One channel. The kernel is not flipped, and `padding` zeros are added on each side."""
    seen = windows(X, size=K.shape[-2:], stride=(stride, stride), padding=(padding, padding))
    return np.asarray((seen * K[..., None, None, :, :]).sum(axis=(-2, -1)))


@convolve.expansion
def _as_conv2d(X: Operand, K: Operand, stride: int, padding: int) -> Operand:
    return conv2d(X, K, stride=(stride, stride), padding=(padding, padding))


@convolve.mistake("flipped-kernel")
def _flipped(X: Array, K: Array, stride: int, padding: int) -> Any:
    return convolve(X, K[..., ::-1, ::-1], stride, padding)


@operation("the largest in each {size}×{size} window of {X}", batched=True, composite=True)
def max_pool(X: Array, size: int) -> Any:
    """The windows do not overlap."""
    return max_pool2d(X, size=(size, size), stride=(size, size))
