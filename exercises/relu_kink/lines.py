"""Slopes and straight lines."""

import numpy as np

from grader.engine import Array, Cell, figure, operation, term


def _end_points(y: Array, x: list[float], y_at_zero: float) -> list[list[tuple[float, float]]]:
    """The two leftmost points and the two rightmost, with the point at x = 0 among them."""
    points = sorted(({0.0: y_at_zero} | dict(zip(x, y, strict=True))).items())
    return [points[:2], points[-2:]]


@operation("Δ{y} / Δx")
def end_slopes(y: Array, x: list[float], y_at_zero: float) -> Array:
    ends = _end_points(y, x, y_at_zero)
    return np.stack([(y2 - y1) / (x2 - x1) for (x1, y1), (x2, y2) in ends])


@end_slopes.working
def _write_end_slope(cell: Cell, y: Array, x: list[float], y_at_zero: float) -> str:
    (x1, y1), (x2, y2) = _end_points(y, x, y_at_zero)[cell[0]]
    return f"({figure(y2)} − {term(y1)}) / ({figure(x2)} − {term(x1)})"


@operation("[min({W1}[0], 0) {W2}, max({W1}[0], 0) {W2}]")
def outer_slopes(W1: Array, W2: Array) -> Array:
    """Far to the left, only the units with a negative weight on x fire; to the right, the rest."""
    return np.concatenate([np.minimum(W1[0], 0) @ W2, np.maximum(W1[0], 0) @ W2])


@outer_slopes.working
def _write_slope(cell: Cell, W1: Array, W2: Array) -> str:
    firing = np.flatnonzero(W1[0] > 0 if cell[0] else W1[0] < 0)
    return " + ".join(f"{term(W1[0, unit])}×{term(W2[unit, 0])}" for unit in firing) or "0"


@operation("collinear({x}, {y})")
def fits_one_line(y: Array, x: Array, y_at_zero: float) -> bool:
    farthest = np.abs(x).argmax()
    return np.allclose((y - y_at_zero) * x[farthest], (y[farthest] - y_at_zero) * x)
