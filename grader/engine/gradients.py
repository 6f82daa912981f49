"""The backward pass of any recorded network, as the steps that a student writes.

For `z = W @ x + b`, `h = relu(z)` and a loss `L`, the gradient by `W` is asked for. It needs the
gradient by `z`, which needs that by `h`, so three steps are written, last needed first:

    ∂L/∂h = ...
    ∂L/∂z = ∂L/∂h × [z > 0]
    ∂L/∂W = outer(∂L/∂z, x)

Each reads the steps before it, forward and backward, so it is replayed like any other step.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from grader.engine.activations import NONLINEAR
from grader.engine.arithmetic import as_call, constant, minus, negative, sum_of_paths
from grader.engine.graph import Call, Given, Node, Read, shape_of, value_of
from grader.engine.idioms import meaning, skipped_steps
from grader.engine.operation import Array, Operand, Operation
from grader.engine.reductions import sum_of
from grader.engine.shapes import (
    EVERY_ARGUMENT,
    broadcast,
    moved_back,
    places,
    reshape,
    shape,
    transpose,
    transposed,
)
from grader.engine.values import UNTRACED, Value, node_of, operand, record
from grader.errors import AuthorError

# Writes the gradient by a node as a step, under a name, and gives the value to go on with.
WriteStep = Callable[[Node, str, Value], Value]


class BackwardPass:
    """The gradients of one number. Each is worked out when it is first needed, and only once."""

    def __init__(self, loss: Read, write: WriteStep) -> None:
        self._loss = loss
        self._write = write
        self._kept: set[Node] = set()  # steps that would be skipped, but whose gradient is wanted
        self._sums: dict[Node, Operand] = {}
        self._written: dict[Node, Value] = {}
        self._named: set[Node] = set()
        self._trace()

    def gradient(self, by: Node) -> Value:
        """The gradient by `by`, as a step. It is an error if the loss does not depend on it."""
        if by in self._skipped:
            self._kept.add(by)
            self._trace()
        if by not in self._order:
            raise AuthorError(
                "The loss does not depend on the value whose gradient is asked for.",
                "Ask for the gradient by a given, or by a step that the loss is worked out from.",
            )
        needed = {by}
        for node in reversed(self._order):
            if node in needed:
                needed.update(self._result_of(call) for call, _ in self._uses[node])
        for node in self._order:
            if node in needed and node not in self._sums:
                self._sums[node] = self._sum_over_uses(node)
        return self._as_step(by)

    def notice(self, step: Read) -> None:
        """The author has written a step. If it holds a gradient, later ones go on from it."""
        inner = step.call.args[0] if step.call.operation in (negative, transposed) else None
        for node, written in self._written.items():
            if written.node is step:
                self._named.add(node)
            elif written.node is inner and node not in self._named:
                undo = minus if step.call.operation is negative else transpose
                self._written[node] = undo(Value(step))
                self._named.add(node)

    def _trace(self) -> None:
        """Find the nodes that the loss rests on. Operations with no rule are opened up."""
        self._uses: dict[Node, list[tuple[Call, int]]] = defaultdict(list)
        self._step_of: dict[Call, Read] = {}  # for the outermost call of each step
        self._inside: dict[Call, Read] = {}
        # From `p = e / sum(e)` the pass goes straight to the scores, as it does from a softmax.
        self._skipped: set[Node] = set()
        self._sums = {node: self._sums[node] for node in self._written}
        finished: list[Node] = []
        seen: set[Node] = {self._loss}
        path: list[tuple[Node, Iterator[Node]]] = [(self._loss, self._sources(self._loss))]
        while path:
            for source in path[-1][1]:
                if source not in seen:
                    seen.add(source)
                    path.append((source, self._sources(source)))
                    break
            else:
                finished.append(path.pop()[0])
        self._order: list[Node] = finished[::-1]  # each node before those that it uses

    def _sources(self, node: Node) -> Iterator[Node]:
        if isinstance(node, Given) or (isinstance(node, Read) and node.gradient):
            return  # an earlier gradient is a constant
        if isinstance(node, Read):
            meant = self._as_meant(node.call)
            root = as_call(meant.opened(lambda inner: not _has_rule(inner)))
            # A call of its own, since two steps may hold the very same one.
            call = Call(root.operation, root.args, root.settings, root.shape)
            self._step_of[call] = node
            self._inside |= dict.fromkeys(call.calls, node)
        else:
            call = node
        for place, arg in enumerate(call.args):
            if isinstance(arg, Node):
                self._uses[arg].append((call, place))
                yield arg

    def _as_meant(self, root: Call) -> Call:
        """The same call, with each spelt-out operation replaced by the operation itself."""
        swaps: dict[Node, Node] = {}
        for call in root.calls:
            spelt = call.over(swaps)
            meant = meaning(spelt)
            skipped = skipped_steps(spelt, meant)
            if self._kept.isdisjoint(skipped):
                self._skipped |= skipped
            swaps[call] = meant if self._kept.isdisjoint(skipped) else spelt
        return as_call(swaps[root])

    def _result_of(self, call: Call) -> Node:
        return self._step_of.get(call, call)

    def _sum_over_uses(self, node: Node) -> Operand:
        """None if only steps with no slope, such as comparisons, use it."""
        if node is self._loss:
            return 1.0
        by_step = defaultdict(list)
        for call, place in self._uses[node]:
            by_step[self._inside[call]].append(self._through(call, place))
        return _together([_together(paths) for paths in by_step.values()])

    def _through(self, call: Call, place: int) -> Operand:
        result = self._result_of(call)
        g = self._sums[result]
        if g is None or call.operation.whole:
            return None
        args = [operand(arg) for arg in call.args]
        if call.operation.simplified and result not in self._named:
            short = call.operation.simplified(g, Value(result), *args, **call.settings)
            if short is not None:
                return short
        if result in self._written or (isinstance(g, Value) and self._is_written_down(result)):
            g = self._as_step(result)
        return _by_rule(call, place, g, Value(result), args)

    def _is_written_down(self, node: Node) -> bool:
        """Whether this node's gradient gets a step of its own.

        A step's gradient does, and so does that of the sum inside `tanh(W @ x + b)`.
        """
        return isinstance(node, Read) or any(
            call.operation in NONLINEAR and call in self._step_of and len(self._uses[node]) == 1
            for call, _ in self._uses[node]
        )

    def _as_step(self, node: Node) -> Value:
        if node not in self._written:
            g = 0.0 if self._sums[node] is None else self._sums[node]
            whole = broadcast(g if isinstance(g, Value) else constant(g), node.shape)
            self._written[node] = self._write(node, self._name_for(node), whole)
        return self._written[node]

    def _name_for(self, node: Node) -> str:
        if isinstance(node, Call):
            return f"δ({self._inside[node].name})"
        return f"∂{self._loss.name.lstrip('_')}/∂{node.name.lstrip('_')}"


def _together(found: list[Operand]) -> Operand:
    paths = [path for path in found if path is not None]
    if len(paths) < 2:
        return next(iter(paths), None)
    # Recorded even if all are plain numbers, since forgetting one is a known mistake.
    return record(sum_of_paths, paths, {})


def _has_rule(call: Call) -> bool:
    operation = call.operation
    if operation.rules_fit:
        return operation.rules_fit(*map(shape_of, call.args), **call.settings)
    return bool(operation.rules or operation.all_gradients or operation.is_primitive)


def _by_rule(call: Call, place: int, g: Operand, out: Value, args: list[Operand]) -> Operand:
    """The part of an argument's gradient that comes through this call.

    To keep formulas short, a gradient may be smaller than its value, as long as it broadcasts.
    """
    operation, own = call.operation, shape_of(call.args[place])
    if operation.all_gradients:
        return _by_authors_rule(call, place, broadcast(g, call.shape), args)
    if operation.moves and not operation.rules:
        sources = record(places, args[1:], {"move": call})
        return moved_back(g, call, sources) if place == 0 else None
    if not operation.rules:
        raise _no_rule(call)
    if not (operation.elementwise or operation.along_axis):
        g = broadcast(g, call.shape)
    if operation.moves == EVERY_ARGUMENT:
        rule = operation.rules[0]
        return rule and rule(g, out, *args, **call.settings, place=place)
    rule = operation.rules[place] if place < len(operation.rules) else None
    found = rule and rule(g, out, *args, **call.settings)
    if found is None:
        return None
    return _summed_to(found, call.shape if operation.elementwise else shape(found), own)


def _summed_to(g: Operand, full: tuple[int, ...], own: tuple[int, ...]) -> Operand:
    """A value that was broadcast gets the sum of the gradients of its copies."""
    extra = len(full) - len(own)
    stretched = [axis for axis in range(max(extra, 0), len(full)) if own[axis - extra] < full[axis]]
    if extra <= 0 and not stretched:
        return g
    g = broadcast(g, full)
    if extra <= 0:
        return sum_of(g, stretched, keepdims=True)
    return reshape(sum_of(g, [*range(extra), *stretched]), own)


def _by_authors_rule(call: Call, place: int, g: Operand, args: list[Operand]) -> Operand:
    """`@f.backward` gives a gradient for each argument that is an array."""
    arrays = [at for at, arg in enumerate(call.args) if not _is_setting(arg)]
    rule = call.operation.all_gradients
    assert rule is not None

    def gradient(grad: Array, *arguments: Any) -> Array:
        every = rule(np.asarray(grad), *arguments, **call.settings)
        position = place if len(every) > len(arrays) or place not in arrays else arrays.index(place)
        if position >= len(every):
            raise _no_rule(call)
        return every[position]

    formula = f"backward_{call.operation.name}({{grad}}, {{arguments}})"
    found = record(Operation(gradient, formula), [g, *args], {})
    return _summed_to(found, found.shape, shape_of(call.args[place]))


def _is_setting(arg: Any) -> bool:
    return not isinstance(value_of(arg), np.ndarray | np.generic)


def _no_rule(call: Call) -> AuthorError:
    if call.operation is UNTRACED:
        return AuthorError(
            "A gradient would pass through code that was not recorded.",
            "Work on the givens with operators and the engine's operations alone.",
        )
    return AuthorError(
        f"A gradient would pass through `{call.operation.name}`, which has no rule for it.",
        "Write it with operators and the engine's operations, or give it a `@f.backward`.",
    )


def argument_gradients(
    operation: Operation, grad: Array, args: Sequence[Any], settings: Mapping[str, Any]
) -> tuple[Array, ...]:
    """The gradient of each array argument of one operation, as plain arrays."""
    nodes = [Given("", arg) if isinstance(arg, np.ndarray) else arg for arg in args]
    result = record(operation, [operand(node) for node in nodes], settings)
    loss = sum_of(result * np.asarray(grad))
    backward = BackwardPass(Read("", node_of(loss), loss.array), lambda node, name, value: value)
    return tuple(backward.gradient(node).array for node in nodes if isinstance(node, Given))
