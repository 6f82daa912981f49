"""An operation: a pure function, with all that is known about it attached."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from string import Formatter
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from grader.errors import AuthorError

Array = NDArray[np.float64]
Cell = tuple[int, ...]

# A plain array, or a recorded value. Gradient rules and expansions run on both.
Operand = Any

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Recorded:
    """A value that takes note of the operations that are applied to it."""

    __slots__ = ()

    def _record(
        self, operation: "Operation", args: Sequence[Any], settings: Mapping[str, Any]
    ) -> Any:
        raise NotImplementedError


@dataclass(eq=False)
class Operation:
    """Made by `@operation`. Its methods are decorators for the functions that go with it."""

    function: Callable[..., Any]
    formula: str | None = None
    cell_formula: str | None = None
    batched: bool = False
    twins: list[tuple[str, "Operation"]] = field(default_factory=list)
    write_cell: Callable[..., str] | None = None
    find_pitfall: Callable[..., str | None] | None = None
    all_gradients: Callable[..., tuple[Array, ...]] | None = None

    # The rest describes the engine's own operations.
    elementwise: bool = False  # it works cell by cell, and broadcasts
    along_axis: bool = False  # it works along its setting `axis`
    moves: int = 0  # it only moves the cells of so many leading arguments
    whole: bool = False  # it gives whole numbers, so it has no slope
    composite: bool = False  # it can be written in simpler operations
    in_simpler_terms: Callable[..., Operand] | None = None
    rules: tuple[Callable[..., Operand] | None, ...] = ()
    rules_fit: Callable[..., bool] | None = None  # a call that they do not fit is opened up
    simplified: Callable[..., Operand | None] | None = None
    run_batch: Callable[..., Any] | None = None
    write_formula: Callable[..., Any] | None = None  # where a template is not enough
    separator: str = ", "  # between the cells that it reduces to one

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", "f")

    @property
    def is_primitive(self) -> bool:
        """Whether it is one line on paper. Any other is opened up, where that can be done."""
        simple = self.elementwise or self.along_axis or self.moves or self.whole
        return bool(simple) and not self.composite

    def __call__(self, *args: Any, **settings: Any) -> Operand:
        """On a recorded value it records itself. On plain arrays it only works the result out."""
        if settings and any(isinstance(each, Recorded) for each in settings.values()):
            bound = inspect.signature(self.function).bind(*args, **settings)
            args, settings = bound.args, bound.kwargs
        if (recorded := first_recorded(args)) is not None:
            return recorded._record(self, args, settings)
        return self.function(*args, **settings)

    def mistake(self, mistake_id: str) -> Callable[[_Function], _Function]:
        """Declare a wrong version, or *twin*.

        It takes the same arguments, and returns None if the mistake does not apply to them.
        """

        def attach(twin: _Function) -> _Function:
            _check_twin(mistake_id, twin, self)
            wrong = Operation(twin, batched=self.batched and not self.run_batch)
            wrong.composite = not wrong.batched and (self.composite or self.is_primitive)
            self.twins.append((mistake_id, wrong))
            return twin

        return attach

    def twin(self, mistake_id: str) -> "Operation":
        """A twin, to pass to `sheet.mistake` if a solver spreads this operation over steps."""
        return dict(self.twins)[mistake_id]

    def working(self, write_cell: _Function) -> _Function:
        """`(cell, *arguments)` gives that cell's formula with the numbers put in."""
        self.write_cell = write_cell
        return write_cell

    def pitfall(self, find_pitfall: _Function) -> _Function:
        """`(*arguments)` gives the reason why these numbers make a poor exercise, or None."""
        self.find_pitfall = find_pitfall
        return find_pitfall

    def backward(self, gradients: _Function) -> _Function:
        """`(grad, *arguments)` gives the gradient of each array argument, in order."""
        self.all_gradients = gradients
        return gradients

    def gradients(self, grad: Array, *args: Any, **settings: Any) -> tuple[Array, ...]:
        """The gradient of each array argument, given that of the result."""
        from grader.engine.gradients import argument_gradients  # that module builds on this one

        if self.all_gradients:
            return self.all_gradients(grad, *args, **settings)
        return argument_gradients(self, grad, args, settings)

    def expansion(self, in_simpler_terms: _Function) -> _Function:
        """The lines that a person writes for it, where its function takes a faster way."""
        self.composite, self.in_simpler_terms = True, in_simpler_terms
        return in_simpler_terms

    def gradient_rules(self, *rules: Callable[..., Operand] | None) -> None:
        """A rule for each argument: `(grad, result, *arguments)`, written in operations.

        An operation with any number of arguments has one rule, which is also told the `place`.
        """
        self.rules = rules


def first_recorded(args: Sequence[Any]) -> Recorded | None:
    for arg in args:
        if isinstance(arg, Recorded):
            return arg
        if type(arg) in (list, tuple) and (inner := first_recorded(arg)) is not None:
            return inner
    return None


def operation(
    formula: str, *, cell: str | None = None, batched: bool = False, **traits: Any
) -> Callable[[Callable[..., Any]], Operation]:
    """Declare an operation.

    `formula` names the parameters in braces: "{x} {W} + {b}". `cell` is the same for one cell of
    an operation that works cell by cell. `batched` promises that the function and its twins treat
    leading axes as independent cases, which lets many replays share one call. `traits` are the
    engine's own fields of `Operation`.
    """
    if not isinstance(formula, str):
        raise AuthorError("`@operation` has no formula.", 'Write, say, `@operation("f({x})")`.')

    def declare(function: Callable[..., Any]) -> Operation:
        for text in (formula, cell or ""):
            _check_formula(text, _parameters(function))
        return Operation(function, formula, cell, batched, **traits)

    return declare


def elementwise(
    formula: str, *, cell: str | None = None, **traits: Any
) -> Callable[[Callable[..., Any]], Operation]:
    """Declare one of the engine's operations that work cell by cell."""
    return operation(formula, cell=cell or formula, batched=True, elementwise=True, **traits)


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
