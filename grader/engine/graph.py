"""The record of a solver's run: a graph that can run again on a student's values.

Its leaves are the givens and the earlier steps, each with a name. Every other node is a `Call`
of an operation. For `z = W @ x + b` and then `h = relu(z)`, the two steps hold

    Call(add, Call(matmul, Given("W"), Given("x")), Given("b"))
    Call(relu, Read("z"))

Each node keeps the value that it has in the key. A run works out only the nodes that rest on an
earlier step, and each of those once, however often it is used.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from grader.engine.operation import Array, Operation


@dataclass(eq=False)
class Given:
    """One of the problem's own numbers, by its name in the configuration."""

    name: str
    value: Any

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(np.shape(self.value))


@dataclass(eq=False)
class Read:
    """An earlier step's value. There is one for each step, and `call` is how it was found."""

    name: str
    call: "Call"
    value: Array
    gradient: tuple["Node", "Node"] | None = None  # of what, and by what

    @property
    def shape(self) -> tuple[int, ...]:
        return self.value.shape


@dataclass(eq=False)
class Call:
    """Each argument is a node or a constant."""

    operation: Operation
    args: tuple[Any, ...]
    settings: Mapping[str, Any]
    shape: tuple[int, ...]

    def __post_init__(self) -> None:
        self.is_fixed = all(map(is_fixed, self.args))

    @cached_property
    def value(self) -> Any:
        return self.apply([value_of(arg) for arg in self.args])

    @cached_property
    def calls(self) -> list["Call"]:
        """Every call in this one, each after its arguments. This one comes last."""
        order: list[Call] = []
        seen, path = {self}, [(self, iter(self.args))]
        while path:
            for arg in path[-1][1]:
                if isinstance(arg, Call) and arg not in seen:
                    seen.add(arg)
                    path.append((arg, iter(arg.args)))
                    break
            else:
                order.append(path.pop()[0])
        return order

    @cached_property
    def leaves(self) -> list[Given | Read]:
        args = (arg for call in self.calls for arg in call.args)
        return list(dict.fromkeys(arg for arg in args if isinstance(arg, Given | Read)))

    @cached_property
    def reads(self) -> frozenset[str]:
        """The steps that it uses. A gradient can be renamed, so ask only after the solver ends."""
        return frozenset(leaf.name for leaf in self.leaves if isinstance(leaf, Read))

    @cached_property
    def holds_infinity(self) -> bool:
        """Whether ∞ is among its inputs, as in a mask. Then ∞ in its result is no overflow."""
        args = (arg for call in self.calls for arg in call.args if not isinstance(arg, Call))
        inputs = (value_of(arg) for arg in args)
        return any(np.isinf(x).any() for x in inputs if isinstance(x, float | np.ndarray))

    @cached_property
    def expansion(self) -> "Node | None":
        """The same in simpler operations; None for a primitive, or a function that hides them."""
        from grader.engine.values import expand  # that module builds on this one

        return None if self.operation.is_primitive else expand(self)

    @cached_property
    def written_out(self) -> "Node":
        """The same in primitives alone, as far as that goes: every line that a person writes."""
        return self.opened(lambda call: True)

    def opened(self, chosen: Callable[["Call"], bool]) -> "Node":
        """The same, with the chosen calls replaced by their expansions."""
        swaps: dict[Node, Node] = {}

        def open_up(root: Call) -> None:
            for call in (call for call in root.calls if call not in swaps):
                inner = call.expansion if chosen(call) else None
                if isinstance(inner, Call):
                    open_up(inner)
                swaps[call] = call.over(swaps) if inner is None else swaps.get(inner, inner)

        open_up(self)
        return swaps[self]

    def over(self, swaps: Mapping["Node", "Node"]) -> "Call":
        """This call alone, with some of its arguments replaced."""
        args = tuple(swaps.get(arg, arg) if isinstance(arg, Node) else arg for arg in self.args)
        if all(new is old for new, old in zip(args, self.args, strict=True)):
            return self
        return Call(self.operation, args, self.settings, self.shape)

    def replacing(self, swaps: Mapping["Node", "Node"]) -> "Node":
        """The same, with some nodes replaced at any depth."""
        new = dict(swaps)
        for call in self.calls:
            new.setdefault(call, call.over(new))
        return new[self]

    def apply(self, args: Sequence[Any]) -> Any:
        return self.operation.function(*args, **self.settings)

    def run(self, values: Mapping[str, Array]) -> Any:
        """`values` has a value for each step that it reads."""
        return self.run_all(values)[self]

    def run_all(self, values: Mapping[str, Array]) -> dict["Node", Any]:
        """The values of this call, and of those in it that rest on a step."""
        found: dict[Node, Any] = {}
        for call in self._to_run:
            found[call] = call.apply([value_in(arg, values, found) for arg in call.args])
        return found

    def run_batch(self, values: Mapping[str, Array], batches: Mapping[str, Array]) -> Array:
        """Run once for each row of `batches`, which stand in for the values of the same name."""
        found: dict[Node, Any] = {}
        rows: dict[Node, Array] = {
            leaf: batches[leaf.name]
            for leaf in self.leaves
            if isinstance(leaf, Read) and leaf.name in batches
        }
        for call in self._to_run:
            has_rows = [isinstance(arg, Node) and arg in rows for arg in call.args]
            args = [
                rows[arg] if batch else value_in(arg, values, found)
                for arg, batch in zip(call.args, has_rows, strict=True)
            ]
            if any(has_rows):
                rows[call] = call.apply_to_rows(args, has_rows)
            else:
                found[call] = call.apply(args)
        return rows[self] if self in rows else np.asarray(found[self])[None]

    @cached_property
    def _to_run(self) -> list["Call"]:
        return [call for call in self.calls if call is self or not call.is_fixed]

    def apply_to_rows(self, args: Sequence[Any], has_rows: Sequence[bool]) -> Array:
        """Each argument that `has_rows` has one more axis in front, with a case in each row."""
        operation = self.operation
        if operation.run_batch:
            result = operation.run_batch(self, *_all_with_rows(args, has_rows))
        elif operation.along_axis and not any(has_rows[1:]):
            axes = self.settings.get("axis", -1)
            later = np.add(axes, 1).tolist() if np.min(axes, initial=0) >= 0 else axes
            axis = tuple(later) if isinstance(later, list) else later
            result = operation.function(*args, **{**self.settings, "axis": axis})
        elif operation.batched:
            result = self.apply(_of_equal_rank(_all_with_rows(args, has_rows)))
        elif operation.moves and not any(has_rows[operation.moves :]):
            result = self._move_rows(args, has_rows)
        elif operation.composite and isinstance(self.expansion, Call):
            result = self._rows_by_expansion(self.expansion, args, has_rows)
        else:
            result = [self.apply(row) for row in _each_row(args, has_rows)]
        return np.asarray(result).reshape(-1, *self.shape)

    def sources(self, args: Sequence[Any]) -> Any:
        """For an operation that moves cells: where each comes from.

        Places run through the moved arguments, one after another, from 1. A cell that comes from
        nowhere, such as padding, has 0.
        """
        places, start = list(args), 1
        for index, arg in enumerate(self.args[: self.operation.moves]):
            shape = shape_of(arg)
            places[index] = np.arange(start, start + np.prod(shape, dtype=int)).reshape(shape)
            start += places[index].size
        return np.asarray(self.apply(places)).astype(int)

    def _move_rows(self, args: Sequence[Any], has_rows: Sequence[bool]) -> Array:
        count = max(len(arg) for arg, batch in zip(args, has_rows, strict=True) if batch)
        moved = [
            np.reshape(arg, (len(arg) if batch else 1, -1))
            for arg, batch in zip(args[: self.operation.moves], has_rows, strict=False)
        ]
        flat = [np.broadcast_to(each, (count, each.shape[1])) for each in moved]
        cells: Array = np.concatenate([np.zeros((count, 1)), *flat], axis=1)[:, self.sources(args)]
        return cells

    def _rows_by_expansion(
        self, expansion: "Call", args: Sequence[Any], has_rows: Sequence[bool]
    ) -> Array:
        values: dict[str, Array] = {}
        batches: dict[str, Array] = {}
        leaves: dict[Node, Node] = {}
        for place, (node, arg, batch) in enumerate(zip(self.args, args, has_rows, strict=True)):
            if isinstance(node, Node):
                leaves[node] = Read(str(place), self, np.asarray(node.value))
                (batches if batch else values)[str(place)] = arg
        over_leaves = expansion.replacing(leaves)
        if isinstance(over_leaves, Call):
            return over_leaves.run_batch(values, batches)
        return np.asarray(batches.get(over_leaves.name, over_leaves.value))


