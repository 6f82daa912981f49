"""The sheet on which a solver writes its steps."""

import copy
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from grader.engine import Operation, identity
from grader.engine.arithmetic import as_call
from grader.engine.gradients import BackwardPass
from grader.engine.graph import Call, Given, Node, Read, value_of
from grader.engine.values import Value, node_of, record
from grader.errors import AuthorError, InputError, Message
from grader.sdk.steps import Headings, Plot, Step, Tolerance, Twin, Work

YES_NO = ("no", "yes")  # in this order, so that a truth value is a position


class NotFinite(InputError):
    def __init__(self, step: str) -> None:
        cause = Message("With these numbers, {step} is too large or undefined.", step=step)
        super().__init__({"config": cause})


class Sheet:
    """Each method that takes `how, *args` applies a function or operation to the arguments.

    `how` may also be a finished value, such as `W @ x + b`, with no arguments.
    """

    def __init__(self) -> None:
        self._prefix = ""
        self._steps: dict[Read, dict[str, Any]] = {}  # in order, each with its fields of `Step`
        self._by_name: dict[str, Read] = {}
        self._backward: dict[Node, BackwardPass] = {}
        self._unnamed: set[Read] = set()  # gradients that the author has not written as steps
        self._mistakes: list[tuple[str, Read, Call]] = []
        self._plots: list[Plot] = []
        self._pitfalls: list[str] = []
        self._headings: dict[Given | Read, Headings] = {}

    def step(
        self, name: str, how: Any, *args: Any, tolerance: Tolerance | None = None, **settings: Any
    ) -> Value:
        """Numbers that a student may round."""
        return self._write(name, how, args, settings, tolerance=tolerance)

    def scratch(self, name: str, how: Any, *args: Any, **settings: Any) -> Value:
        """Numbers that a student writes down on the way, and is never asked for."""
        return self._write(name, how, args, settings, askable=False)

    def exact(self, name: str, how: Any, *args: Any, **settings: Any) -> Value:
        """Numbers that must be exactly right, such as counts."""
        return self._write(name, how, args, settings, kind="exact")

    def _exact_scratch(self, name: str, value: Any) -> Value:
        """Numbers that are never asked for, and that nobody would round."""
        return self._write(name, value, (), {}, kind="exact", askable=False)

    def choice(
        self, name: str, options: Sequence[str], how: Any, *args: Any, **settings: Any
    ) -> Value:
        """One of `options` in each cell. The function gives its position."""
        value = self._write(name, how, args, settings, kind="choice", options=tuple(options))
        if not np.isin(value.array, range(len(options))).all():
            raise AuthorError(
                f"The choice {name!r} is not a position in its options.",
                f"Give a whole number from 0 to {len(options) - 1}.",
            )
        return value

    def open_answer(
        self, name: str, example: Any, accepts: Callable[..., bool], *args: Any
    ) -> Value:
        """Any numbers for which `accepts(answer, margin, *args)` holds, such as `example`."""
        test = Call(Operation(accepts), tuple(map(node_of, args)), {}, ())
        return self._write(name, example, (), {}, kind="open", accepts=test)

    def grad(self, loss: Value, by: Any) -> Value:
        """The gradient of the one-number step `loss` by a given or a step.

        The steps of the backward pass that lead to it are written as scratch. Pass the result to
        `step` to ask for it.
        """
        of, wanted = node_of(loss), node_of(by)
        if not isinstance(of, Read) or of.value.size != 1 or not isinstance(wanted, Given | Read):
            raise AuthorError(
                "`grad` takes a step that is one number, and then a given or a step.",
                "Write the loss as a step, and pass the value that `sheet.step` returned.",
            )

        def write(node: Node, name: str, value: Value) -> Value:
            while name in self._by_name:
                name += "′"
            read = self._add(name, value, {"askable": False})
            read.gradient = (of, node)
            self._unnamed.add(read)
            return Value(read)

        if of not in self._backward:
            self._backward[of] = BackwardPass(of, write)
        return self._backward[of].gradient(wanted)

    def mistake(self, mistake: str, step: Value, how: Any, *args: Any, **settings: Any) -> None:
        """A mistake in the wiring: `step` as a student who makes it would work it out."""
        wrong = _apply(how, args, settings)
        if not isinstance(step, Value) or not isinstance(step.node, Read):
            raise AuthorError(
                f"The mistake {mistake!r} does not replace a step.",
                "Pass the value that `sheet.step` returned.",
            )
        if wrong.shape != step.shape:
            raise AuthorError(
                f"The mistake {mistake!r} has shape {list(wrong.shape)}.",
                f"Give it the shape of the step {step.node.name!r}, {list(step.shape)}.",
            )
        # The student has not written this step or the later ones yet, so they are worked out here.
        call = as_call(wrong.node)
        for later in reversed(self._steps):
            if later in call.leaves:
                call = as_call(call.replacing({later: later.call}))
            if later is step.node:
                break
        self._mistakes.append((mistake, step.node, call))

    def avoid(self, reason: str, poor: Value | bool | np.bool_) -> None:
        """Have a generated variant drawn again if `poor` holds in any cell."""
        if np.any(value_of(node_of(poor))):
            self._pitfalls.append(reason)

    def plot(self, x: Iterable[float], *steps: str) -> None:
        """Offer these steps to be drawn as lines over `x`."""
        self._plots.append(Plot(tuple(map(float, x)), tuple(self._prefix + name for name in steps)))

    def names(self, value: Any, rows: Sequence[str] = (), columns: Sequence[str] = ()) -> None:
        """Headings for the rows and columns of a given or a step. A vector takes either."""
        node = node_of(value)
        if isinstance(node, Given | Read) and len(node.shape) == 1 and not (rows and columns):
            rows, columns = (), rows or columns
        lengths = (0, 0, *node.shape)[-2:] if isinstance(node, Given | Read) else (0, 0)
        if any(
            words and len(words) != n for words, n in zip((rows, columns), lengths, strict=True)
        ):
            raise AuthorError(
                "The headings do not fit a given or a step.",
                "Give one heading for each of its rows or columns.",
            )
        earlier = self._headings.get(node, Headings())
        self._headings[node] = Headings(
            tuple(rows) or earlier.rows, tuple(columns) or earlier.columns
        )

    def within(self, part: str) -> "Sheet":
        """The same sheet, on which each name begins with `part` and a dot."""
        inner = copy.copy(self)
        inner._prefix = f"{self._prefix}{part}."
        return inner

    def __getitem__(self, name: str) -> Value:
        return Value(self._by_name[self._prefix + name])

    def _written(self) -> list[Read]:
        """The steps so far, in order."""
        return list(self._steps)

    def _work(self) -> Work:
        steps = tuple(
            Step(read.name, read.call, read.value, read, **details)
            for read, details in self._steps.items()
        )
        if not any(step.askable for step in steps):
            raise AuthorError("The solver wrote no step.", "Call `sheet.step` at least once.")
        return Work(
            steps,
            tuple(Twin(mistake, step.name, call) for mistake, step, call in self._mistakes),
            tuple(self._plots),
            tuple(self._pitfalls),
            {node.name: headings for node, headings in self._headings.items()},
        )

    def _write(
        self, name: str, how: Any, args: Sequence[Any], settings: dict[str, Any], **details: Any
    ) -> Value:
        value, name = _apply(how, args, settings), self._prefix + name
        if name in self._by_name:
            raise AuthorError(f"The step {name!r} is written twice.", "Give each its own name.")
        first, *others = name.split(".")
        if name == "all" or not all(map(str.isidentifier, (first, *(f"_{p}" for p in others)))):
            raise AuthorError(
                f"{name!r} cannot name a step.", "Use letters, digits, `_` and `.`, and not `all`."
            )
        if value.ndim > 2 and details.get("askable", True):
            raise _unfit(name, value)
        details["is_declared"] = isinstance(how, Operation)
        if isinstance(read := value.node, Read) and read in self._unnamed:
            # The gradient keeps its place, since those that rest on it may be written already.
            self._unnamed.remove(read)
            del self._by_name[read.name]
            read.name = name
            self._steps[read], self._by_name[name] = details, read
        else:
            read = self._add(name, value, details)
        for backward in self._backward.values():
            backward.notice(read)
        return Value(read)

    def _add(self, name: str, value: Value, details: dict[str, Any]) -> Read:
        if value.array.dtype.kind not in "biuf" or value.array.size == 0:
            raise _unfit(name, value)
        call, key = as_call(value.node), value.array.astype(float)
        if not np.isfinite(key).all():
            is_mask = call.holds_infinity and not details.get("askable", True)
            if np.isnan(key).any() or not is_mask:
                raise NotFinite(name)
        key.flags.writeable = False
        read = self._by_name[name] = Read(name, call, key)
        self._steps[read] = details
        return read


def _apply(how: Any, args: Sequence[Any], settings: dict[str, Any]) -> Value:
    if callable(how):
        return record(how if isinstance(how, Operation) else Operation(how), args, settings)
    if args or settings:
        raise AuthorError(
            "A step was given arguments but no function.",
            "Write `sheet.step(name, function, *arguments)`.",
        )
    node = node_of(how)
    return Value(node) if isinstance(node, Node) else record(identity, [node], {})


def _unfit(name: str, value: Value) -> AuthorError:
    return AuthorError(
        f"The step {name!r} is a {value.array.dtype} array of shape {list(value.shape)}.",
        "Make it a number, a vector or a matrix of real numbers.",
    )
