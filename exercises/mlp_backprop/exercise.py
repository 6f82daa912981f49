"""Backpropagation through one hidden layer, one update, and the loss after it."""

from grader.engine import Array, descend, squared_error, total
from grader.sdk import (
    Exercise,
    Numbers,
    Random,
    Sheet,
    Value,
    bundled,
    flag,
    nonzero,
    number,
    numbers,
    one_of,
)

FORWARD = bundled("mlp-forward")
LOSS_FACTORS = {"half-squared": 0.5, "squared": 1.0}


class Training(FORWARD.config):  # type: ignore[name-defined,misc]
    target: Array = numbers("k")
    learning_rate: float = number(0, 100)
    loss: str = one_of(*LOSS_FACTORS)
    train_biases: bool = flag()


def solve(net: Training, sheet: Sheet) -> None:
    forward(net, sheet)
    values = {name: sheet[name] for name in ("y", "h", "z")} | vars(net)
    for name in ("y", "W2", "b2", "h", "z", "W1", "b1"):
        sheet.step(f"grad.{name}", sheet.grad(sheet["loss"], values[name]))

    new = {name: update(net, sheet, name) for name in ("W1", "b1", "W2", "b2")}
    before_output = sheet["y" if net.output_activation == "none" else "u"]
    too_soon = sheet.grad(sheet["loss"], before_output) @ new["W2"].T
    sheet.mistake("updated-weights-in-backprop", sheet["grad.h"], too_soon)
    forward(net.replace(**new), sheet.within("new"))


def forward(net: Training, sheet: Sheet) -> None:
    FORWARD.solve(net, sheet)
    errors = sheet.scratch("errors", squared_error, sheet["y"], net.target, LOSS_FACTORS[net.loss])
    sheet.step("loss", total, errors)


def update(net: Training, sheet: Sheet, name: str) -> Value:
    old = getattr(net, name)
    if name.startswith("b") and not net.train_biases:
        return sheet.step(f"new.{name}", old)
    return sheet.step(f"new.{name}", descend, old, sheet[f"grad.{name}"], net.learning_rate)


def generate(random: Random) -> Numbers:
    while True:
        x, W1, b1 = nonzero(random, 3, 2), nonzero(random, 2, 2, 2), nonzero(random, 2, 2)
        W2, b2, z = nonzero(random, 3, 2, 1), nonzero(random, 3, 1), x @ W1 + b1
        y = z.clip(0) @ W2 + b2
        # One unit is off and y is negative, so that each misplaced ReLU shows.
        if z.prod() < 0 and z.max() <= 4 and y < 0:
            target = y + nonzero(random, 3, 1)
            return {"x": x, "W1": W1, "b1": b1, "W2": W2, "b2": b2, "target": target}


TRAINING = {"target": [5], "learning_rate": 0.01, "loss": "half-squared", "train_biases": True}

exercise = Exercise(
    id="mlp-backprop",
    version=1,
    topic="learning",
    lesson=20,
    config=Training,
    solve=solve,
    generate=generate,
    ask=["z", "h", "y", "loss", "grad.*", "new.W*", "new.b*", "new.y", "new.loss"],
    presets={
        "default": {**FORWARD.presets["default"], **TRAINING},
        "sigmoid": {"activation": "sigmoid", "target": [3], "learning_rate": 0.1},
    },
)
