"""The worked solution, written out from the recorded steps."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from grader.engine import Array, Cell, figure, identity
from grader.engine.arithmetic import without_noise
from grader.engine.graph import Read
from grader.engine.writing import Symbols, Working, formula, symbols_for
from grader.marking.lines import cell_name
from grader.marking.problem import Problem
from grader.sdk.steps import Step

FEWEST_DIGITS = 3


@dataclass(frozen=True)
class WorkedStep:
    step: Step
    formula: str  # z = x W1 + b1
    lines: tuple[str, ...]  # z₁ = 2×1 + 1×(−1) + 0 = 1


def worked_solution(problem: Problem, call_it: Callable[[str], str] = str) -> list[WorkedStep]:
    """The result holds the key. `call_it` gives the name with which a step's lines begin."""
    # One decimal to spare, so that each line can be checked.
    shorten = partial(_shortened, decimals=max(problem.decimals, 3) + 1)
    solved = []
    with np.errstate(all="ignore"):
        shown = {step.name: shorten(step.key) for step in problem.steps}
        for step in problem.steps:
            working, values = Working(step.call, shown, shorten), shown[step.name]
            name = call_it(step.name)
            lines = (
                _line(step, cell_name(name, step.shape, place), cell, working, values.item(cell))
                for place, cell in enumerate(np.ndindex(step.shape))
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


def latex_of(step: Step, symbols: Symbols) -> list[str]:
    """The same as LaTeX, then what each short name in it means. Empty if it is only an answer."""
    if _is_stated(step):
        return []
    whole, parts = formula(step.call, symbols)
    own = f"{symbols.of(step.name)} {':' if step.options else '='} {whole.latex}"
    return [own, *(f"{name.latex} = {part.latex}" for name, part in reversed(parts))]


def symbols_of(problem: Problem) -> Symbols:
    return symbols_for(problem.config, [step.node for step in problem.steps], problem.work.columns)


def steps_on_the_way(problem: Problem) -> list[Step]:
    """All but the hidden steps that lead to no answer, such as one that only a mistake reads."""
    needed: set[str] = set()
    for step in reversed(problem.steps):
        if step.askable or step.name in needed or not (step.name[0] == "_" or step.is_gradient):
            of_and_by = (node for node in step.node.gradient or () if isinstance(node, Read))
            needed |= {step.name, *step.call.reads, *(node.name for node in of_and_by)}
    return [step for step in problem.steps if step.name in needed]


def steps_with_formulas(problem: Problem) -> list[Step]:
    """Those whose formulas `show_formulas()` sets before the student. None is a bare answer."""
    forward = set(problem.forward_steps)
    return [
        step
        for step in steps_on_the_way(problem)
        if step in forward and not _is_stated(step) and (step.call.leaves or not step.options)
    ]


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


def _line(step: Step, name: str, cell: Cell, working: Working, value: float) -> str:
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
