"""The distribution that a decoder draws from: temperature, then top-k, then top-p."""

from grader.engine import Array, exponentials, proportions
from grader.sdk import Config, Exercise, Numbers, Random, Sheet, number, numbers, whole

from .filters import cool, renormalise, top_k, top_p


class Sampler(Config):
    logits: Array = numbers("n")
    temperature: float = number(0.001, 1000)
    top_k: int | None = whole(1, 1000, optional=True)
    top_p: float | None = number(0.001, 1, optional=True)


def solve(net: Sampler, sheet: Sheet) -> None:
    p = None if net.top_p == 1 else net.top_p  # a sum of floats reaches 1 before its last terms
    scaled = sheet.step("scaled", cool, net.logits, net.temperature)
    powers = sheet.scratch("powers", exponentials, scaled)
    name = "unfiltered" if net.top_k or p else "probabilities"
    shares = sheet.step(name, proportions, powers)
    if net.top_k:
        kept = sheet.exact("in_top_k", top_k, scaled, net.top_k)
        name = "after_top_k" if p else "probabilities"
        shares = sheet.step(name, renormalise, shares, kept)
    if p:
        kept = sheet.exact("in_top_p", top_p, shares, p)
        sheet.step("probabilities", renormalise, shares, kept)


def generate(random: Random) -> Numbers:
    temperature = random.choice([0.5, 2])
    scaled = random.choice(range(-5, 13), 5, replace=False) / 5
    top_p = random.choice([0.6, 0.7, 0.8])
    return {"logits": scaled * temperature, "temperature": temperature, "top_k": 4, "top_p": top_p}


exercise = Exercise(
    id="sampling",
    version=1,
    topic="language-models",
    lesson=40,
    config=Sampler,
    solve=solve,
    generate=generate,
    presets={
        "default": {"logits": [1, 3, -1, 2], "temperature": 2, "top_k": None, "top_p": None},
        "top-k": {"top_k": 2},
        "top-p": {"top_p": 0.8},
        "both": {"top_k": 3, "top_p": 0.8},
    },
)
