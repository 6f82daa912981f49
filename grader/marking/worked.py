"""The worked solution, written out from the recorded steps."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from grader.engine import Array, Cell, figure, identity
from grader.engine.arithmetic import without_noise
from grader.engine.writing import Working, formula
from grader.marking.problem import Problem
from grader.sdk.steps import Step

FEWEST_DIGITS = 3
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


@dataclass(frozen=True)
class WorkedStep:
    step: Step
    formula: str  # z = x W1 + b1
    lines: tuple[str, ...]  # z₁ = 2×1 + 1×(−1) + 0 = 1


def worked_solution(problem: Problem) -> list[WorkedStep]:
    """Holds the key."""
    # One decimal to spare, so that each line can be checked.
    shorten = partial(_shortened, decimals=max(problem.decimals, 3) + 1)
    solved = []
    with np.errstate(all="ignore"):
        shown = {step.name: shorten(step.key) for step in problem.steps}
        for step in problem.steps:
            working, values = Working(step.call, shown, shorten), shown[step.name]
            lines = (
                _line(step, cell, working, values.item(cell)) for cell in np.ndindex(step.shape)
            )
            solved.append(WorkedStep(step, formula_of(step), tuple(lines)))
    return solved


def formula_of(step: Step) -> str:
    """In symbols, as plain text."""
    if _is_stated(step):
        return step.name
    whole, parts = formula(step.call)
    meanings = "".join(f", where {name.text} = {part.text}" for name, part in reversed(parts))
    return f"{step.name}{':' if step.options else ' ='} {whole.text}{meanings}"


def latex_of(step: Step) -> str | None:
    """The same as LaTeX; None for a step whose formula would only be its answer."""
    if _is_stated(step):
        return None
    whole, parts = formula(step.call)
    meanings = "".join(rf",\qquad {name.latex} = {part.latex}" for name, part in reversed(parts))
    return f"{step.symbol}{':' if step.options else ' ='} {whole.latex}{meanings}"


def _is_stated(step: Step) -> bool:
    return step.kind == "open" or (step.call.operation is identity and not step.call.leaves)


def _shortened(values: Any, decimals: int) -> Array:
    """A small number keeps a few digits, or the line that divides by it would divide by 0."""
    cells = np.asarray(values, dtype=float)
    is_small = (without_noise(cells) != 0) & (
        np.abs(cells) < 10.0 ** (FEWEST_DIGITS - decimals - 1)
    )
    short = np.array(cells.round(decimals))
    short[is_small] = [float(f"{cell:.{FEWEST_DIGITS}g}") for cell in cells[is_small]]
    return np.where(np.isfinite(short), short, cells)


def _line(step: Step, cell: Cell, working: Working, value: float) -> str:
    name = step.name if step.name.replace(".", "").isidentifier() or not cell else f"({step.name})"
    name += ",".join(str(index + 1) for index in cell).translate(_SUBSCRIPTS)
    written, comes_to = (None, None) if _is_stated(step) else working.of(cell)
    text = written.text if written else None
    if step.options:
        return ": ".join(filter(None, (name, text, step.options[int(value)])))
    sign = "=" if _is_equal(value, step.key[cell]) else "≈"
    if text in (None, figure(value)):
        return f"{name} {sign} {figure(value)}"
    return f"{name} = {text} {sign if _is_equal(value, comes_to) else '≈'} {figure(value)}"


def _is_equal(value: float, other: float | None) -> bool:
    return other is not None and (value == other or abs(value - other) < 1e-12 * max(1, abs(value)))
