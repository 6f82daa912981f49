"""What a solver holds between steps: a stand-in for an array that records the numpy done to it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from grader.engine import Operation
from grader.errors import AuthorError
from grader.sdk.calls import Call, Read

_SIGNS = {"add": "+", "subtract": "−", "multiply": "×", "divide": "/", "power": "^"}
_METHODS = {"sum", "mean", "max", "min", "argmax", "reshape", "ravel", "flatten", "transpose"}


class Value(NDArrayOperatorsMixin):
    """The value of a step, or of arithmetic on steps. In a replay it may be the student's."""

    def __init__(self, source: Read | Call, array: Any) -> None:
        self.source = source
        self.array = np.asarray(array)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    @property
    def ndim(self) -> int:
        return self.array.ndim

    @property
    def T(self) -> "Value":
        return record(Operation(lambda x: x.T, "{x}ᵀ"), [self], {})

    def __len__(self) -> int:
        return len(self.array)

    def __iter__(self) -> Iterator["Value"]:
        return (self[row] for row in range(len(self)))

    def __getitem__(self, index: Any) -> "Value":
        parts = index if isinstance(index, tuple) else (index,)
        if not all(isinstance(part, int | slice) for part in parts):
            return record(Operation(lambda x, at: x[at], "{x}[{at}]"), [self, index], {})
        from_the_right = (..., *parts, *[slice(None)] * (self.ndim - len(parts)))
        written = ", ".join(map(_write_index, parts, self.shape))
        pick = Operation(lambda x: x[from_the_right], f"{{x}}[{written}]", batched=True)
        return record(pick, [self], {})

    def __getattr__(self, name: str) -> Callable[..., "Value"]:
        if name not in _METHODS:
            raise AttributeError(f"a step's value has no .{name}; use np.{name} or an operation")
        method = Operation(lambda x, *args, **settings: getattr(x, name)(*args, **settings))
        method.function.__name__ = name
        return lambda *args, **settings: record(method, [self, *args], settings)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **settings: Any) -> "Value":
        if "out" in settings:
            raise AuthorError("A value was changed in place.", "Write `x = x + y`, not `x += y`.")
        if method == "__call__" and (sign := _SIGNS.get(ufunc.__name__)):
            formula = f"{{a}} {sign} {{b}}"
            return record(Operation(lambda a, b: ufunc(a, b), formula, formula, True), args, {})
        if method == "__call__":
            return record(Operation(ufunc, batched=ufunc.signature is None), args, settings)
        return record(Operation(getattr(ufunc, method)), args, settings)

    def __array_function__(
        self, function: Callable[..., Any], types: Any, args: Any, settings: Any
    ) -> "Value":
        return record(Operation(function), args, settings)

    def _refuse_to_be_read(self, *args: Any, **settings: Any) -> NoReturn:
        raise AuthorError(
            "A step's value was turned into a plain number or array, which a replay cannot follow.",
            "Move that code into a function, and pass the function and the value to `sheet.step`.",
        )

    __array__ = __bool__ = __float__ = __int__ = __index__ = _refuse_to_be_read


def record(operation: Operation, args: Sequence[Any], settings: Mapping[str, Any]) -> Value:
    """Apply an operation, and remember how."""
    values = [_stacked(arg) for arg in args]
    if any(isinstance(_stacked(setting), Value) for setting in settings.values()):
        raise AuthorError("A step's value was passed by keyword.", "Pass it by position.")
    arrays = [arg.array if isinstance(arg, Value) else arg for arg in values]
    result = np.asarray(operation.function(*arrays, **settings))
    sources = tuple(arg.source if isinstance(arg, Value) else arg for arg in values)
    return Value(Call(operation, sources, settings, result.shape), result)


def _stacked(arg: Any) -> Any:
    """A list that holds values, as `np.concatenate` takes, becomes one value."""
    if not isinstance(arg, list | tuple):
        return arg
    items = [_stacked(item) for item in arg]
    if not any(isinstance(item, Value) for item in items):
        return arg
    shapes = {item.shape if isinstance(item, Value) else np.shape(item) for item in items}
    if len(shapes) > 1:
        raise AuthorError(
            "A list holds step values of different shapes.",
            "Pass them as separate arguments to a function of your own.",
        )
    return record(Operation(stack), items, {})


def stack(*rows: Any) -> Any:
    return np.stack(rows)


def _write_index(part: int | slice, length: int) -> str:
    """Worked solutions count from 1."""
    if isinstance(part, int):
        return str(part % length + 1)
    chosen = range(length)[part]
    return f"{chosen[0] + 1}…{chosen[-1] + 1}" if chosen.step == 1 else f"{chosen[0] + 1}, …"
