"""Simulated students. They work from the statements in plain numpy, and use none of our code."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass
class Student:
    rounds_each_step: bool = False
    decimals: int = 3
    slip: tuple[str, int, float] | None = None  # step, cell, size
    mistake: str | None = None
    places: tuple[str, ...] = ()  # the steps at which the mistake is made
    paper: dict[str, Array] = field(default_factory=dict)

    def write(
        self, name: str, right: Array, wrong: Mapping[str, Callable[[], Array]] = {}
    ) -> Array:
        """Writes a step down, and gives the value that the student goes on with."""
        value = np.array(wrong[str(self.mistake)]() if name in self.places else right, dtype=float)
        if self.slip and self.slip[0] == name:
            value.flat[self.slip[1]] += self.slip[2]
        unit = 10**self.decimals
        self.paper[name] = np.sign(value) * np.floor(np.abs(value) * unit + 0.5) / unit
        return self.paper[name] if self.rounds_each_step else value


def work_network(config: Mapping[str, Any], student: Student) -> None:
    x, W1, b1, W2, b2 = (np.array(config[key], float) for key in ("x", "W1", "b1", "W2", "b2"))
    z = student.write(
        "z",
        x @ W1 + b1,
        {"transposed-weights": lambda: W1 @ x + b1, "dropped-bias": lambda: x @ W1},
    )
    h = student.write("h", z.clip(0), {"skipped-activation": lambda: z})
    y = h @ W2 + b2
    student.write(
        "y", y, {"dropped-bias": lambda: h @ W2, "activation-on-output": lambda: y.clip(0)}
    )


NETWORK_MISTAKES = [
    ("transposed-weights", ("z",)),
    ("dropped-bias", ("z",)),
    ("dropped-bias", ("y",)),
    ("dropped-bias", ("z", "y")),
    ("skipped-activation", ("h",)),
    ("activation-on-output", ("y",)),
]


def work_transformer(config: Mapping[str, Any], student: Student) -> None:
    embedded = np.array([config["embeddings"][token] for token in config["tokens"]], float)
    X = embedded if student.mistake == "dropped-position" else embedded + config["positions"]
    for layer in ("layer1", "layer2"):
        X = _layer(X, layer, student)
    student.write("scores", 2 * _norm(X[-1], "final", student))


def _layer(X: Array, name: str, student: Student) -> Array:
    norm = _norm(X, f"{name}.norm", student)
    scores = student.write(f"{name}.pair_scores", np.outer(norm.sum(1), norm.sum(1)))
    mix = student.write(f"{name}.mix", _shares(scores, f"{name}.shares", student) @ norm)
    residual = _residual(X, norm, mix, f"{name}.residual", student)
    ffn_norm = _norm(residual, f"{name}.ffn_norm", student)
    gaps = ffn_norm - ffn_norm[:, ::-1]
    ffn = student.write(f"{name}.ffn", gaps.clip(0), {"skipped-activation": lambda: gaps})
    return _residual(residual, ffn_norm, ffn, f"{name}.out", student)


def _norm(x: Array, name: str, student: Student) -> Array:
    def rms(v: Array) -> Array:
        return np.asarray(v / np.sqrt(np.mean(v**2, axis=-1, keepdims=True) + 1e-6))

    centred = x - x.mean(axis=-1, keepdims=True)
    wrong = {"skipped-norm": lambda: x, "layernorm-for-rmsnorm": lambda: rms(centred)}
    return student.write(name, rms(x), wrong)


def _shares(scores: Array, name: str, student: Student) -> Array:
    def by_row(weights: Array) -> Array:
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    powers = np.exp(scores - scores.max())
    wrong = {
        "no-mask": lambda: by_row(powers),
        "mask-as-zero": lambda: by_row(np.exp(np.tril(scores))),
        "mask-after-softmax": lambda: np.tril(by_row(powers)),
        "softmax-wrong-axis": lambda: by_row(np.tril(powers).T).T,
        "softmax-without-exp": lambda: by_row(np.tril(scores)),
        "unasked-scale": lambda: by_row(np.tril(np.exp(scores / np.sqrt(2)))),
        "stale-shares": lambda: student.paper["layer1.shares"],
    }
    return student.write(name, by_row(np.tril(powers)), wrong)


def _residual(x: Array, norm: Array, update: Array, name: str, student: Student) -> Array:
    wrong = {"dropped-residual": lambda: update, "residual-after-norm": lambda: norm + update}
    return student.write(name, x + update, wrong)


_STEPS_OF_MISTAKE = {
    "no-mask": ["shares"],
    "mask-as-zero": ["shares"],
    "mask-after-softmax": ["shares"],
    "softmax-wrong-axis": ["shares"],
    "softmax-without-exp": ["shares"],
    "unasked-scale": ["shares"],
    "skipped-norm": ["norm", "ffn_norm"],
    "layernorm-for-rmsnorm": ["norm", "ffn_norm"],
    "skipped-activation": ["ffn"],
    "dropped-residual": ["residual", "out"],
    "residual-after-norm": ["residual", "out"],
}
TRANSFORMER_MISTAKES = [
    ("dropped-position", ()),
    ("stale-shares", ("layer2.shares",)),
    ("skipped-norm", ("final",)),
    ("layernorm-for-rmsnorm", ("final",)),
    *(
        (mistake, tuple(f"layer{layer}.{step}" for layer in layers))
        for mistake, steps in _STEPS_OF_MISTAKE.items()
        for step in steps
        for layers in ((1,), (2,), (1, 2))
    ),
]
