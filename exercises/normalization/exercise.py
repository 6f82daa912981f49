"""RMSNorm or LayerNorm of one vector."""

from grader.engine import Array, layernorm, total
from grader.sdk import (
    Config,
    Exercise,
    Numbers,
    Random,
    Sheet,
    Value,
    nonzero,
    number,
    numbers,
    one_of,
)

from .statistics import centre, mean, rescale, root, square


class Norm(Config):
    x: Array = numbers("d")
    kind: str = one_of("rms", "layer")
    eps: float = number(0, 1)


def solve(net: Norm, sheet: Sheet) -> None:
    if net.kind == "rms":
        # A step of its own, so that removing the mean is one mistake, however often it shows.
        entries = sheet.scratch("entries", net.x)
        out = scale_down(net, sheet, entries, "mean_square")
        sheet.mistake("layernorm-for-rmsnorm", entries, net.x - net.x.mean())
        sheet.mistake("layernorm-for-rmsnorm", out, layernorm, net.x, net.eps)
    else:
        centred = sheet.step("centred", centre, net.x, sheet.step("mean", mean, net.x))
        out = scale_down(net, sheet, centred, "variance")
        variance, d = sheet["variance"], len(net.x)
        sheet.mistake("mean-not-removed", centred, net.x)
        sheet.mistake("sample-variance", variance, variance * d / (d - 1))
        sheet.mistake("sample-variance", out, layernorm.twin("sample-variance"), net.x, net.eps)
    sheet.mistake("skipped-norm", out, net.x)


def scale_down(net: Norm, sheet: Sheet, entries: Value, spread_name: str) -> Value:
    squares = sheet.scratch("squares", square, entries)
    spread = sheet.step(spread_name, mean, squares)
    divisor = sheet.step("root", root, spread, net.eps)
    sheet.mistake("sum-for-mean", spread, total, squares)
    sheet.mistake("sum-for-mean", divisor, root, spread * len(net.x), net.eps)
    sheet.mistake("missing-root", divisor, spread)
    return sheet.step("out", rescale, entries, divisor)


def generate(random: Random) -> Numbers:
    return {"x": nonzero(random, 7, 4)}


exercise = Exercise(
    id="normalization",
    version=1,
    topic="transformer-parts",
    lesson=30,
    config=Norm,
    solve=solve,
    generate=generate,
    presets={
        "default": {"x": [3, -1, 4, 2], "kind": "rms", "eps": 1e-6},
        "layer": {"kind": "layer", "eps": 1e-5},
    },
)
