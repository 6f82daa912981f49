"""Rotary position embedding of one query or key."""

from grader.engine import Array, angle_divisors, position_angles, rotate_pairs, sinusoids
from grader.sdk import (
    Config,
    Exercise,
    Numbers,
    Random,
    Sheet,
    nonzero,
    number,
    numbers,
    one_of,
    whole,
)


class Rotation(Config):
    x: Array = numbers("d")
    position: int = whole(0, 1_000_000)
    base: float = number(1, 1_000_000_000)
    pairing: str = one_of("adjacent", "half")

    def check(self) -> None:
        if len(self.x) % 2:
            self.refuse("x", "Expected an even number of entries, as they turn in pairs.")


def solve(net: Rotation, sheet: Sheet) -> None:
    adjacent = net.pairing == "adjacent"
    divisors = sheet.scratch("divisors", angle_divisors, len(net.x), net.base)  # [d/2]
    angles = sheet.step("angles", position_angles, net.position, divisors)
    waves = sheet.scratch("waves", sinusoids, angles)  # [d]
    out = sheet.step("out", rotate_pairs, net.x, waves, adjacent)

    sheet.mistake("turned-backwards", waves, sinusoids, -angles)
    sheet.mistake("wrong-pairing", out, rotate_pairs, net.x, waves, not adjacent)
    sheet.mistake("dropped-position", out, net.x)


def generate(random: Random) -> Numbers:
    return {
        "x": nonzero(random, 4, 4),
        "position": random.integers(1, 7),
        "base": random.choice([4, 16, 25, 100]),
    }


exercise = Exercise(
    id="rope",
    version=1,
    topic="transformer-parts",
    lesson=70,
    config=Rotation,
    solve=solve,
    generate=generate,
    presets={
        "default": {"x": [1, 2, 3, -1], "position": 2, "base": 100, "pairing": "adjacent"},
        "half": {"pairing": "half"},
    },
)
