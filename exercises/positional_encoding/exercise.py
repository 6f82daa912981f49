"""The original Transformer's table of sines and cosines."""

import numpy as np

from grader.engine import angle_divisors, position_angles, sinusoids
from grader.sdk import Config, Exercise, Numbers, Random, Sheet, number, whole


class Table(Config):
    length: int = whole(1, 32)
    d: int = whole(2, 32)
    base: float = number(1, 1_000_000_000)

    def check(self) -> None:
        if self.d % 2:
            self.refuse("d", "Expected an even number, as the columns come in pairs.")


def solve(net: Table, sheet: Sheet) -> None:
    positions = np.arange(net.length)[:, None]
    divisors = sheet.scratch("divisors", angle_divisors, net.d, net.base)  # [d/2]
    angles = sheet.step("angles", position_angles, positions, divisors)  # [length, d/2]
    table = sheet.step("table", sinusoids, angles)  # [length, d]

    sheet.mistake("positions-from-one", angles, position_angles, positions + 1, divisors)
    sheet.mistake("cosine-first", table, sinusoids, np.pi / 2 - angles)


def generate(random: Random) -> Numbers:
    return {"base": random.integers(4, 4000)}


exercise = Exercise(
    id="positional-encoding",
    version=1,
    topic="transformer-parts",
    lesson=60,
    config=Table,
    solve=solve,
    generate=generate,
    presets={"default": {"length": 3, "d": 4, "base": 10_000}, "small-base": {"base": 100}},
)
