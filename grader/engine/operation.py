"""An operation: a pure function, with all that is known about it attached."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from string import Formatter
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from grader.errors import AuthorError

Array = NDArray[np.float64]
Cell = tuple[int, ...]

_Twin = TypeVar("_Twin", bound=Callable[..., Array | None])
_Working = TypeVar("_Working", bound=Callable[..., str])
_Backward = TypeVar("_Backward", bound=Callable[..., tuple[Array, ...]])
_Pitfall = TypeVar("_Pitfall", bound=Callable[..., str | None])


@dataclass(eq=False)
class Operation:
    """Made by `@operation`. Its methods are decorators for the functions that go with it."""

    function: Callable[..., Any]
    formula: str | None = None
    cell_formula: str | None = None
    batched: bool = False
    twins: list[tuple[str, "Operation"]] = field(default_factory=list)
    write_cell: Callable[..., str] | None = None
    gradients: Callable[..., tuple[Array, ...]] | None = None
    find_pitfall: Callable[..., str | None] | None = None

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", "f")

    def __call__(self, *args: Any, **settings: Any) -> Array:
        result: Array = self.function(*args, **settings)
        return result

    def mistake(self, mistake_id: str) -> Callable[[_Twin], _Twin]:
        """A known-wrong twin. It takes the same arguments, and gives None if it does not apply."""

        def attach(twin: _Twin) -> _Twin:
            _check_twin(mistake_id, twin, self)
            self.twins.append((mistake_id, Operation(twin, batched=self.batched)))
            return twin

        return attach

    def twin(self, mistake_id: str) -> "Operation":
        """For `sheet.mistake`, where a solver spreads this operation over several steps."""
        return dict(self.twins)[mistake_id]

    def working(self, write_cell: _Working) -> _Working:
        """`(cell, *arguments)` gives that cell's formula with the numbers put in."""
        self.write_cell = write_cell
        return write_cell

    def backward(self, gradients: _Backward) -> _Backward:
        """`(grad, *arguments)` gives the gradient of each array argument, in order."""
        self.gradients = gradients
        return gradients

    def pitfall(self, find_pitfall: _Pitfall) -> _Pitfall:
        """`(*arguments)` gives the reason why these numbers make a poor exercise, or None."""
        self.find_pitfall = find_pitfall
        return find_pitfall


def operation(
    formula: str, *, cell: str | None = None, batched: bool = False
) -> Callable[[Callable[..., Any]], Operation]:
    """Declare an operation.

    `formula` names the parameters in braces: "{x} {W} + {b}". `cell` is the same for one cell of
    an operation that works cell by cell. `batched` promises that the function and its twins treat
    leading axes as independent cases, which lets many replays share one call.
    """
    if not isinstance(formula, str):
        raise AuthorError("`@operation` has no formula.", 'Write, say, `@operation("f({x})")`.')

    def declare(function: Callable[..., Any]) -> Operation:
        for text in (formula, cell or ""):
            _check_formula(text, _parameters(function))
        return Operation(function, formula, cell, batched)

    return declare


def _parameters(function: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(function).parameters)


def _check_formula(formula: str, parameters: list[str]) -> None:
    for _, name, _, _ in Formatter().parse(formula):
        if name is not None and name not in parameters:
            raise AuthorError(
                f"The formula {formula!r} names {name!r}, which is not a parameter.",
                f"Write plain text, not LaTeX, with only these in braces: {', '.join(parameters)}.",
            )


def _check_twin(mistake_id: str, twin: Callable[..., Any], right: Operation) -> None:
    """A twin that cannot be called would pass for one that does not apply, and never be named."""
    parameters = _parameters(right.function)
    try:
        inspect.signature(twin).bind(*parameters)
    except TypeError:
        if _parameters(twin) != parameters:  # keyword-only ones do not bind by position
            raise AuthorError(
                f"The mistake {mistake_id!r} does not take the arguments of `{right.name}`.",
                f"Give it the same parameters: {', '.join(parameters)}.",
            ) from None
