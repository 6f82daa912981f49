"""Losses, and the step of gradient descent that lowers them."""

import numpy as np

from grader.engine.notation import figure, term
from grader.engine.operation import Array, Cell, operation
from grader.engine.softmax import softmax


@operation("{factor} × ({y} − {target})²", cell="{factor}×({y} − {target})²", batched=True)
def squared_error(y: Array, target: Array, factor: float) -> Array:
    """For each output; `total` makes a loss of them."""
    return factor * (y - target) ** 2


@squared_error.backward
def _error_gradients(grad: Array, y: Array, target: Array, factor: float) -> tuple[Array, Array]:
    of_y = grad * 2 * factor * (y - target)
    return of_y, -of_y


@operation("−ln {probabilities}[label]", batched=True)
def log_loss(probabilities: Array, label: int) -> Array:  # [..., n] -> [...]
    """The cross-entropy as it is found on paper, from probabilities that may be rounded."""
    return -np.log(probabilities[..., label])


@log_loss.backward
def _log_loss_gradients(grad: Array, probabilities: Array, label: int) -> tuple[Array]:
    one_hot = np.eye(probabilities.shape[-1])[label]
    return (-(grad / probabilities[..., label])[..., None] * one_hot,)


@log_loss.working
def _write_log_loss(cell: Cell, probabilities: Array, label: int) -> str:
    return f"−ln {figure(probabilities[cell][label])}"


@log_loss.mistake("log-base-10")
def _log_loss_in_base_10(probabilities: Array, label: int) -> Array:
    return -np.log10(probabilities[..., label])


@operation("ln(sum of e^{logits}) − {logits}[label]", batched=True)
def cross_entropy(logits: Array, label: int) -> Array:  # [..., n] -> [...]
    """Straight from the logits, so it stays finite however unlikely the label is."""
    return np.asarray(np.logaddexp.reduce(logits - logits[..., label, None], axis=-1))


@cross_entropy.backward
def _cross_entropy_gradients(grad: Array, logits: Array, label: int) -> tuple[Array]:
    return (grad[..., None] * (softmax(logits) - np.eye(logits.shape[-1])[label]),)


@cross_entropy.working
def _write_cross_entropy(cell: Cell, logits: Array, label: int) -> str:
    powers = " + ".join(f"e^{term(logit)}" for logit in logits[cell])
    return f"ln({powers}) − {term(logits[cell][label])}"


@cross_entropy.mistake("log-base-10")
def _cross_entropy_in_base_10(logits: Array, label: int) -> Array:
    return cross_entropy(logits, label) / float(np.log(10))


@operation("{weights} − {rate} × {slope}", cell="{weights} − {rate}×{slope}", batched=True)
def descend(weights: Array, slope: Array, rate: float) -> Array:
    return weights - rate * slope


@descend.backward
def _descent_gradients(grad: Array, weights: Array, slope: Array, rate: float) -> tuple[Array, ...]:
    return grad, -rate * grad


@descend.mistake("gradient-ascent")
def _ascend(weights: Array, slope: Array, rate: float) -> Array:
    return weights + rate * slope
