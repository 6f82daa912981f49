"""`python -m benchmarks.wrong_lines` measures how often a student's own wrong line is found.

The students read each line's formula as the page prints it, and work it out with Python's `math`.
"""

import math
import random
import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from grader.marking import Problem
from grader.marking.guidance import CellWorking
from grader.plugins import Plugin, load_catalogue

HABITS = ("rounds every line", "keeps the calculator's digits", "cuts digits off", "skips lines")
_FUNCTIONS = {
    **{name: getattr(math, name) for name in ("sin", "cos", "tanh", "log2", "floor", "sqrt", "e")},
    "ln": math.log,
    "inf": math.inf,
    "where": lambda holds, a, b: a if holds else b,
}
_SIGNS = {"−": "-", "×": "*", "^": "**", "²": "**2", "∞": "inf", "[": "(", "]": ")"}
_SIGNS |= {"≥": ">=", "≤": "<=", "≠": "!="}


def worked_out(formula: str, earlier: dict[int, float]) -> float:
    python = formula.replace(" = ", " == ").translate(str.maketrans(_SIGNS)).replace(" mod ", " % ")
    python = re.sub(r"#(\d+)", lambda found: f"({earlier[int(found[1])]!r})", python)
    python = re.sub(r"√([\d.]+)", r"sqrt(\1)", python).replace("√", "sqrt")
    return float(eval(python, dict(_FUNCTIONS)))


def try_one(problem: Problem, chance: random.Random, slips: bool) -> bool | None:
    """Whether one student is told the truth. None if their slip leaves nothing to work out."""
    step = chance.choice([step for step in problem.asked if step.kind in ("numeric", "exact")])
    place, habit = chance.randrange(step.key.size), chance.choice(HABITS[: 3 if slips else 4])
    answers = {each.name: np.array(each.key.round(problem.decimals)) for each in problem.asked}
    working, units = CellWorking(problem, answers, step, place), 10**problem.decimals
    slip = chance.randrange(len(working.lines)) + 1 if slips else None
    size = chance.choice([-1, 1]) * chance.choice([0.02, chance.uniform(0.02, 2), 1])
    used: dict[int, float] = {}
    typed: dict[int, float] = {}
    for line, number in working.numbers.items():
        formula = working.formula(line)
        try:
            value = worked_out(formula, used) if formula else line.value
        except (ArithmeticError, ValueError, TypeError):
            return None
        value += size * (number == slip)
        added = 1e-6 if habit == "cuts digits off" else 0.5
        short = math.copysign(np.floor(abs(value) * units + added) / units, value)
        used[number] = value if habit == "keeps the calculator's digits" else short
        if habit != "skips lines" or chance.random() < 0.5:
            typed[number] = short
    answers[step.name].flat[place] = short
    found = CellWorking(problem, answers, step, place).first_wrong(typed)
    return (found and found.number) == slip


def measure(plugins: Iterable[Plugin], students: int, variants: int) -> Counter[tuple[str, ...]]:
    """Counts by exercise, by `slip` or `faultless`, and by `right` or `wrong`."""
    chance, counts = random.Random(0), Counter[tuple[str, ...]]()
    for plugin in plugins:
        for variant in ["default", *range(variants if plugin.generates else 0)]:
            problem = plugin.pose(plugin.configure(variant))
            if not any(step.kind in ("numeric", "exact") for step in problem.asked):
                continue
            for kind in ("slip", "faultless") * students:
                if (is_right := try_one(problem, chance, kind == "slip")) is not None:
                    counts[plugin.id, kind, "right" if is_right else "wrong"] += 1
    return counts


if __name__ == "__main__":
    found = measure(load_catalogue(), students=50, variants=2)
    for kind in ("slip", "faultless"):
        right, wrong = (
            sum(count for key, count in found.items() if key[1:] == (kind, told))
            for told in ("right", "wrong")
        )
        print(f"{kind}: {right} of {right + wrong} are told the truth")
    for (exercise, kind, told), count in found.items():
        if told == "wrong":
            print(f"  {exercise}, {kind}: {count} of {count + found[exercise, kind, 'right']} not")
