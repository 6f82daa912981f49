"""Operations that an author has spelt out, such as `1 / (1 + exp(-z))` for the sigmoid.

The record keeps the author's spelling, which is what the pages show. Known mistakes and the
backward pass go by what it means, since a student uses s(1 − s) however the sigmoid was written.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.engine.activations import relu, sigmoid
from grader.engine.arithmetic import (
    add,
    divide,
    exp,
    greater,
    identity,
    indicator,
    is_number,
    minus,
    multiply,
    power,
    sqrt,
    subtract,
    where,
)
from grader.engine.graph import Call, Node, Read, shape_of
from grader.engine.operation import Operation
from grader.engine.reductions import largest, summed
from grader.engine.softmax import softmax
from grader.engine.values import node_of, operand


def meaning(call: Call) -> Call:
    """The call of the operation that this one spells out; else the call itself."""
    recognise = _IDIOMS.get(call.operation)
    found = recognise(call, *call.args) if recognise else None
    return found if found and found.shape == call.shape else call


def skipped_steps(spelt: Call, meant: Call) -> set[Node]:
    """The steps that only the spelt-out form uses, such as `e` in `e / sum(e)`."""
    skipped: set[Node] = set()
    waiting = [spelt] if meant is not spelt else []
    for call in waiting:
        new = {leaf for leaf in call.leaves if isinstance(leaf, Read)} - {*meant.leaves} - skipped
        skipped |= new
        waiting += [step.call for step in new]
    return skipped


def is_call(arg: Any, *operations: Operation) -> bool:
    return isinstance(arg, Call) and arg.operation in operations


def behind_name(arg: Any) -> Any:
    """The call that gives a value, even if it is a named step. A gradient counts as a constant."""
    while (isinstance(arg, Read) and not arg.gradient) or is_call(arg, identity):
        arg = arg.call if isinstance(arg, Read) else arg.args[0]
    return arg


def is_alike(one: Any, other: Any) -> bool:
    """Whether they are the same formula, though it may have been typed twice."""
    if one is other:
        return True
    if not (isinstance(one, Call) and isinstance(other, Call)):
        are_numbers = not isinstance(one, Node) and not isinstance(other, Node)
        return are_numbers and np.array_equal(one, other)
    return (
        one.operation is other.operation
        and len(one.args) == len(other.args)
        and repr(one.settings) == repr(other.settings)
        and all(map(is_alike, one.args, other.args))
    )


def _sigmoid(call: Call, above: Any, below: Any) -> Call | None:
    if is_number(above, 1) and is_call(below, add):
        for one, other in (below.args, below.args[::-1]):
            if is_number(one, 1) and is_call(other, exp) and isinstance(other.args[0], Node):
                return Call(sigmoid, (node_of(minus(operand(other.args[0]))),), {}, other.shape)
    return None


def _softmax(call: Call, above: Any, below: Any) -> Call | None:
    """The powers and their sum may be steps of their own."""
    powers, total = behind_name(above), behind_name(below)
    if not (is_call(powers, exp) and is_call(total, summed) and is_alike(above, total.args[0])):
        return None
    [scores], axes = powers.args, total.settings["axis"]
    lines_up = total.settings["keepdims"] or axes == tuple(range(len(axes)))
    axes = [axis for axis in axes if powers.shape[axis] > 1]  # a column is summed over both
    if len(axes) != 1 or not lines_up:
        return None
    if is_call(scores, subtract) and is_call(peak := scores.args[1], largest):
        # The shift that keeps the powers small cancels.
        is_shift = not peak.shape and is_alike(peak.args[0], scores.args[0])
        scores = scores.args[0] if is_shift else scores
    settings = {} if axes[0] == len(powers.shape) - 1 else {"axis": axes[0]}
    return Call(softmax, (scores,), settings, shape_of(scores))


def _is_positive(holds: Any, z: Any) -> bool:
    return is_call(holds, greater) and is_alike(holds.args[0], z) and is_number(holds.args[1], 0)


def _relu_by_cases(call: Call, holds: Any, z: Any, otherwise: Any) -> Call | None:
    is_relu = _is_positive(holds, z) and is_number(otherwise, 0)
    return Call(relu, (z,), {}, call.shape) if is_relu else None


def _relu_by_product(call: Call, a: Any, b: Any) -> Call | None:
    for z, fires in ((a, b), (b, a)):
        if is_call(fires, indicator) and _is_positive(fires.args[0], z):
            return Call(relu, (z,), {}, call.shape)
    return None


def _root(call: Call, x: Any, exponent: Any) -> Call | None:
    return Call(sqrt, (x,), {}, call.shape) if is_number(exponent, 0.5) else None


_IDIOMS: dict[Operation, Callable[..., Call | None]] = {
    divide: lambda *args: _sigmoid(*args) or _softmax(*args),
    where: _relu_by_cases,
    multiply: _relu_by_product,
    power: _root,
}
