"""Operations that work cell by cell, each with its gradient.

A gradient rule is `(g, out, *arguments)`, where `g` is the gradient of the result `out`. It is
written in operations, so a backward pass is recorded like any other work. `g` may be a plain
number, and whatever broadcasting did is undone for the rule.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.engine.graph import Call, Node
from grader.engine.operation import Array, Operand, Operation, elementwise
from grader.engine.values import Value, operand, record, stands_for

NOISE = 1e-12


def without_noise(x: Any) -> Any:
    """A sum that is 0 on paper can come out as −5.6e-17, and would tip whatever depends on it."""
    cells = np.asarray(x)
    if cells.dtype.kind != "f":
        return cells
    size = 10.0 ** np.floor(np.log10(np.clip(np.abs(cells), 1, 1e300)))
    tidy = (cells / size).round(12) * size
    return np.where((cells == cells.round()) | ~np.isfinite(tidy), cells, tidy)


def _difference(a: Any, b: Any) -> Any:
    """The sign of a − b, which is 0 if they differ by noise alone."""
    a, b = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    with np.errstate(invalid="ignore"):
        gap = a - b
    is_noise = np.abs(gap) <= NOISE + np.minimum(np.abs(a), np.abs(b)) * 1e-14
    return np.where((a == b) | (is_noise & np.isfinite(gap)), 0.0, np.sign(gap))


def is_number(x: Operand, number: float) -> bool:
    """Whether it is this plain number, and not a value that happens to equal it."""
    return isinstance(x, int | float) and x == number


def is_same(one: Operand, other: Value) -> bool:
    return isinstance(one, Value) and one.node is other.node


def parts(x: Operand, operation: Operation) -> list[Operand]:
    """The arguments, if `x` is a recorded result of this operation; else none."""
    if isinstance(x, Value) and isinstance(x.node, Call) and x.node.operation is operation:
        return [operand(arg) for arg in x.node.args]
    return []


def minus(x: Operand) -> Operand:
    """−x, with no double sign."""
    inner = parts(x, negative)
    return inner[0] if inner else -x


def times(a: Operand, b: Operand) -> Operand:
    """a × b, with no factor of 1."""
    for factor, other in ((a, b), (b, a)):
        if is_number(factor, 1):
            return other
        if is_number(factor, -1):
            return minus(other)
    return a * b


@elementwise("{x}")
def identity(x: Array) -> Array:
    return x


identity.gradient_rules(lambda g, out, x: g)


def constant(number: Any) -> Value:
    """A number with no name, as a value, so that what is done to it is recorded."""
    return record(identity, [number], {})


def as_call(node: Node) -> Call:
    return node if isinstance(node, Call) else Call(identity, (node,), {}, node.shape)


@stands_for(np.add)
@elementwise("{a} + {b}")
def add(a: Array, b: Array) -> Array:
    return np.add(a, b)


add.gradient_rules(lambda g, *_: g, lambda g, *_: g)


@elementwise("{paths}", separator=" + ")
def sum_of_paths(*paths: Array) -> Array:
    """The gradient of a value that is used in several places."""
    return np.asarray(sum(paths[1:], paths[0]))


@stands_for(np.subtract)
@elementwise("{a} − {b}")
def subtract(a: Array, b: Array) -> Array:
    return np.subtract(a, b)


subtract.gradient_rules(lambda g, *_: g, lambda g, *_: minus(g))


@stands_for(np.negative)
@elementwise("−{x}")
def negative(x: Array) -> Array:
    return np.negative(x)


negative.gradient_rules(lambda g, out, x: minus(g))


@stands_for(np.multiply)
@elementwise("{a} × {b}", cell="{a}×{b}")
def multiply(a: Array, b: Array) -> Array:
    return np.multiply(a, b)


multiply.gradient_rules(lambda g, out, a, b: times(g, b), lambda g, out, a, b: times(g, a))


@stands_for(np.divide)
@elementwise("{a} / {b}")
def divide(a: Array, b: Array) -> Array:
    return np.divide(a, b)


divide.gradient_rules(lambda g, out, a, b: g / b, lambda g, out, a, b: minus(times(g, a) / b**2))


@elementwise("{a}^{b}")
def power(a: Array, b: Array) -> Array:
    return np.power(a, b)


@elementwise("{x}²")
def square(x: Array) -> Array:
    return np.square(x)


@stands_for(np.power)
def raised(a: Operand, b: Operand) -> Operand:
    return square(a) if is_number(b, 2) else a if is_number(b, 1) else power(a, b)


def _by_base(g: Operand, out: Operand, a: Operand, b: Operand) -> Operand:
    return 0.0 if is_number(b, 0) else times(times(g, b), raised(a, b - 1))


stands_for(np.square)(square)
square.gradient_rules(lambda g, out, x: times(times(g, 2.0), x))
power.gradient_rules(_by_base, lambda g, out, a, b: times(g, out) * np.log(a))


@stands_for(np.sqrt)
@elementwise("√{x}")
def sqrt(x: Array) -> Array:
    return np.sqrt(x)


sqrt.gradient_rules(lambda g, out, x: g / (2 * out))


@stands_for(np.exp)
@elementwise("e^{x}")
def exp(x: Array) -> Array:
    return np.exp(x)


exp.gradient_rules(lambda g, out, x: times(g, out))


@stands_for(np.log)
@elementwise("ln({x})")
def log(x: Array) -> Array:
    return np.log(x)


log.gradient_rules(lambda g, out, x: g / x)


@log.mistake("log-base-10")
def _in_base_10(x: Array) -> Array:
    return np.log10(x)


@stands_for(np.log2)
@elementwise("log2({x})")
def log2(x: Array) -> Array:
    return np.log2(x)


log2.gradient_rules(lambda g, out, x: g / (x * np.log(2)))
log2.mistake("log-not-base-2")(log.function)
log2.mistake("log-not-base-2")(_in_base_10)


@stands_for(np.sin)
@elementwise("sin({x})")
def sin(x: Array) -> Array:
    return np.sin(x)


@stands_for(np.cos)
@elementwise("cos({x})")
def cos(x: Array) -> Array:
    return np.cos(x)


sin.gradient_rules(lambda g, out, x: times(g, cos(x)))
cos.gradient_rules(lambda g, out, x: minus(times(g, sin(x))))
sin.mistake("degrees-for-radians")(lambda x: np.sin(np.radians(x)))
cos.mistake("degrees-for-radians")(lambda x: np.cos(np.radians(x)))


def _comparison(sign: str, ufunc: np.ufunc) -> Operation:
    def compare(a: Any, b: Any) -> Any:
        if np.asarray(a).dtype.kind == "U":
            return ufunc(a, b)
        return ufunc(_difference(a, b), 0)

    compare.__name__ = ufunc.__name__
    return stands_for(ufunc)(elementwise(f"{{a}} {sign} {{b}}", whole=True)(compare))


less, less_equal = _comparison("<", np.less), _comparison("≤", np.less_equal)
greater, greater_equal = _comparison(">", np.greater), _comparison("≥", np.greater_equal)
equal, not_equal = _comparison("=", np.equal), _comparison("≠", np.not_equal)


@elementwise("[{holds}]", whole=True)
def indicator(holds: Any) -> Array:
    """1 where a comparison holds, and 0 elsewhere."""
    return np.asarray(holds, dtype=float)


@elementwise("round({x})", whole=True)
def rounded(x: Array) -> Array:
    """Halves go to the even number."""
    return np.asarray(without_noise(x).round() + 0.0)


@stands_for(np.floor_divide)
@elementwise("floor({a} / {b})", whole=True)
def floor_divide(a: Array, b: Array) -> Array:
    if np.result_type(a, b).kind != "f":
        return np.floor_divide(a, b)
    return np.asarray(np.floor(without_noise(np.divide(a, b))))


@stands_for(np.remainder)
@elementwise("{a} mod {b}")
def remainder(a: Array, b: Array) -> Array:
    return np.asarray(without_noise(a - b * floor_divide(a, b)))


remainder.gradient_rules(lambda g, *_: g, lambda g, out, a, b: minus(times(g, floor_divide(a, b))))


@elementwise("sign({x})", whole=True)
def sign(x: Array) -> Array:
    return np.asarray(_difference(x, 0))


@stands_for(np.absolute)
@elementwise("abs({x})")
def absolute(x: Array) -> Array:
    return np.abs(x)


absolute.gradient_rules(lambda g, out, x: times(g, sign(x)))


@stands_for(np.where)
@elementwise("where({holds}, {a}, {b})")
def where(holds: Any, a: Array, b: Array) -> Array:
    return np.where(holds, a, b)


where.gradient_rules(
    None,
    lambda g, out, holds, a, b: where(holds, g, 0.0),
    lambda g, out, holds, a, b: where(holds, 0.0, g),
)


@elementwise("max({a}, {b})")
def maximum(a: Array, b: Array) -> Array:
    return np.maximum(a, b)


@stands_for(np.minimum)
@elementwise("min({a}, {b})")
def minimum(a: Array, b: Array) -> Array:
    return np.minimum(a, b)


@elementwise("([{a} > {b}] + [{a} = {b}] / 2)")
def _share_of_greater(a: Array, b: Array) -> Array:
    """A tie shares the gradient."""
    return np.asarray((_difference(a, b) + 1) / 2)


def _if_greater(swapped: bool) -> Callable[..., Operand]:
    return lambda g, out, a, b: times(g, _share_of_greater(*((b, a) if swapped else (a, b))))


maximum.gradient_rules(_if_greater(False), _if_greater(True))
minimum.gradient_rules(_if_greater(True), _if_greater(False))


@stands_for(np.clip)
def clip(x: Operand, low: Operand = None, high: Operand = None) -> Operand:
    raised_to_low = x if low is None else maximum(x, low)
    return raised_to_low if high is None else minimum(raised_to_low, high)
