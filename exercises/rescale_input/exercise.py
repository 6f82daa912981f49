"""An input changes its unit, and the weights make up for it."""

import numpy as np

from grader.engine import Array, affine, operation
from grader.sdk import Config, Exercise, Numbers, Random, Sheet, nonzero, number, numbers, whole


class Rescaling(Config):
    x: Array = numbers("m")
    W1: Array = numbers("m", "n")
    b1: Array = numbers("n")
    index: int = whole(0, 15)
    factor: float = number(0.0001, 10_000)

    def check(self) -> None:
        if self.index >= len(self.x):
            cause = "Expected a place, counted from 0, within the shape {shape}."
            self.refuse("index", cause, shape=list(self.x.shape))


@operation("{x} × {factors}", cell="{x}×{factors}", batched=True)
def convert(x: Array, factors: Array) -> Array:
    return x * factors


@operation("{W} / {factors}", cell="{W} / {factors}", batched=True)
def compensate(W: Array, factors: Array) -> Array:  # [m, n], [m, 1] -> [m, n]
    return W / factors


@compensate.mistake("scaled-the-same-way")
def _multiplied(W: Array, factors: Array) -> Array:
    return W * factors


@compensate.mistake("transposed-weights")
def _by_column(W: Array, factors: Array) -> Array:
    return W / factors.mT


def solve(net: Rescaling, sheet: Sheet) -> None:
    factors = np.where(np.arange(len(net.x)) == net.index, net.factor, 1.0)
    x = sheet.step("new.x", convert, net.x, factors)
    W1 = sheet.step("new.W1", compensate, net.W1, factors[:, None])
    sheet.step("z", affine, x, W1, net.b1)


def generate(random: Random) -> Numbers:
    return {
        "x": nonzero(random, 5, 2),
        "W1": nonzero(random, 6, 2, 2),
        "b1": nonzero(random, 5, 2),
        "index": random.integers(2),
        "factor": random.choice([0.01, 0.1, 4, 5, 10, 20, 100]),
    }


exercise = Exercise(
    id="rescale-input",
    version=1,
    topic="networks",
    lesson=70,
    config=Rescaling,
    solve=solve,
    generate=generate,
    decimals=5,  # a weight divided by 1000 must still show
    presets={
        "default": {"x": [2, 1], "W1": [[1, -1], [-1, 1]], "b1": [0, 0], "index": 0, "factor": 100}
    },
)
