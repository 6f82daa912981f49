"""A whole decoder, small enough to work through on paper."""

import numpy as np

from grader.engine import (
    add_positions,
    add_residual,
    attention_shares,
    linear,
    matmul,
    pair_scores,
    relu,
    rmsnorm,
)
from grader.sdk import Exercise, Numbers, Random, Sheet, Value

from .config import TEXTBOOK, Transformer


def solve(net: Transformer, sheet: Sheet) -> None:
    embeddings = np.stack([net.embeddings[token] for token in net.tokens])
    X = sheet.scratch("start", add_positions, embeddings, net.positions[: len(net.tokens)])
    sheet.avoid("a small root mean square would magnify its own rounding", (X * X).mean(-1) < 1)
    sheet.names(X, rows=net.tokens)
    for number in range(1, net.layers + 1):
        layer = sheet.within(f"layer{number}")
        X = feed_forward(net, layer, attend(net, layer, X))
        name_positions(net, layer)
        if number > 1:
            sheet.mistake("stale-shares", layer["shares"], sheet[f"layer{number - 1}.shares"])
    final = sheet.step("final", rmsnorm, X[-1], net.eps)
    scores = sheet.step("scores", linear, final, net.W_out)
    sheet.names(scores, columns=net.candidates)
    sheet.names(net.W_out, columns=net.candidates)
    sheet.avoid("the candidates tie", np.abs(scores[0] - scores[-1]) < 0.1)


def attend(net: Transformer, sheet: Sheet, X: Value) -> Value:  # [t, d] -> [t, d]
    width = X.shape[-1]
    norm = sheet.step("norm", rmsnorm, X, net.eps)
    queries = sheet.scratch("queries", linear, norm, net.Wq)
    keys = sheet.scratch("keys", linear, norm, net.Wk)
    scores = sheet.step("pair_scores", pair_scores, queries, keys, width)
    shares = sheet.step("shares", attention_shares, scores, width, scale=False, causal=True)
    mix = sheet.step("mix", matmul, shares, norm)
    residual = sheet.step("residual", add_residual, X, mix)
    sheet.mistake("residual-after-norm", residual, add_residual, norm, mix)
    return residual


def feed_forward(net: Transformer, sheet: Sheet, X: Value) -> Value:  # [t, d] -> [t, d]
    norm = sheet.step("ffn_norm", rmsnorm, X, net.eps)
    sums = sheet.scratch("ffn_sums", linear, norm, net.W_ffn)
    ffn = sheet.step("ffn", relu, sums)
    out = sheet.step("out", add_residual, X, ffn)
    sheet.mistake("residual-after-norm", out, add_residual, norm, ffn)
    return out


def name_positions(net: Transformer, layer: Sheet) -> None:
    for step in (
        "norm",
        "queries",
        "keys",
        "mix",
        "residual",
        "ffn_norm",
        "ffn_sums",
        "ffn",
        "out",
    ):
        layer.names(layer[step], rows=net.tokens)
    for step in ("pair_scores", "shares"):
        layer.names(layer[step], rows=net.tokens, columns=net.tokens)


def generate(random: Random) -> Numbers:
    tokens = random.choice([["歡迎", "各"], ["分工", "各"]]).tolist()
    return {
        "tokens": tokens,
        "embeddings": {token: random.integers(-8, 9, 2) / 2 for token in tokens},
        "positions": random.integers(-1, 2, (2, 2)),
    }


exercise = Exercise(
    id="tiny-transformer",
    version=1,
    topic="language-models",
    lesson=10,
    config=Transformer,
    solve=solve,
    generate=generate,
    ask=["layer*.shares", "layer*.out", "final", "scores"],
    may_hide=["transposed-weights"],  # the textbook's square weights are symmetric
    presets={"default": TEXTBOOK, "other-context": {"tokens": ["分工", "各"]}},
)
