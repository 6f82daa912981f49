"""The worked solution, written out from the recorded steps."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.engine import Array, Cell, Operation, figure, identity, term
from grader.marking.problem import Problem
from grader.sdk.calls import Call, Read
from grader.sdk.steps import Step

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


@dataclass(frozen=True)
class WorkedStep:
    step: Step
    formula: str  # z = x W1 + b1
    lines: tuple[str, ...]  # z₁ = 2×1 + 1×(−1) + 0 = 1


def worked_solution(problem: Problem) -> list[WorkedStep]:
    """Holds the key."""
    decimals = max(problem.decimals, 3) + 1  # one to spare, so that each line can be checked
    shown = {step.name: step.key.round(decimals) for step in problem.steps}
    with np.errstate(all="ignore"):
        return [
            WorkedStep(step, formula_of(problem, step), _lines(step, shown, decimals))
            for step in problem.steps
        ]


def formula_of(problem: Problem, step: Step) -> str:
    """In symbols. An argument that is not in the configuration shows as its parameter's name."""
    if step.kind == "open" or (step.call.operation is identity and not step.call.reads):
        return step.name
    sign = ":" if step.options else " ="
    return f"{step.name}{sign} {_in_symbols(step.call, config_names(problem))}"


def config_names(problem: Problem) -> dict[int, str]:
    """The key of each array in the configuration, by the array's `id`."""
    values = vars(problem.parsed_config)
    return {id(value): key for key, value in values.items() if isinstance(value, np.ndarray)}


def _in_symbols(call: Call, names: Mapping[int, str]) -> str:
    symbols = {
        parameter: _symbol(arg, parameter, names)
        for parameter, arg in _bind(call.operation, call.args, call.settings).items()
    }
    if call.operation.formula is None:
        return f"{call.operation.name}({', '.join(symbols.values())})"
    return call.operation.formula.format_map(symbols)


def _symbol(arg: object, parameter: str, names: Mapping[int, str]) -> str:
    if isinstance(arg, Read):
        return arg.step
    if isinstance(arg, Call):
        inner = _in_symbols(arg, names)
        return f"({inner})" if " " in inner and not inner.endswith((")", "]")) else inner
    if (
        isinstance(arg, np.ndarray)
        and id(arg.base) in names
        and arg.size < np.asarray(arg.base).size
    ):
        return f"{names[id(arg.base)]}[…]"
    return figure(arg) if isinstance(arg, int | float) else names.get(id(arg), parameter)


def _bind(operation: Operation, args: Sequence[Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    if operation.formula is None:  # any callable at all, which may have no signature
        return {f"a{index + 1}": arg for index, arg in enumerate(args)} | dict(settings)
    bound = inspect.signature(operation.function).bind(*args, **settings)
    bound.apply_defaults()
    return bound.arguments


def _lines(step: Step, shown: Mapping[str, Array], decimals: int) -> tuple[str, ...]:
    args = [
        np.round(value * 1.0, decimals) if isinstance(source, Call) else value
        for source, value in zip(step.call.args, step.call.arguments(shown), strict=True)
    ]
    values = shown[step.name]
    return tuple(_line(step, cell, args, values.item(cell)) for cell in np.ndindex(step.shape))


def _line(step: Step, cell: Cell, args: list[Any], value: float) -> str:
    name = step.name + ",".join(str(index + 1) for index in cell).translate(_SUBSCRIPTS)
    is_given = step.kind == "open" or step.call.operation is identity
    working = None if is_given else _working(step.call, cell, args)
    if step.options:
        return ": ".join(filter(None, (name, working, step.options[int(value)])))
    sign = "=" if abs(value - step.key[cell]) < 1e-12 * max(1, abs(value)) else "≈"
    if working in (None, figure(value), term(value)):
        return f"{name} {sign} {figure(value)}"
    return f"{name} = {working} {sign} {figure(value)}"


def _working(call: Call, cell: Cell, args: list[Any]) -> str | None:
    operation = call.operation
    if operation.write_cell:
        return operation.write_cell(cell, *args, **call.settings)
    if operation.cell_formula is None:
        return None
    numbers = {
        parameter: term(np.broadcast_to(value, call.shape)[cell])
        for parameter, value in _bind(operation, args, call.settings).items()
        if f"{{{parameter}}}" in operation.cell_formula
    }
    return operation.cell_formula.format_map(numbers)
