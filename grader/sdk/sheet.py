"""The sheet on which a solver writes its steps."""

import copy
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from grader.engine import Array, Operation, identity
from grader.errors import AuthorError, InputError, Message
from grader.sdk.calls import Call, Read
from grader.sdk.steps import Plot, Step, Tolerance, Twin, Work
from grader.sdk.value import Value, record

YES_NO = ("no", "yes")  # in this order, so that a truth value is a position

_STEP_NAME = re.compile(r"[A-Za-z_]\w*(\.\w+)*", re.ASCII)


class Sheet:
    """Each method that takes `how, *args` applies a function or operation to the arguments.

    `how` may also be a finished value, such as `h @ W`, with no arguments.
    """

    def __init__(self) -> None:
        self._prefix = ""
        self._steps: dict[str, Step] = {}
        self._mistakes: list[Twin] = []
        self._plots: list[Plot] = []
        self._pitfalls: list[str] = []

    def step(
        self, name: str, how: Any, *args: Any, tolerance: Tolerance | None = None, **settings: Any
    ) -> Value:
        """Numbers that a student may round."""
        return self._write(name, _apply(how, args, settings), tolerance=tolerance)

    def scratch(self, name: str, how: Any, *args: Any, **settings: Any) -> Value:
        """Numbers that a student writes down on the way, and is never asked for."""
        return self._write(name, _apply(how, args, settings), askable=False)

    def exact(self, name: str, how: Any, *args: Any, **settings: Any) -> Value:
        """Numbers that must be exactly right, such as counts."""
        return self._write(name, _apply(how, args, settings), kind="exact")

    def choice(
        self, name: str, options: Sequence[str], how: Any, *args: Any, **settings: Any
    ) -> Value:
        """One of `options` in each cell. The function gives its position."""
        value = _apply(how, args, settings)
        if not np.isin(value.array, range(len(options))).all():
            raise AuthorError(
                f"The choice {name!r} is not a position in its options.",
                f"Give a whole number from 0 to {len(options) - 1}.",
            )
        return self._write(name, value, kind="choice", options=tuple(options))

    def open_answer(
        self, name: str, example: Any, accepts: Callable[..., bool], *args: Any
    ) -> Value:
        """Any numbers for which `accepts(answer, margin, *args)` holds, such as `example`."""
        arguments = record(Operation(lambda *_: 0), args, {}).source
        assert isinstance(arguments, Call)
        test = Call(Operation(accepts), arguments.args, {}, ())
        return self._write(name, _apply(example, (), {}), kind="open", accepts=test)

    def mistake(self, mistake: str, step: Value, how: Any, *args: Any, **settings: Any) -> None:
        """A mistake in the wiring: `step` as a student who makes it would work it out."""
        wrong = _apply(how, args, settings)
        if not isinstance(step, Value) or not isinstance(step.source, Read):
            raise AuthorError(
                f"The mistake {mistake!r} does not replace a step.",
                "Pass the value that `sheet.step` returned.",
            )
        name = step.source.step
        if wrong.shape != step.shape:
            raise AuthorError(
                f"The mistake {mistake!r} has shape {list(wrong.shape)}.",
                f"Give it the shape of the step {name!r}, {list(step.shape)}.",
            )
        not_yet_known = list(self._steps.values())[list(self._steps).index(name) :]
        call = _call_of(wrong).inlining({later.name: later.call for later in not_yet_known})
        self._mistakes.append(Twin(mistake, name, call))

    def avoid(self, reason: str, poor: Value | bool | np.bool_) -> None:
        """Have a generated variant drawn again if `poor` holds in any cell."""
        if np.any(poor.array if isinstance(poor, Value) else poor):
            self._pitfalls.append(reason)

    def plot(self, x: Iterable[float], *steps: str) -> None:
        """Offer these steps to be drawn as lines over `x`."""
        self._plots.append(Plot(tuple(map(float, x)), tuple(self._prefix + name for name in steps)))

    def within(self, part: str) -> "Sheet":
        """The same sheet, on which each name begins with `part` and a dot."""
        inner = copy.copy(self)
        inner._prefix = f"{self._prefix}{part}."
        return inner

    def __getitem__(self, name: str) -> Value:
        step = self._steps[self._prefix + name]
        return Value(Read(step.name), step.key)

    def _work(self) -> Work:
        steps = tuple(self._steps.values())
        if not any(step.askable for step in steps):
            raise AuthorError("The solver wrote no step.", "Call `sheet.step` at least once.")
        return Work(steps, tuple(self._mistakes), tuple(self._plots), tuple(self._pitfalls))

    def _write(self, name: str, value: Value, **details: Any) -> Value:
        name = self._prefix + name
        if name in self._steps:
            raise AuthorError(f"The step {name!r} is written twice.", "Give each its own name.")
        if not _STEP_NAME.fullmatch(name) or name == "all":
            raise AuthorError(
                f"{name!r} cannot name a step.", "Use letters, digits, `_` and `.`, and not `all`."
            )
        key = _key_of(name, value)
        self._steps[name] = Step(name, _call_of(value), key, **details)
        return Value(Read(name), key)


def _apply(how: Any, args: Sequence[Any], settings: dict[str, Any]) -> Value:
    if callable(how):
        return record(how if isinstance(how, Operation) else Operation(how), args, settings)
    if args or settings:
        raise AuthorError(
            "A step was given arguments but no function.",
            "Write `sheet.step(name, function, *arguments)`.",
        )
    return how if isinstance(how, Value) else record(identity, [how], {})


def _call_of(value: Value) -> Call:
    source = value.source
    return source if isinstance(source, Call) else Call(identity, (source,), {}, value.shape)


def _key_of(name: str, value: Value) -> Array:
    if value.array.dtype.kind not in "biuf" or value.array.size == 0 or value.ndim > 2:
        raise AuthorError(
            f"The step {name!r} is a {value.array.dtype} array of shape {list(value.shape)}.",
            "Make it a number, a vector or a matrix of real numbers.",
        )
    key = value.array.astype(float)
    if not np.isfinite(key).all():
        cause = Message("With these numbers, {step} is too large or undefined.", step=name)
        raise InputError({"config": cause})
    key.flags.writeable = False
    return key
