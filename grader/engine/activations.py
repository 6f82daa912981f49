"""Activation functions, each applied cell by cell."""

import numpy as np

from grader.engine.notation import figure
from grader.engine.operation import Array, Cell, operation

NEAR_THE_KINK = 0.05


@operation("{x}", cell="{x}", batched=True)
def identity(x: Array) -> Array:
    return x


@identity.backward
def _identity_gradients(grad: Array, x: Array) -> tuple[Array]:
    return (grad,)


@operation("ReLU({z})", batched=True)
def relu(z: Array) -> Array:
    return np.maximum(z, 0.0)


@relu.backward
def _relu_gradients(grad: Array, z: Array) -> tuple[Array]:
    return (grad * (z > 0),)


@relu.working
def _write_relu(cell: Cell, z: Array) -> str:
    return f"max(0, {figure(z[cell])})"


@relu.pitfall
def _relu_pitfall(z: Array) -> str | None:
    if (np.abs(z) < NEAR_THE_KINK).any():
        return "a value lies on ReLU's kink"
    return "ReLU lets nothing through" if (z < 0).all() else None


@operation("sigmoid({z})", cell="1 / (1 + e^−{z})", batched=True)
def sigmoid(z: Array) -> Array:
    return np.exp(-np.logaddexp(0.0, -z))  # 1 / (1 + exp(-z)) overflows for large -z


@sigmoid.backward
def _sigmoid_gradients(grad: Array, z: Array) -> tuple[Array]:
    return (grad * sigmoid(z) * sigmoid(-z),)


@operation("tanh({z})", cell="tanh {z}", batched=True)
def tanh(z: Array) -> Array:
    return np.tanh(z)


@tanh.backward
def _tanh_gradients(grad: Array, z: Array) -> tuple[Array]:
    return (grad * (1 - np.tanh(z) ** 2),)


@operation("SiLU({z})", cell="{z} / (1 + e^−{z})", batched=True)
def silu(z: Array) -> Array:
    return z * sigmoid(z)


@silu.backward
def _silu_gradients(grad: Array, z: Array) -> tuple[Array]:
    return (grad * sigmoid(z) * (1 + z * sigmoid(-z)),)


@relu.mistake("skipped-activation")
@silu.mistake("skipped-activation")
@sigmoid.mistake("skipped-activation")
@tanh.mistake("skipped-activation")
def _no_activation(z: Array) -> Array:
    return z


ACTIVATIONS = {"relu": relu, "sigmoid": sigmoid, "tanh": tanh, "none": identity}
