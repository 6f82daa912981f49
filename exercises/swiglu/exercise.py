"""The gated feed-forward block of recent decoders."""

from grader.engine import Array, linear, multiply, operation, sigmoid, silu
from grader.sdk import Config, Exercise, Numbers, Random, Sheet, nonzero, numbers


class Block(Config):
    x: Array = numbers("d")
    W_gate: Array = numbers("d", "f")
    W_up: Array = numbers("d", "f")
    W_down: Array = numbers("f", "k")


@operation("sigmoid({gate})", cell="1 / (1 + e^−{gate})", batched=True)
def opening(gate: Array) -> Array:
    """Not `sigmoid` itself, whose twin skips it: a student skips the whole SiLU or none of it."""
    opened: Array = sigmoid(gate)
    return opened


def solve(net: Block, sheet: Sheet) -> None:
    gate = sheet.step("gate", linear, net.x, net.W_gate)  # [d] -> [f]
    up = sheet.step("up", linear, net.x, net.W_up)
    activated = sheet.scratch("silu", multiply, gate, sheet.scratch("sigmoid", opening, gate))
    product = sheet.step("product", multiply, activated, up)
    sheet.step("y", linear, product, net.W_down)  # [f] -> [k]

    sheet.mistake("skipped-activation", activated, gate)
    sheet.mistake("sigmoid-for-silu", activated, sheet["sigmoid"])
    sheet.mistake("swapped-gate", product, lambda gate, up: gate * silu(up), gate, up)
    sheet.avoid("a branch is 0", gate * up == 0)
    sheet.avoid("the gate is closed, so zeros would earn much", gate.max() < 0)


def generate(random: Random) -> Numbers:
    return {
        "x": nonzero(random, 2, 2),
        "W_gate": nonzero(random, 2, 2, 2) / 2,
        "W_up": nonzero(random, 2, 2, 2),
        "W_down": nonzero(random, 2, 2, 2),
    }


exercise = Exercise(
    id="swiglu",
    version=1,
    topic="transformer-parts",
    lesson=20,
    config=Block,
    solve=solve,
    generate=generate,
    presets={
        "default": {
            "x": [1, 2],
            "W_gate": [[1, 1], [0.5, -1]],
            "W_up": [[1, -1], [-1, 2]],
            "W_down": [[1, 2], [-1, 1]],
        },
    },
)
