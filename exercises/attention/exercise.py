"""One head of attention: in a decoder, in an encoder, or across to a memory."""

import numpy as np

from grader.engine import (
    Array,
    attention_shares,
    exponentials,
    linear,
    matmul,
    operation,
    pair_scores,
    proportions,
)
from grader.sdk import Config, Exercise, Numbers, Random, Sheet, Value, flag, numbers


class Head(Config):
    X: Array = numbers("t", "d")
    memory: Array | None = numbers("s", "m", optional=True)
    Wq: Array = numbers("d", "k")
    Wk: Array = numbers("m", "k")
    Wv: Array = numbers("m", "v")
    scale: bool = flag()
    causal: bool = flag()

    def check(self) -> None:
        if self.memory is None and len(self.Wk) != len(self.Wq):
            cause = "With no memory, Wk and Wv need {rows} rows, one for each column of X."
            self.refuse("Wk", cause, rows=len(self.Wq))


@operation("√{width}", cell="√{width}")
def root_of(width: int) -> Array:
    root: Array = np.sqrt(width)
    return root


def solve(net: Head, sheet: Sheet) -> None:
    source = net.X if net.memory is None else net.memory
    Q = sheet.step("Q", linear, net.X, net.Wq)  # [t, k]
    K = sheet.step("K", linear, source, net.Wk)  # [s, k]
    V = sheet.step("V", linear, source, net.Wv)  # [s, v]
    width = K.shape[-1]
    scaled = scores = sheet.step("scores", pair_scores, Q, K, None if net.scale else width)
    if net.scale:
        scaled = sheet.scratch("scaled", scores / sheet.scratch("root", root_of, width))
    powers = sheet.scratch("powers", exponentials, scaled, net.causal)
    shares = sheet.step("shares", proportions, powers)  # [t, s]
    sheet.step("out", matmul, shares, V)  # [t, v]
    declare_mistakes(net, sheet, scores, shares)


def declare_mistakes(net: Head, sheet: Sheet, scores: Value, shares: Value) -> None:
    input_width, width = net.Wq.shape
    of_scale = ["missing-scale", "wrong-scale"] if net.scale else ["unasked-scale"]
    of_mask = ["no-mask", "mask-as-zero", "mask-after-softmax"] if net.causal else []
    for mistake in ("softmax-wrong-axis", *of_scale, *of_mask):
        twin = attention_shares.twin(mistake)
        sheet.mistake(mistake, shares, twin, scores, width, net.scale, net.causal)
    if net.scale:
        sheet.mistake(
            "wrong-scale", shares, attention_shares, scores, input_width, True, net.causal
        )


def generate(random: Random) -> Numbers:
    weights = {name: random.integers(-1, 2, (2, 2)) for name in ("Wq", "Wk")}
    return {"X": random.integers(-1, 3, (3, 2)), "Wv": random.integers(-1, 3, (2, 2)), **weights}


exercise = Exercise(
    id="attention",
    version=1,
    topic="transformer-parts",
    lesson=40,
    config=Head,
    solve=solve,
    generate=generate,
    presets={
        "default": {
            "X": [[1, 0], [0, 1], [1, 1]],
            "memory": None,
            "Wq": [[1, 1], [0, 1]],
            "Wk": [[1, 0], [1, 2]],
            "Wv": [[1, 2], [-1, 1]],
            "scale": True,
            "causal": True,
        },
        "decoder": {"causal": True},
        "encoder": {"causal": False},
        "cross": {
            "memory": [[1, 0, 1], [0, 2, -1]],
            "Wk": [[1, 0], [0, 1], [1, 1]],
            "Wv": [[1, 2], [-1, 1], [1, 0]],
            "causal": False,
        },
    },
)
