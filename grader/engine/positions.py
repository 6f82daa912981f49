"""Positions as angles: the table of sines and cosines, and the rotation that RoPE makes of it."""

import numpy as np

from grader.engine.notation import figure, term
from grader.engine.operation import Array, Cell, operation


@operation("base^(2i/d) for each pair i")
def angle_divisors(d: int, base: float) -> Array:  # -> [d/2]
    """Pair i, counted from 0, has the angle position / base^(2i/d)."""
    return base ** (np.arange(0.0, d, 2) / d)


@angle_divisors.working
def _write_divisor(cell: Cell, d: int, base: float) -> str:
    return f"{figure(base)}^({2 * cell[0]}/{d})"


@operation("position / {divisors}", cell="{position} / {divisors}", batched=True)
def position_angles(position: Array, divisors: Array) -> Array:  # [..., 1], [n] -> [..., n]
    return position / divisors


@position_angles.backward
def _angle_gradients(grad: Array, position: Array, divisors: Array) -> tuple[Array, Array]:
    of_divisors = np.atleast_2d(-grad * position / divisors**2).sum(axis=0)
    return (grad / divisors).sum(axis=-1, keepdims=True), of_divisors


def _join(first: Array, second: Array, adjacent: bool = True) -> Array:
    both = np.stack([first, second], axis=-1 if adjacent else -2)
    return both.reshape(*first.shape[:-1], -1)


def _split(x: Array, adjacent: bool = True) -> tuple[Array, Array]:
    half = x.shape[-1] // 2
    return (x[..., ::2], x[..., 1::2]) if adjacent else (x[..., :half], x[..., half:])


@operation("sin and cos of each of {angles}", batched=True)
def sinusoids(angles: Array) -> Array:  # [..., n] -> [..., 2n]
    """Interleaved: the sine of the first angle, its cosine, the sine of the second, and so on."""
    return _join(np.sin(angles), np.cos(angles))


@sinusoids.backward
def _sinusoid_gradients(grad: Array, angles: Array) -> tuple[Array]:
    of_sines, of_cosines = _split(grad)
    return (of_sines * np.cos(angles) - of_cosines * np.sin(angles),)


@sinusoids.working
def _write_sinusoid(cell: Cell, angles: Array) -> str:
    pair, is_cosine = divmod(cell[-1], 2)
    return f"{'cos' if is_cosine else 'sin'} {term(angles[cell[:-1]][pair])}"


@sinusoids.mistake("degrees-for-radians")
def _in_degrees(angles: Array) -> Array:
    return sinusoids(np.radians(angles))


@operation("each pair (a, b) of {x} turned to (a cos − b sin, a sin + b cos)", batched=True)
def rotate_pairs(x: Array, waves: Array, adjacent: bool) -> Array:  # [..., d], [..., d] -> [..., d]
    """`waves` comes from `sinusoids`. Unless pairs are `adjacent`, entry i goes with i + d/2."""
    (a, b), (sin, cos) = _split(x, adjacent), _split(waves)
    return _join(a * cos - b * sin, a * sin + b * cos, adjacent)


@rotate_pairs.backward
def _rotation_gradients(grad: Array, x: Array, waves: Array, adjacent: bool) -> tuple[Array, Array]:
    (a, b), (sin, cos) = _split(x, adjacent), _split(waves)
    first, second = _split(grad, adjacent)
    of_x = _join(first * cos + second * sin, second * cos - first * sin, adjacent)
    return of_x, _join(second * a - first * b, first * a + second * b)


@rotate_pairs.working
def _write_rotation(cell: Cell, x: Array, waves: Array, adjacent: bool) -> str:
    row, half = cell[:-1], x.shape[-1] // 2
    pair, is_second = divmod(cell[-1], 2) if adjacent else divmod(cell[-1], half)[::-1]
    a, b, sin, cos = (term(part[pair]) for part in (*_split(x[row], adjacent), *_split(waves[row])))
    return f"{a}×{sin} + {b}×{cos}" if is_second else f"{a}×{cos} − {b}×{sin}"
