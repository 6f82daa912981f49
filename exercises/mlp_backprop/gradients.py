"""The rules of the backward pass, each as it is written on paper."""

import numpy as np

from grader.engine import Array, Cell, operation, term


@operation("{factor} × ({y} − {target})", cell="{factor}×({y} − {target})", batched=True)
def loss_gradient(y: Array, target: Array, factor: float) -> Array:
    return factor * (y - target)


@operation("{inputs}ᵀ {grad}", batched=True)
def weight_gradient(inputs: Array, grad: Array) -> Array:  # [m], [n] -> [m, n]
    return inputs[..., :, None] * grad[..., None, :]


@weight_gradient.working
def _write_weight_gradient(cell: Cell, inputs: Array, grad: Array) -> str:
    return f"{term(inputs[cell[0]])}×{term(grad[cell[1]])}"


@operation("{grad} {W}ᵀ", batched=True)
def input_gradient(grad: Array, W: Array) -> Array:  # [n], [m, n] -> [m]
    return grad @ W.mT


@input_gradient.working
def _write_input_gradient(cell: Cell, grad: Array, W: Array) -> str:
    return " + ".join(f"{term(g)}×{term(w)}" for g, w in zip(grad, W[cell], strict=True))


@input_gradient.mistake("transposed-weights")
def _not_transposed(grad: Array, W: Array) -> Array:
    return grad @ W


@operation("{grad} × {slope}", cell="{grad}×{slope}", batched=True)
def through_activation(grad: Array, slope: Array) -> Array:
    return grad * slope


@through_activation.mistake("skipped-activation-gradient")
def _passed_unchanged(grad: Array, slope: Array) -> Array:
    return grad


@operation("1 where {before} > 0, else 0", cell="[{before} > 0]", batched=True)
def relu_slope(before: Array, after: Array) -> Array:
    return np.where(before > 0, 1.0, 0.0)


@operation("{after} × (1 − {after})", cell="{after}×(1 − {after})", batched=True)
def sigmoid_slope(before: Array, after: Array) -> Array:
    return after * (1 - after)


@operation("1 − {after}²", cell="1 − {after}²", batched=True)
def tanh_slope(before: Array, after: Array) -> Array:
    return 1 - after**2


SLOPES = {"relu": relu_slope, "sigmoid": sigmoid_slope, "tanh": tanh_slope}
