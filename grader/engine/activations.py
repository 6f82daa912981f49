"""Activation functions, each applied cell by cell, and their slopes."""

import math
from collections.abc import Callable

import numpy as np

from grader.engine import arithmetic
from grader.engine.arithmetic import (
    add,
    divide,
    exp,
    greater,
    identity,
    indicator,
    is_number,
    is_same,
    minus,
    negative,
    parts,
    subtract,
    sum_of_paths,
    times,
    where,
)
from grader.engine.graph import Call
from grader.engine.operation import Array, Operand, Operation, elementwise
from grader.engine.values import Value, stands_for

NEAR_THE_KINK = 0.05


@elementwise("{grad} × {slope}", cell="{grad}×{slope}")
def through_activation(grad: Array, slope: Array) -> Array:
    return np.multiply(grad, slope)


@through_activation.mistake("skipped-activation-gradient")
def _passed_unchanged(grad: Array, slope: Array) -> Array:
    return grad + np.zeros_like(slope)


def _with_slope(activation: Operation, slope: Callable[..., Operand]) -> None:
    """`slope` takes the activation's result, and then its arguments."""
    activation.gradient_rules(lambda g, out, *args: through_activation(g, slope(out, *args)))
    activation.mistake("skipped-activation")(lambda z, *_: z)


@elementwise("ReLU({z})", cell="max(0, {z})")
def relu(z: Array) -> Array:
    return np.maximum(z, 0.0)


def _fires(out: Operand, z: Operand) -> Operand:
    """Someone who has not written z down looks at the result to see whether the unit fires."""
    return greater(out if isinstance(z, Value) and isinstance(z.node, Call) else z, 0.0)


_with_slope(relu, lambda out, z: indicator(_fires(out, z)))


@relu.pitfall
def _relu_pitfall(z: Array) -> str | None:
    if np.any(np.abs(z) < NEAR_THE_KINK):
        return "a value lies on ReLU's kink"
    return "ReLU lets nothing through" if np.all(np.less(z, 0)) else None


@stands_for(np.maximum)
def maximum(a: Operand, b: Operand) -> Operand:
    """With 0 on either side, it is ReLU."""
    return relu(b) if is_number(a, 0) else relu(a) if is_number(b, 0) else arithmetic.maximum(a, b)


@elementwise("LeakyReLU({z}, {slope})")
def leaky_relu(z: Array, slope: float) -> Array:
    return np.asarray(_leaking(z, slope))


@leaky_relu.expansion
def _leaking(z: Operand, slope: Operand) -> Operand:
    return where(greater(z, 0.0), z, slope * z)


leaky_relu.cell_formula = None
_with_slope(leaky_relu, lambda out, z, slope: where(greater(z, 0.0), 1.0, slope))
leaky_relu.rules += (lambda g, out, z, slope: times(g, where(greater(z, 0.0), 0.0, z)),)


@elementwise("sigmoid({z})", cell="1 / (1 + e^−{z})")
def sigmoid(z: Array) -> Array:
    return np.exp(-np.logaddexp(0.0, np.negative(z)))  # 1 / (1 + exp(-z)) overflows for large -z


sigmoid.expansion(lambda z: 1 / (1 + exp(-z)))
_with_slope(sigmoid, lambda out, z: out * (1 - out))


def _sigmoid_under_logarithms(g: Operand, out: Operand, z: Operand) -> Operand | None:
    """A cross-entropy divides by s and by 1 − s, and the slope s(1 − s) cancels both."""

    def cancelled(term: Operand) -> Operand | None:
        if inner := parts(term, negative):
            return None if (rest := cancelled(inner[0])) is None else minus(rest)
        if inner := parts(term, add) or parts(term, sum_of_paths):
            rests = [cancelled(each) for each in inner]
            return None if any(rest is None for rest in rests) else _added(rests)
        above, below = parts(term, divide) or (None, None)
        if is_same(below, out):
            return times(above, 1 - out)
        one, other = parts(below, subtract) or (None, None)
        return times(above, out) if is_number(one, 1) and is_same(other, out) else None

    return cancelled(g)


sigmoid.simplified = _sigmoid_under_logarithms


def _added(terms: list[Operand]) -> Operand:
    together, *others = terms
    for term in others:
        together = together - minus(term) if parts(term, negative) else together + term
    return together


@stands_for(np.tanh)
@elementwise("tanh({z})")
def tanh(z: Array) -> Array:
    return np.tanh(z)


_with_slope(tanh, lambda out, z: 1 - out**2)


@elementwise("SiLU({z})", cell="{z} / (1 + e^−{z})")
def silu(z: Array) -> Array:
    return np.asarray(z * sigmoid(z))


silu.expansion(lambda z: z * sigmoid(z))
_with_slope(silu, lambda out, z: sigmoid(z) * (1 + z * (1 - sigmoid(z))))

_erfc = np.vectorize(math.erfc, otypes=[float])


@elementwise("Φ({z})")
def normal_cdf(z: Array) -> Array:
    return np.asarray(_erfc(np.negative(z) / math.sqrt(2)) / 2)


def _normal_density(z: Operand) -> Operand:
    return exp(-(z**2) / 2) / math.sqrt(2 * math.pi)


normal_cdf.gradient_rules(lambda g, out, z: times(g, _normal_density(z)))


@elementwise("GELU({z})", cell="{z}×Φ({z})")
def gelu(z: Array) -> Array:
    return np.asarray(z * normal_cdf(z))


gelu.expansion(lambda z: z * normal_cdf(z))
_with_slope(gelu, lambda out, z: normal_cdf(z) + z * _normal_density(z))


@elementwise("softplus({z})", cell="ln(1 + e^{z})")
def softplus(z: Array) -> Array:
    return np.logaddexp(0.0, z)


softplus.expansion(lambda z: np.log(1 + exp(z)))
_with_slope(softplus, lambda out, z: sigmoid(z))

ACTIVATIONS = {"relu": relu, "sigmoid": sigmoid, "tanh": tanh, "none": identity}
NONLINEAR = frozenset({relu, leaky_relu, sigmoid, tanh, silu, gelu, softplus})