Node = Given | Read | Call


def is_fixed(arg: object) -> bool:
    """Whether it rests on no step, so that no student's value can change it."""
    return not isinstance(arg, Read) and (not isinstance(arg, Call) or arg.is_fixed)


def value_of(arg: Any) -> Any:
    """An argument's exact value, as in the answer key."""
    return arg.value if isinstance(arg, Node) else arg


def shape_of(arg: Any) -> tuple[int, ...]:
    return arg.shape if isinstance(arg, Node) else np.shape(arg)


def value_in(arg: Any, values: Mapping[str, Array], found: Mapping[Node, Any]) -> Any:
    """An argument's value in a replay, given the steps and calls that have been worked out."""
    if isinstance(arg, Call):
        return arg.value if arg.is_fixed else found[arg]
    if isinstance(arg, Read):
        return values[arg.name]
    return arg.value if isinstance(arg, Given) else arg


def _all_with_rows(args: Sequence[Any], has_rows: Sequence[bool]) -> list[Any]:
    return [
        arg[None] if isinstance(arg, np.ndarray) and not batch else arg
        for arg, batch in zip(args, has_rows, strict=True)
    ]


def _of_equal_rank(args: list[Any]) -> list[Any]:
    """With equal ranks, a batch of vectors cannot be mistaken for one matrix."""
    rank = max(arg.ndim for arg in args if isinstance(arg, np.ndarray))
    return [
        arg.reshape(len(arg), *[1] * (rank - arg.ndim), *arg.shape[1:])
        if isinstance(arg, np.ndarray) and arg.ndim < rank
        else arg
        for arg in args
    ]


def _each_row(args: Sequence[Any], has_rows: Sequence[bool]) -> Iterable[list[Any]]:
    pairs = list(zip(args, has_rows, strict=True))
    for row in range(max(len(arg) for arg, batch in pairs if batch)):
        yield [arg[row % len(arg), ...] if batch else arg for arg, batch in pairs]
