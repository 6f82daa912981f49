"""Slopes and straight lines."""

import numpy as np

from grader.engine import Array, Cell, figure, operation, term


def _end_points(y: Array, x: Array, y_at_zero: float, ends: list[int]) -> list[tuple[float, float]]:
    points = [*zip(x, y, strict=True), (0.0, y_at_zero)]
    return [points[place] for place in ends]


def end_places(x: Array) -> list[int]:
    """Of the two leftmost points and the two rightmost. The point at x = 0 has the last place."""
    places = {0.0: len(x)} | {value: place for place, value in enumerate(x.tolist())}
    in_order = [places[value] for value in sorted(places)]
    return [*in_order[:2], *in_order[-2:]]


@operation("Δ{y} / Δ{x}")
def end_slopes(y: Array, x: Array, y_at_zero: float, ends: list[int]) -> Array:
    points = _end_points(y, x, y_at_zero, ends)
    return np.stack([(y2 - y1) / (x2 - x1) for (x1, y1), (x2, y2) in (points[:2], points[2:])])


@end_slopes.working
def _write_end_slope(cell: Cell, y: Array, x: Array, y_at_zero: float, ends: list[int]) -> str:
    (x1, y1), (x2, y2) = _end_points(y, x, y_at_zero, ends)[2 * cell[0] :][:2]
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
