"""Several heads of attention side by side, and the projection that mixes them."""

import numpy as np

from grader.engine import Array, affine, attention_shares, matmul, operation
from grader.sdk import (
    Config,
    Exercise,
    Numbers,
    Random,
    Sheet,
    Value,
    bundled,
    flag,
    nonzero,
    numbers,
    whole,
)

ONE_HEAD = bundled("attention")


class Heads(Config):
    X: Array = numbers("t", "d")
    Wq: Array = numbers("d", "k")
    Wk: Array = numbers("d", "k")
    Wv: Array = numbers("d", "v")
    heads: int = whole(1, 16)
    causal: bool = flag()
    Wo: Array = numbers("v", "o")
    bo: Array = numbers("o")

    def check(self) -> None:
        for columns in (self.Wq.shape[1], self.Wv.shape[1]):
            if columns % self.heads:
                self.refuse("heads", "Expected a number that divides {whole}.", whole=columns)


@operation("concatenate({outs})")
def side_by_side(*outs: Array) -> Array:
    return np.concatenate(outs, axis=-1)


def solve(net: Heads, sheet: Sheet) -> None:
    outs = [attend(net, sheet.within(f"head{head + 1}"), head) for head in range(net.heads)]
    joined = sheet.step("joined", side_by_side, *outs)  # [t, v]
    sheet.step("out", affine, joined, net.Wo, net.bo)


def attend(net: Heads, sheet: Sheet, head: int) -> Value:
    def block(W: Array) -> Array:
        return np.hsplit(W, net.heads)[head]

    own = net.replace(Wq=block(net.Wq), Wk=block(net.Wk), Wv=block(net.Wv), memory=None, scale=True)
    ONE_HEAD.solve(own, sheet)
    for name, W in (("Q", net.Wq), ("K", net.Wk), ("V", net.Wv)):
        if W.shape == W.T.shape:
            sheet.mistake("transposed-weights", sheet[name], matmul, net.X, block(W.T))
    all_heads = net.Wk.shape[1]
    scores, shares = sheet["scores"], sheet["shares"]
    if all_heads != len(net.Wk):  # one head already knows of dividing by the input's width
        sheet.mistake("wrong-scale", shares, attention_shares, scores, all_heads, True, net.causal)
    return sheet["out"]


def generate(random: Random) -> Numbers:
    weights = {name: random.integers(-1, 2, (4, 4)) for name in ("Wq", "Wk", "Wv", "Wo")}
    return {
        "X": random.permuted([[1, 1, 0, 0]] * 2, axis=1),
        "bo": nonzero(random, 2, 4),
        **weights,
    }


exercise = Exercise(
    id="multi-head-attention",
    version=1,
    topic="transformer-parts",
    lesson=50,
    config=Heads,
    solve=solve,
    generate=generate,
    ask=["head*.scores", "head*.shares", "joined", "out"],
    presets={
        "default": {
            "X": [[1, 0, 1, 0], [0, 1, 1, 1]],
            "Wq": [[1, 0, 0, 1], [0, 1, 0, 0], [0, 1, 1, 0], [1, 0, 0, -1]],
            "Wk": [[1, 0, 1, 0], [0, 1, 0, 1], [1, 0, 1, 0], [0, 0, 0, 1]],
            "Wv": [[1, 0, 2, 0], [0, 1, 0, 1], [1, 1, 0, 0], [-1, 0, -1, 1]],
            "heads": 2,
            "causal": True,
            "Wo": [[1, 0, 0, 1], [0, 1, 0, 0], [1, 0, 1, 0], [0, -1, 0, 1]],
            "bo": [1, 0, -1, 0],
        },
        "encoder": {"causal": False},
    },
)
