"""Operations that only move cells: indexing, transposing, reshaping and joining.

Running such an operation on the cells' own positions tells where each came from. Its working,
its batches and its gradient all follow from that, so most need no rule of their own.
"""

import operator
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from grader.engine.graph import Call, shape_of
from grader.engine.notation import Form, Term, Text, joined, literal
from grader.engine.operation import Array, Operand, first_recorded, operation
from grader.engine.values import Value, stands_for

EVERY_ARGUMENT = sys.maxsize


def shape(x: Operand) -> tuple[int, ...]:
    return x.shape if isinstance(x, Value) else np.shape(x)


@dataclass(frozen=True)
class Computed:
    """A place in an index, which the argument with this number fills."""

    argument: int


def _filled(part: Any, computed: Sequence[Any]) -> Any:
    if isinstance(part, slice):
        return slice(*(_filled(each, computed) for each in (part.start, part.stop, part.step)))
    if not isinstance(part, Computed):
        return part
    position = np.asarray(computed[part.argument])
    return np.rint(position).astype(int) if position.dtype.kind == "f" else position


@operation("{x}[{at}]", moves=1)
def index(x: Array, *computed: Any, at: tuple[Any, ...]) -> Array:
    picked: Array = np.asarray(x)[tuple(_filled(part, computed) for part in at)]
    return picked


@stands_for(operator.getitem)
def pick(x: Operand, where: Any) -> Operand:
    computed: list[Operand] = []

    def place(part: Any) -> Any:
        if isinstance(part, slice):
            return slice(place(part.start), place(part.stop), place(part.step))
        if first_recorded([part]) is None:
            return part
        computed.append(part)
        return Computed(len(computed) - 1)

    at = tuple(map(place, where if isinstance(where, tuple) else (where,)))
    return index(x, *computed, at=at)


def _written_index(at: tuple[Any, ...], computed: Sequence[Term]) -> Term:
    """As it is typed in numpy, which counts from 0."""

    def written(part: Any) -> Term:
        if isinstance(part, slice):
            ends = (part.start, part.stop, part.step)[: 2 if part.step is None else 3]
            return joined(":", (Text("") if end is None else written(end) for end in ends))
        if isinstance(part, Computed):
            return computed[part.argument]
        return Text("…") if part is Ellipsis else literal(part)

    return joined(", ", map(written, at))


index.write_formula = lambda x, *computed, at: Form(
    "{x}[{at}]", {"x": x, "at": _written_index(at, computed)}
)


@operation("{x}ᵀ", moves=1)
def transposed(x: Array) -> Array:
    return np.transpose(x)


@operation("transpose({x}, {axes})", moves=1)
def _with_axes(x: Array, *, axes: tuple[int, ...]) -> Array:
    return np.transpose(x, axes)


@stands_for(np.transpose)
def transpose(x: Operand, axes: Sequence[int] | None = None) -> Operand:
    if axes is not None and tuple(axes) != (1, 0):
        return _with_axes(x, axes=tuple(axes))
    if isinstance(x, Value) and isinstance(x.node, Call) and x.node.operation is transposed:
        return Value(x.node.args[0])
    return transposed(x)


transposed.gradient_rules(lambda g, out, x: transpose(g))


@operation("reshape({x}, {shape})", moves=1)
def reshaped(x: Array, *, shape: tuple[int, ...]) -> Array:
    return np.reshape(x, shape)


@stands_for(np.reshape)
def reshape(x: Operand, to: int | Sequence[int]) -> Operand:
    wanted = tuple(np.ravel(to).tolist()) if np.size(to) else ()
    return x if shape(x) == wanted else reshaped(x, shape=wanted)


stands_for(np.ravel)(lambda x: reshape(x, -1))
reshaped.gradient_rules(lambda g, out, x, **_: reshape(g, shape(x)))


@operation("broadcast({x}, {shape})", moves=1)
def _broadcast(x: Array, *, shape: tuple[int, ...]) -> Array:
    return np.broadcast_to(x, shape)


