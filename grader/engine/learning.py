"""Losses, and the step of gradient descent that lowers them."""

import numpy as np

from grader.engine.arithmetic import times
from grader.engine.notation import term
from grader.engine.operation import Array, Cell, operation
from grader.engine.shapes import shape
from grader.engine.softmax import softmax


@operation(
    "{factor} × ({y} − {target})²", cell="{factor}×({y} − {target})²", batched=True, composite=True
)
def squared_error(y: Array, target: Array, factor: float) -> Array:
    """For each output; `total` makes a loss of them."""
    return factor * (y - target) ** 2


@operation("−ln({probabilities}[{label}])", batched=True, composite=True)
def log_loss(probabilities: Array, label: int) -> Array:  # [..., n] -> [...]
    """The cross-entropy as it is found on paper, from probabilities that may be rounded."""
    return -np.log(probabilities[..., label])


@log_loss.mistake("log-base-10")
def _log_loss_in_base_10(probabilities: Array, label: int) -> Array:
    return -np.log10(probabilities[..., label])


@operation("ln(sum of e^{logits}) − {logits}[{label}]", batched=True)
def cross_entropy(logits: Array, label: int) -> Array:  # [..., n] -> [...]
    """Straight from the logits, so it stays finite however unlikely the label is."""
    return np.asarray(np.logaddexp.reduce(logits - logits[..., label, None], axis=-1))


cross_entropy.gradient_rules(
    lambda g, out, logits, label: times(
        g[..., None] if shape(g) else g, softmax(logits) - np.eye(shape(logits)[-1])[label]
    )
)


@cross_entropy.working
def _write_cross_entropy(cell: Cell, logits: Array, label: int) -> str:
    powers = " + ".join(f"e^{term(logit)}" for logit in logits[cell])
    return f"ln({powers}) − {term(logits[cell][label])}"


@cross_entropy.mistake("log-base-10")
def _cross_entropy_in_base_10(logits: Array, label: int) -> Array:
    return np.asarray(cross_entropy(logits, label) / np.log(10))


@operation(
    "{weights} − {rate} × {slope}", cell="{weights} − {rate}×{slope}", batched=True, composite=True
)
def descend(weights: Array, slope: Array, rate: float) -> Array:
    return weights - rate * slope


@descend.mistake("gradient-ascent")
def _ascend(weights: Array, slope: Array, rate: float) -> Array:
    return weights + rate * slope
