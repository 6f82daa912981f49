"""Two inputs that a hidden layer cannot tell apart."""

import numpy as np

from grader.engine import Array, affine, relu
from grader.sdk import Config, Exercise, Numbers, Random, Sheet, nonzero, numbers

APART = 0.5  # any nearer, and the input itself would pass as another, within the tolerance


class Layer(Config):
    x: Array = numbers("m")
    W1: Array = numbers("m", "n")
    b1: Array = numbers("n")


def gives_the_same_h(other: Array, margin: float, h: Array, net: Layer) -> bool:
    rounding = margin / 2 * np.abs(net.W1).sum(axis=0) * (other != other.round()).any()
    same = np.abs(relu(other @ net.W1 + net.b1) - h) <= margin + rounding
    return bool(same.all() and np.abs(other - net.x).max() >= APART - 1e-9)


def unfelt_directions(W: Array) -> Array:
    """Rows along which an input can move without changing its product with `W`."""
    directions: Array = np.eye(len(W)) - W @ np.linalg.pinv(W)
    return directions


def another_input(net: Layer) -> Array | None:
    """Move so that the firing units stay as they are, and the silent ones stay silent."""
    z = net.x @ net.W1 + net.b1
    past_firing = unfelt_directions(net.W1[:, z > 0])
    quieter = -1.0 * (z <= 0) @ np.linalg.pinv(net.W1)
    for direction in (*unfelt_directions(net.W1), *past_firing, *-past_firing, quieter):
        reach = np.abs(direction).max()
        for length in (2, 1, APART) if reach > 1e-9 else ():
            other: Array = net.x + direction / reach * length
            if np.allclose(relu(other @ net.W1 + net.b1), relu(z), rtol=0, atol=1e-9):
                return other.round(12)
    return None


def solve(net: Layer, sheet: Sheet) -> None:
    example = another_input(net)
    if example is None:
        net.refuse("x", "No other input with the same h was found. Let fewer units fire.")
    z = sheet.step("z", affine, net.x, net.W1, net.b1)
    h = sheet.step("h", relu, z)
    sheet.open_answer("other_x", example, gives_the_same_h, h, net)


def generate(random: Random) -> Numbers:
    return {
        "x": nonzero(random, 6, 2),
        "W1": nonzero(random, 4, 2, 2),
        "b1": nonzero(random, 6, 2),
    }


exercise = Exercise(
    id="lost-information",
    version=1,
    topic="networks",
    lesson=60,
    config=Layer,
    solve=solve,
    generate=generate,
    ask=["h", "other_x"],
    presets={
        "default": {"x": [0, 0], "W1": [[1, -1], [-1, 1]], "b1": [0, 0]},
        "one-unit-fires": {"x": [2, 1]},
    },
)
