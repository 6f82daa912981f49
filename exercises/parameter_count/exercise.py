"""Count the parameters of a fully connected network."""

import numpy as np

from grader.engine import Array, add, operation, total
from grader.sdk import YES_NO, Config, Exercise, Numbers, Random, Sheet, wholes


class Shape(Config):
    sizes: tuple[int, ...] = wholes("layers", 1, 1_000_000)

    def check(self) -> None:
        if len(self.sizes) < 2:
            self.refuse("sizes", "Expected at least two sizes: the input's and the output's.")


@operation("inputs × outputs", cell="{inputs}×{outputs}")
def connections(inputs: Array, outputs: Array) -> Array:
    return inputs * outputs


@operation("outputs", cell="{outputs}")
def one_for_each_output(inputs: Array, outputs: Array) -> Array:
    return outputs


@one_for_each_output.mistake("bias-for-each-input")
def _one_for_each_input(inputs: Array, outputs: Array) -> Array:
    return inputs


@one_for_each_output.mistake("uncounted-biases")
def _none(inputs: Array, outputs: Array) -> Array:
    return 0 * outputs


def solve(net: Shape, sheet: Sheet) -> None:
    inputs, outputs = np.array(net.sizes[:-1]), np.array(net.sizes[1:])
    weights = sheet.exact("weights", connections, inputs, outputs)
    biases = sheet.exact("biases", one_for_each_output, inputs, outputs)
    per_layer = sheet.exact("per_layer", add, weights, biases)
    parameters = sheet.exact("total", total, per_layer)
    sheet.choice("zero_biases_count", YES_NO, True)
    sheet.choice("h_counts", YES_NO, False)

    sheet.mistake("uncounted-biases", per_layer, weights)
    sheet.mistake("uncounted-biases", parameters, total, weights)


def generate(random: Random) -> Numbers:
    return {"sizes": random.choice(np.arange(2, 16), 4, replace=False)}


exercise = Exercise(
    id="parameter-count",
    version=1,
    topic="networks",
    lesson=50,
    config=Shape,
    solve=solve,
    generate=generate,
    presets={"default": {"sizes": [2, 2, 1]}, "transformer-ffn": {"sizes": [512, 2048, 512]}},
)
