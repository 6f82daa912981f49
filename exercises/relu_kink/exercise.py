"""The same network along one line of inputs, with and without ReLU."""

import numpy as np

from grader.engine import Array, Cell, affine, operation, relu, term
from grader.sdk import YES_NO, Config, Exercise, Numbers, Random, Sheet, nonzero, numbers


class Sweep(Config):
    x: Array = numbers("points")
    W1: Array = numbers(2, "n")
    b1: Array = numbers("n")
    W2: Array = numbers("n", 1)
    b2: Array = numbers(1)


@operation("the slopes of y_relu far to the left and far to the right")
def outer_slopes(W1: Array, W2: Array) -> Array:
    """Far to the left, only the units with a negative weight on x fire; to the right, the rest."""
    return np.concatenate([np.minimum(W1[0], 0) @ W2, np.maximum(W1[0], 0) @ W2])


@outer_slopes.working
def _write_slope(cell: Cell, W1: Array, W2: Array) -> str:
    firing = np.flatnonzero(W1[0] > 0 if cell[0] else W1[0] < 0)
    return " + ".join(f"{term(W1[0, unit])}×{term(W2[unit, 0])}" for unit in firing) or "0"


@operation("whether one line passes through every point of {y} and the point at x = 0")
def fits_one_line(y: Array, x: Array, y_at_zero: float) -> bool:
    farthest = np.abs(x).argmax()
    return np.allclose((y - y_at_zero) * x[farthest], (y[farthest] - y_at_zero) * x)


def solve(net: Sweep, sheet: Sheet) -> None:
    inputs = np.column_stack([net.x, np.zeros_like(net.x)])
    z = sheet.scratch("z", affine, inputs, net.W1, net.b1)  # a row for each point
    h = sheet.scratch("h", relu, z)
    bent = sheet.scratch("with_relu", affine, h, net.W2, net.b2)
    y_relu = sheet.step("y_relu", bent[:, 0])
    straight = sheet.scratch("without_relu", affine, z, net.W2, net.b2)
    sheet.step("y_linear", straight[:, 0])
    sheet.step("slopes", outer_slopes, net.W1, net.W2)
    y_at_zero = affine(relu(net.b1), net.W2, net.b2).item()
    sheet.choice("one_line", YES_NO, fits_one_line, y_relu, net.x, y_at_zero)

    sheet.mistake("activation-on-output", y_relu, relu, y_relu)
    sheet.plot(net.x, "y_relu", "y_linear")


def generate(random: Random) -> Numbers:
    opposite = random.integers(1, 5, 2) * random.permutation([1, -1])  # a unit fires on each side
    return {
        "x": np.sort(random.choice(np.arange(-4, 5), 4, replace=False)),
        "W1": [opposite, nonzero(random, 3, 2)],
        "b1": nonzero(random, 3, 2),
        "W2": nonzero(random, 3, 2, 1),
        "b2": nonzero(random, 5, 1),
    }


exercise = Exercise(
    id="relu-kink",
    version=1,
    topic="networks",
    lesson=30,
    config=Sweep,
    solve=solve,
    generate=generate,
    presets={
        "default": {
            "x": [-2, -1, 0, 1, 2],
            "W1": [[1, -1], [-1, 1]],
            "b1": [0, 0],
            "W2": [[2], [1]],
            "b2": [1],
        },
        "new-points": {"x": [-3, 3]},
    },
)
