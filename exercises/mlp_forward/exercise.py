"""The forward pass of a network with one hidden layer."""

from grader.engine import ACTIVATIONS, Array, affine
from grader.sdk import Config, Exercise, Numbers, Random, Sheet, nonzero, numbers, one_of


class Network(Config):
    x: Array = numbers("m")
    W1: Array = numbers("m", "n")
    b1: Array = numbers("n")
    W2: Array = numbers("n", "k")
    b2: Array = numbers("k")
    activation: str = one_of(*ACTIVATIONS)
    output_activation: str = one_of(*ACTIVATIONS)


def solve(net: Network, sheet: Sheet) -> None:
    z = sheet.step("z", affine, net.x, net.W1, net.b1)  # [m] -> [n]
    h = sheet.step("h", ACTIVATIONS[net.activation], z)
    if net.output_activation == "none":
        y = sheet.step("y", affine, h, net.W2, net.b2)  # [n] -> [k]
        sheet.mistake("activation-on-output", y, ACTIVATIONS[net.activation], y)
    else:
        u = sheet.scratch("u", affine, h, net.W2, net.b2)
        sheet.step("y", ACTIVATIONS[net.output_activation], u)


def generate(random: Random) -> Numbers:
    return {
        "x": nonzero(random, 5, 2),
        "W1": nonzero(random, 4, 2, 2),
        "b1": nonzero(random, 5, 2),
        "W2": nonzero(random, 4, 2, 1),
        "b2": nonzero(random, 9, 1),
    }


exercise = Exercise(
    id="mlp-forward",
    version=1,
    topic="networks",
    lesson=10,
    config=Network,
    solve=solve,
    generate=generate,
    presets={
        "default": {
            "x": [2, 1],
            "W1": [[1, -1], [-1, 1]],
            "b1": [0, 0],
            "W2": [[2], [1]],
            "b2": [1],
            "activation": "relu",
            "output_activation": "none",
        },
        "second-input": {"x": [1, 3]},
        "equal-inputs": {"x": [2, 2]},
    },
)