def broadcast(x: Operand, to: tuple[int, ...]) -> Operand:
    return x if shape(x) == to else _broadcast(x, shape=to)


@operation("[{rows}]", moves=EVERY_ARGUMENT)
def stacked(*rows: Array) -> Array:
    return np.stack(rows)


stacked.gradient_rules(lambda g, out, *rows, place: g[place])


@stands_for(np.stack)
def stack(rows: Sequence[Operand], axis: int = 0) -> Operand:
    together = stacked(*rows)
    others = list(range(1, together.ndim))
    place = axis % together.ndim
    return transpose(together, [*others[:place], 0, *others[place:]]) if place else together


@operation("concatenate([{parts}], {axis})", moves=EVERY_ARGUMENT)
def _concatenated(*parts: Array, axis: int) -> Array:
    return np.concatenate(parts, axis)


def _part_of(g: Operand, out: Operand, *parts: Operand, axis: int, place: int) -> Operand:
    ends = np.cumsum([0, *(shape(part)[axis] for part in parts)]).tolist()
    return g[(*[slice(None)] * (axis % out.ndim), slice(ends[place], ends[place + 1]))]


_concatenated.gradient_rules(_part_of)


@stands_for(np.concatenate)
def concatenate(parts: Sequence[Operand], axis: int = 0) -> Operand:
    return _concatenated(*parts, axis=axis)


@stands_for(np.diag)
@operation("diag({x})", moves=1)
def diag(x: Array) -> Array:
    return np.diag(x)


@operation("eye({n})", whole=True)
def eye(n: float) -> Array:
    return np.eye(int(n))


@operation("")
def places(*controls: Any, move: Call) -> Any:
    """Where each cell of a move came from. `controls` are its arguments that are not moved."""
    return move.sources([None, *controls])


def _write_places(*controls: Term, move: Call) -> Term:
    if move.operation is index:
        return _written_index(move.settings["at"], controls)
    return Text(move.operation.name.strip("_"))


places.write_formula = _write_places


@operation("put_back({g}, {sources})")
def put_back(g: Array, sources: Any, *, shape: tuple[int, ...]) -> Array:
    """The gradient of a move: each cell of `g` is added to the place that it came from."""
    cells = np.broadcast_to(g, np.shape(sources)).ravel()
    sums = np.bincount(np.ravel(sources).astype(int), cells, minlength=1 + prod(shape))
    return sums[1:].reshape(shape).astype(float)


def _put_rows_back(call: Call, g: Array, sources: Any) -> Array:
    g, sources = np.atleast_1d(g), np.atleast_1d(sources)
    count, size = max(len(g), len(sources)), 1 + prod(call.shape)
    cells = (count, np.size(sources[0]))
    in_own_row = np.reshape(sources, (len(sources), -1)) + size * np.arange(count)[:, None]
    weights = np.broadcast_to(np.reshape(g, (len(g), -1)), cells).ravel()
    sums = np.bincount(in_own_row.ravel().astype(int), weights, minlength=count * size)
    return sums.reshape(count, size)[:, 1:].astype(float)


@operation("take({x}, {sources})", moves=1)
def _taken(x: Array, sources: Any) -> Array:
    taken: Array = np.append(0, x)[np.asarray(sources).astype(int)]
    return taken


put_back.run_batch = _put_rows_back
put_back.gradient_rules(lambda g, out, cells, sources, **_: _taken(g, sources), None)


@operation("one_hot({sources})")
def one_hot(sources: Any, *, shape: tuple[int, ...]) -> Array:
    return np.asarray(put_back(np.ones(np.shape(sources)), sources, shape=shape))


def moved_back(g: Operand, move: Call, sources: Operand) -> Operand:
    """The gradient of the first argument of any move."""
    own = shape_of(move.args[0])
    if isinstance(g, float) and abs(g) == 1:
        return one_hot(sources, shape=own) if g > 0 else -one_hot(sources, shape=own)
    return put_back(broadcast(g, move.shape), sources, shape=own)
