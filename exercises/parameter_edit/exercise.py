"""Change one parameter, and see which inputs feel it."""

import numpy as np

from grader.engine import Array, affine, operation, relu
from grader.sdk import (
    YES_NO,
    Config,
    Exercise,
    Numbers,
    Random,
    Sheet,
    nonzero,
    number,
    numbers,
    one_of,
    wholes,
)


class Edit(Config):
    inputs: Array = numbers("rows", "m")
    W1: Array = numbers("m", "n")
    b1: Array = numbers("n")
    W2: Array = numbers("n", "k")
    b2: Array = numbers("k")
    parameter: str = one_of("W1", "b1", "W2", "b2")
    index: tuple[int, ...] = wholes("rank", 0, 15)
    value: float = number()

    def check(self) -> None:
        shape = getattr(self, self.parameter).shape
        if len(self.index) != len(shape) or any(np.greater_equal(self.index, shape)):
            cause = "Expected a place, counted from 0, within the shape {shape}."
            self.refuse("index", cause, shape=list(shape))


@operation("{y} ≠ {before}", batched=True)
def differs(y: Array, before: Array) -> Array:
    return np.asarray((np.abs(y - before) > 1e-9).any(axis=-1))


def solve(old: Edit, sheet: Sheet) -> None:
    edited = getattr(old, old.parameter).copy()
    edited[old.index] = old.value
    net = old.replace(**{old.parameter: edited})

    z = sheet.step("z", affine, net.inputs, net.W1, net.b1)  # a row for each input
    h = sheet.step("h", relu, z)
    y = sheet.step("y", affine, h, net.W2, net.b2)
    before = sheet.scratch("y_before", relu(old.inputs @ old.W1 + old.b1) @ old.W2 + old.b2)
    affected = sheet.choice("affected", YES_NO, differs, y, before)

    sheet.mistake("activation-on-output", y, relu, y)
    sheet.mistake("edit-not-made", z, affine, old.inputs, old.W1, old.b1)
    sheet.avoid("the edit affects both inputs alike", affected[0] == affected[-1])


def generate(random: Random) -> Numbers:
    return {
        "inputs": nonzero(random, 4, 2, 2),
        "W1": nonzero(random, 3, 2, 2),
        "b1": nonzero(random, 4, 2),
        "W2": nonzero(random, 3, 2, 1),
        "b2": nonzero(random, 9, 1),
        "index": random.integers(2, size=2),
        "value": nonzero(random, 4),
    }


exercise = Exercise(
    id="parameter-edit",
    version=1,
    topic="networks",
    lesson=20,
    config=Edit,
    solve=solve,
    generate=generate,
    presets={
        "default": {
            "inputs": [[2, 1], [1, 3]],
            "W1": [[1, -1], [-1, 1]],
            "b1": [0, 0],
            "W2": [[2], [1]],
            "b2": [1],
            "parameter": "W1",
            "index": [0, 0],
            "value": 2,
        },
        "bias": {"parameter": "b1", "index": [0], "value": -2},
    },
)
