"""Positions as angles: the table of sines and cosines, and the rotation that RoPE makes of it."""

import numpy as np

from grader.engine.notation import figure
from grader.engine.operation import Array, Cell, operation


@operation("{base}^(2i/{d}) for each pair i")
def angle_divisors(d: int, base: float) -> Array:  # -> [d/2]
    """Pair i, counted from 0, has the angle position / base^(2i/d)."""
    return base ** (np.arange(0.0, d, 2) / d)


@angle_divisors.working
def _write_divisor(cell: Cell, d: int, base: float) -> str:
    return f"{figure(base)}^({2 * cell[0]}/{d})"


@operation("{position} / {divisors}", cell="{position} / {divisors}", batched=True, composite=True)
def position_angles(position: Array, divisors: Array) -> Array:  # [..., 1], [n] -> [..., n]
    return position / divisors


def _join(first: Array, second: Array, adjacent: bool = True) -> Array:
    both = np.stack([first, second], -1 if adjacent else -2)
    return both.reshape(*first.shape[:-1], -1)


def _split(x: Array, adjacent: bool = True) -> tuple[Array, Array]:
    half = x.shape[-1] // 2
    return (x[..., ::2], x[..., 1::2]) if adjacent else (x[..., :half], x[..., half:])


@operation("sin and cos of each of {angles}", batched=True, composite=True)
def sinusoids(angles: Array) -> Array:  # [..., n] -> [..., 2n]
    """Interleaved: the sine of the first angle, its cosine, the sine of the second, and so on."""
    return _join(np.sin(angles), np.cos(angles))


@sinusoids.mistake("degrees-for-radians")
def _in_degrees(angles: Array) -> Array:
    return np.asarray(sinusoids(np.radians(angles)))


@operation(
    "each pair (a, b) of {x} turned to (a cos − b sin, a sin + b cos)", batched=True, composite=True
)
def rotate_pairs(x: Array, waves: Array, adjacent: bool) -> Array:  # [..., d], [..., d] -> [..., d]
    """`waves` comes from `sinusoids`. Unless pairs are `adjacent`, entry i goes with i + d/2."""
    (a, b), (sin, cos) = _split(x, adjacent), _split(waves)
    return _join(a * cos - b * sin, a * sin + b * cos, adjacent)
