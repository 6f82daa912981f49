"""From logits to probabilities, the cross-entropy loss, and its gradient."""

import numpy as np

from grader.engine import (
    Array,
    cross_entropy,
    exponentials,
    log_loss,
    operation,
    proportions,
    softmax,
)
from grader.sdk import Config, Exercise, Numbers, Random, Sheet, numbers, whole

ROUNDS_TO_ZERO = 0.0005


class Prediction(Config):
    logits: Array = numbers("n")
    label: int = whole(0, 15)

    def check(self) -> None:
        if self.label >= len(self.logits):
            cause = "Expected a whole number from {low} to {high}."
            self.refuse("label", cause, low=0, high=len(self.logits) - 1)


@operation("{probabilities} − one_hot(label)", cell="{probabilities} − {one_hot}", batched=True)
def logit_gradient(probabilities: Array, one_hot: Array) -> Array:
    return probabilities - one_hot


def solve(net: Prediction, sheet: Sheet) -> None:
    powers = sheet.scratch("powers", exponentials, net.logits)
    probabilities = sheet.step("probabilities", proportions, powers)
    if softmax(net.logits)[net.label] >= ROUNDS_TO_ZERO:
        sheet.step("loss", log_loss, probabilities, net.label)
    else:  # nobody can take the logarithm of the 0.000 that they wrote
        sheet.step("loss", cross_entropy, net.logits, net.label)
    sheet.step("grad", logit_gradient, probabilities, np.eye(len(net.logits))[net.label])


def generate(random: Random) -> Numbers:
    return {"logits": random.integers(-10, 26, 3) / 10, "label": random.integers(3)}


exercise = Exercise(
    id="softmax-loss",
    version=1,
    topic="learning",
    lesson=10,
    config=Prediction,
    solve=solve,
    generate=generate,
    presets={
        "default": {"logits": [2, 1, 0.5], "label": 1},
        "large-logits": {"logits": [1000, 1001, 999], "label": 0},
    },
)
