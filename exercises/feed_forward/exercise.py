"""The Transformer's feed-forward block: one small network, applied to each position alone."""

from grader.engine import ACTIVATIONS, Array, affine
from grader.sdk import Config, Exercise, Numbers, Random, Sheet, nonzero, numbers, one_of


class Block(Config):
    X: Array = numbers("t", "d")
    W1: Array = numbers("d", "f")
    b1: Array = numbers("f")
    W2: Array = numbers("f", "k")
    b2: Array = numbers("k")
    activation: str = one_of(*ACTIVATIONS)


def solve(net: Block, sheet: Sheet) -> None:
    z = sheet.step("z", affine, net.X, net.W1, net.b1)  # [t, d] -> [t, f]
    h = sheet.step("h", ACTIVATIONS[net.activation], z)
    y = sheet.step("y", affine, h, net.W2, net.b2)  # [t, f] -> [t, k]
    sheet.mistake("activation-on-output", y, ACTIVATIONS[net.activation], y)
    sheet.avoid("most units are off, so zeros would earn much", (z > 0).sum(axis=-1) < 2)


def generate(random: Random) -> Numbers:
    return {
        "X": nonzero(random, 3, 2, 2),
        "W1": nonzero(random, 3, 2, 3),
        "b1": nonzero(random, 3, 3),
        "W2": nonzero(random, 2, 3, 2),
        "b2": nonzero(random, 3, 2),
    }


exercise = Exercise(
    id="feed-forward",
    version=1,
    topic="transformer-parts",
    lesson=10,
    config=Block,
    solve=solve,
    generate=generate,
    presets={
        "default": {
            "X": [[1, 2], [3, -1]],
            "W1": [[1, -1, 2], [2, 1, -1]],
            "b1": [-1, 1, -2],
            "W2": [[1, -1], [2, 1], [-1, 1]],
            "b2": [1, -1],
            "activation": "relu",
        },
    },
)
