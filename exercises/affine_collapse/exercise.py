"""Two layers with no activation between them are one layer."""

from grader.engine import Array, add, affine, linear
from grader.sdk import Config, Exercise, Numbers, Random, Sheet, nonzero, numbers


class Layers(Config):
    W1: Array = numbers("m", "n")
    b1: Array = numbers("n")
    W2: Array = numbers("n", "k")
    b2: Array = numbers("k")


def solve(net: Layers, sheet: Sheet) -> None:
    W = sheet.step("W", linear, net.W1, net.W2)  # [m, k]
    b = sheet.step("b", affine, net.b1, net.W2, net.b2)  # [k]

    if net.b1.shape == net.b2.shape:
        sheet.mistake("biases-just-added", b, add, net.b1, net.b2)
    if net.W1.shape == net.W2.shape:
        sheet.mistake("wrong-order", W, linear, net.W2, net.W1)


def generate(random: Random) -> Numbers:
    return {
        "W1": nonzero(random, 3, 2, 2),
        "b1": nonzero(random, 4, 2),
        "W2": nonzero(random, 3, 2, 2),
        "b2": nonzero(random, 5, 2),
    }


exercise = Exercise(
    id="affine-collapse",
    version=1,
    topic="networks",
    lesson=40,
    config=Layers,
    solve=solve,
    generate=generate,
    presets={
        "default": {"W1": [[2]], "b1": [1], "W2": [[3]], "b2": [4]},
        "network": {"W1": [[1, -1], [-1, 1]], "b1": [0, 0], "W2": [[2], [1]], "b2": [1]},
    },
)
