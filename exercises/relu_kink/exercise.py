"""The same network along one line of inputs, with and without ReLU."""

import numpy as np

from grader.engine import Array, affine, relu
from grader.sdk import YES_NO, Config, Exercise, Numbers, Random, Sheet, nonzero, numbers

from .lines import end_places, end_slopes, fits_one_line, outer_slopes


class Sweep(Config):
    x: Array = numbers("points")
    W1: Array = numbers(2, "n")
    b1: Array = numbers("n")
    W2: Array = numbers("n", 1)
    b2: Array = numbers(1)


def points_show_the_slopes(net: Sweep) -> bool:
    x, moving = np.union1d(net.x, [0]), net.W1[0] != 0
    kinks = -net.b1[moving] / net.W1[0, moving]
    return len(x) > 2 and bool(((x[1] <= kinks) & (kinks <= x[-2])).all())


def solve(net: Sweep, sheet: Sheet) -> None:
    inputs = np.column_stack([net.x, np.zeros_like(net.x)])
    z = sheet.scratch("z", affine, inputs, net.W1, net.b1)  # a row for each point
    h = sheet.scratch("h", relu, z)
    bent = sheet.scratch("with_relu", affine, h, net.W2, net.b2)
    y_relu = sheet.step("y_relu", bent[:, 0])
    straight = sheet.scratch("without_relu", affine, z, net.W2, net.b2)
    sheet.step("y_linear", straight[:, 0])
    y_at_zero = affine(relu(net.b1), net.W2, net.b2)[0]
    if points_show_the_slopes(net):  # then a student may read them off their own points
        sheet.step("slopes", end_slopes, y_relu, net.x, y_at_zero, end_places(net.x))
    else:
        sheet.step("slopes", outer_slopes, net.W1, net.W2)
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
