"""Simulated students. They work from the statements in plain numpy, and use none of our code."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# Honest ways to round more than once a step.
ROUNDS_LINES = "rounding every written line"
RECIPROCAL = "multiplying by a rounded reciprocal"
CUTS_DIGITS = "cutting digits off"
HABITS = (ROUNDS_LINES, RECIPROCAL, CUTS_DIGITS)


@dataclass
class Student:
    rounds_each_step: bool = False
    decimals: int = 3
    slip: tuple[str, int, float] | None = None  # step, cell, size
    mistake: str | None = None
    places: tuple[str, ...] = ()  # the steps at which the mistake is made
    habit: str | None = None
    invents: Mapping[str, Callable[[Array], Array]] = field(default_factory=dict)  # from its shape
    paper: dict[str, Array] = field(default_factory=dict)

    def write(
        self, name: str, right: Array, wrong: Mapping[str, Callable[[], Array]] = {}
    ) -> Array:
        """Writes a step down, and gives the value that the student goes on with."""
        value = np.array(wrong[str(self.mistake)]() if name in self.places else right, dtype=float)
        if name in self.invents:
            value = self.invents[name](np.zeros(value.shape))
        if self.slip and self.slip[0] == name:
            value.flat[self.slip[1]] += self.slip[2]
        self.paper[name] = self._shortened(value)
        return self.paper[name] if self.rounds_each_step else value

    def line(self, value: Array) -> Array:
        """A result on the way to a step: a product, an exponential, a sum or a root."""
        return self._shortened(value) if self.habit == ROUNDS_LINES else value

    def product(self, left: Array, right: Array) -> Array:
        """Of a vector or matrix with a matrix, term by term."""
        return np.asarray(self.line(left[..., None] * right).sum(axis=-2))

    def divide(self, values: Array, divisor: Array) -> Array:
        if self.habit == RECIPROCAL:
            return values * self._shortened(1 / divisor)
        return values / divisor

    def _shortened(self, value: Array) -> Array:
        unit = 10**self.decimals
        # The small addition keeps 0.29, which is 0.28999… in binary, from being cut to 0.289.
        added = 1e-6 if self.habit == CUTS_DIGITS else 0.5
        return np.asarray(np.sign(value) * np.floor(np.abs(value) * unit + added) / unit)


def _given(config: Mapping[str, Any], keys: str) -> list[Array]:
    return [np.array(config[key], float) for key in keys.split()]


def work_network(config: Mapping[str, Any], student: Student) -> None:
    x, W1, b1, W2, b2 = _given(config, "X W1 b1 W2 b2" if "X" in config else "x W1 b1 W2 b2")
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


def work_backpropagation(config: Mapping[str, Any], student: Student) -> None:
    """With the half-squared loss, ReLU or the sigmoid, and biases that are trained."""
    x, target = _given(config, "x target")
    old = dict(zip(["W1", "b1", "W2", "b2"], _given(config, "W1 b1 W2 b2"), strict=True))
    write, line, is_relu = student.write, student.line, config["activation"] == "relu"

    def forward(prefix: str, net: Mapping[str, Array]) -> tuple[Array, Array, Array]:
        z = write(f"{prefix}z", student.product(x, net["W1"]) + net["b1"])
        h = write(f"{prefix}h", z.clip(0) if is_relu else 1 / (1 + line(np.exp(-z))))
        y = write(f"{prefix}y", student.product(h, net["W2"]) + net["b2"])
        write(f"{prefix}loss", line((y - target) ** 2).sum() / 2)
        return z, h, y

    z, h, y = forward("", old)
    grad_y = write("grad.y", y - target)
    grads = {"W2": write("grad.W2", np.outer(h, grad_y)), "b2": write("grad.b2", grad_y)}
    grad_h = write("grad.h", student.product(grad_y, old["W2"].T))
    grad_z = write("grad.z", grad_h * (z > 0 if is_relu else line(h * (1 - h))))
    grads |= {"W1": write("grad.W1", np.outer(x, grad_z)), "b1": write("grad.b1", grad_z)}
    rate = config["learning_rate"]
    forward("new.", {n: write(f"new.{n}", old[n] - line(rate * grads[n])) for n in old})


def work_normalization(config: Mapping[str, Any], student: Student) -> None:
    [x] = _given(config, "x")
    if config["kind"] == "layer":
        x = student.write("centred", x - student.write("mean", x.mean()))
    name = "variance" if config["kind"] == "layer" else "mean_square"
    squares = student.line(x**2)
    spread = student.write(name, squares.mean(), {"sum-for-mean": lambda: squares.sum()})
    root = student.write("root", np.sqrt(spread + config["eps"]))
    student.write("out", student.divide(x, root))


def work_swiglu(config: Mapping[str, Any], student: Student) -> None:
    x, W_gate, W_up, W_down = _given(config, "x W_gate W_up W_down")
    gate, up = student.write("gate", x @ W_gate), student.write("up", x @ W_up)
    student.write("y", student.write("product", gate / (1 + np.exp(-gate)) * up) @ W_down)


def work_attention(config: Mapping[str, Any], student: Student) -> None:
    """Scaled and causal."""
    X, *weights = _given(config, "X Wq Wk Wv")
    Q, K, V = (student.write(name, X @ W) for name, W in zip("QKV", weights, strict=True))
    powers = np.tril(np.exp(student.write("scores", Q @ K.T) / np.sqrt(K.shape[1])))
    student.write("out", student.write("shares", powers / powers.sum(1, keepdims=True)) @ V)


def work_transformer(config: Mapping[str, Any], student: Student) -> None:
    embedded = np.array([config["embeddings"][token] for token in config["tokens"]], float)
    X = embedded if student.mistake == "dropped-position" else embedded + config["positions"]
    for layer in ("layer1", "layer2"):
        X = _layer(X, layer, student)
    student.write("scores", 2 * _norm(X[-1], "final", student))


def _layer(X: Array, name: str, student: Student) -> Array:
    norm = _norm(X, f"{name}.norm", student)
    scores = student.write(f"{name}.pair_scores", np.outer(norm.sum(1), norm.sum(1)))
    shares = _shares(scores, f"{name}.shares", student)
    mix = student.write(f"{name}.mix", student.product(shares, norm))
    residual = _residual(X, norm, mix, f"{name}.residual", student)
    ffn_norm = _norm(residual, f"{name}.ffn_norm", student)
    gaps = ffn_norm - ffn_norm[:, ::-1]
    ffn = student.write(f"{name}.ffn", gaps.clip(0), {"skipped-activation": lambda: gaps})
    return _residual(residual, ffn_norm, ffn, f"{name}.out", student)


def _norm(x: Array, name: str, student: Student) -> Array:
    def rms(v: Array) -> Array:
        mean_square = student.line(student.line(v**2).mean(axis=-1, keepdims=True))
        return student.divide(v, student.line(np.sqrt(mean_square + 1e-6)))

    centred = x - x.mean(axis=-1, keepdims=True)
    wrong = {"skipped-norm": lambda: x, "layernorm-for-rmsnorm": lambda: rms(centred)}
    return student.write(name, rms(x), wrong)


def _shares(scores: Array, name: str, student: Student) -> Array:
    def by_row(weights: Array) -> Array:
        return student.divide(weights, weights.sum(axis=1, keepdims=True))

    powers = student.line(np.exp(scores))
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


def _counting(zeros: Array) -> Array:
    return np.arange(float(zeros.size)).reshape(zeros.shape)


def _negative(zeros: Array) -> Array:
    return -7 - _counting(zeros)


def _far_below(zeros: Array) -> Array:
    """No key lies this low. A guess that hit one of two cells would pass for a slip."""
    return 10 * _negative(zeros)


def _one_number(zeros: Array) -> Array:
    return zeros + 70


def _in_column(column: int) -> Callable[[Array], Array]:
    return lambda zeros: (7 + _counting(zeros)) * (np.arange(zeros.shape[-1]) == column)


def _equal_rows(zeros: Array) -> Array:
    return zeros + 7 + np.arange(zeros.shape[-1])


# Each student invents the steps named, so that the rest takes no work, and does the rest rightly.
_DEAD_RELU = [{"z": _far_below}, {"z": np.zeros_like}, {"z": _one_number}]
NO_WORK: dict[str, tuple[Callable[[Mapping[str, Any], Student], None], list[Any]]] = {
    "mlp-forward": (work_network, _DEAD_RELU),
    "feed-forward": (work_network, _DEAD_RELU),
    "mlp-backprop": (work_backpropagation, _DEAD_RELU),
    "swiglu": (
        work_swiglu,
        [
            {"gate": _far_below, "up": _negative},
            {"gate": _in_column(0), "up": _in_column(1)},
            {"gate": _negative, "up": np.zeros_like},
            {"gate": _negative, "up": _negative},
        ],
    ),
    "normalization": (work_normalization, [{"mean_square": np.ones_like}]),
    "attention": (
        work_attention,
        [
            {"Q": _in_column(0), "K": _in_column(1), "V": _negative},
            {"Q": _negative, "K": _equal_rows, "V": _equal_rows},
            {"Q": np.zeros_like, "K": _negative, "V": _negative},
        ],
    ),
    "tiny-transformer": (
        work_transformer,
        [
            {"layer1.shares": _one_number, "layer1.out": invention}
            for invention in (np.zeros_like, _in_column(0), _equal_rows)
        ],
    ),
}
