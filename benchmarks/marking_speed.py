"""The time to read and mark a Transformer answer, against its plain numpy forward pass.

It also compares an exercise written as formulas with the same network as a Python plugin.

Run it as `python -m benchmarks.marking_speed`.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from statistics import median
from typing import Any

import numpy as np

from benchmarks.students import TRANSFORMER_MISTAKES, Array, Student, work_transformer
from grader.cli.console import print_table
from grader.marking import Problem, mark, read_answers
from grader.plugins import Plugin, formula_plugin, load_catalogue
from grader.plugins.check.students import work_through

VARIANTS = 60
REPEATS = 5
BASELINE = "plain numpy forward pass"


def forward_pass(X: Array, earlier: Array) -> Array:
    def rmsnorm(x: Array) -> Array:
        return np.asarray(x / np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + 1e-6))

    for _ in range(2):
        norm = rmsnorm(X)
        query = norm.sum(axis=1)
        powers = np.exp(np.outer(query, query)) * earlier
        X = X + powers / powers.sum(axis=1, keepdims=True) @ norm
        norm = rmsnorm(X)
        X = X + np.maximum(norm - norm[:, ::-1], 0)
    return 2 * rmsnorm(X[-1])


def grade(problem: Problem, answers: Mapping[str, Any]) -> object:
    return mark(problem, read_answers(problem, answers)).to_json()


def cases(plugin: Plugin, seed: int) -> dict[str, Callable[[], object]]:
    config = plugin.configure(seed)
    problem = plugin.pose(config)

    def answers_of(student: Student) -> dict[str, Any]:
        with np.errstate(all="ignore"):
            work_transformer(config, student)
        return {step.name: student.paper[step.name].tolist() for step in problem.asked}

    mistake, places = TRANSFORMER_MISTAKES[seed % len(TRANSFORMER_MISTAKES)]
    slip = (problem.asked[seed % len(problem.asked)].name, 1, 0.02)
    correct = answers_of(Student(True))
    X = np.array([config["embeddings"][token] for token in config["tokens"]]) + config["positions"]
    return {
        BASELINE: partial(forward_pass, X, np.tri(2)),
        "correct": partial(grade, problem, correct),
        "one slip": partial(grade, problem, answers_of(Student(True, slip=slip))),
        "a known mistake": partial(
            grade, problem, answers_of(Student(True, mistake=mistake, places=places))
        ),
        "correct, on numbers not posed before": lambda: grade(plugin.pose(config), correct),
    }


def main() -> None:
    plugins = load_catalogue().plugins
    compare_with_numpy(plugins["tiny-transformer"])
    compare_formulas(plugins["mlp-backprop"])


def compare_with_numpy(plugin: Plugin) -> None:
    seconds = defaultdict(list)
    for seed in range(VARIANTS):
        for name, run in cases(plugin, seed).items():
            seconds[name].append(min(_timed(run) for _ in range(REPEATS)))
    baseline = median(seconds[BASELINE])
    print_table(
        ("reading and marking", "median, µs", "× the pass", "slowest, × the pass"),
        [
            (
                name,
                f"{median(all_) * 1e6:.0f}",
                f"{median(all_) / baseline:.1f}",
                f"{max(all_) / baseline:.1f}",
            )
            for name, all_ in seconds.items()
        ],
    )


NETWORK = """# `mlp-backprop`, as formulas

```network
x = [2, 1]
W1 = [[1, -1], [-1, 1]]
b1 = [0, 0]
W2 = [[2], [1]]
b2 = [1]
target = [5]
learning_rate = 0.1
z = x @ W1 + b1
h = sigmoid(z)
y = h @ W2 + b2
loss = sum((y - target) ** 2) / 2
dy = grad(loss, y)
dW2 = grad(loss, W2)
db2 = grad(loss, b2)
dh = grad(loss, h)
dz = grad(loss, z)
dW1 = grad(loss, W1)
db1 = grad(loss, b1)
new_W1 = W1 - learning_rate * dW1
new_b1 = b1 - learning_rate * db1
new_W2 = W2 - learning_rate * dW2
new_b2 = b2 - learning_rate * db2
_z = x @ new_W1 + new_b1
_h = sigmoid(_z)
new_y = _h @ new_W2 + new_b2
new_loss = sum((new_y - target) ** 2) / 2
```
"""


def _same_network(plugin: Plugin, config: Mapping[str, Any]) -> dict[str, Callable[[], object]]:
    problem = plugin.pose(config)

    def answers(slips: Mapping[str, Array]) -> dict[str, Any]:
        return {name: cells.tolist() for name, cells in work_through(problem, slips=slips).items()}

    correct = answers({})
    return {
        "correct": partial(grade, problem, correct),
        "one slip": partial(grade, problem, answers({"h": np.array([0.02, 0])})),
        "correct, on numbers not posed before": lambda: grade(plugin.pose(config), correct),
    }


def compare_formulas(python: Plugin) -> None:
    formulas = formula_plugin("as-formulas", NETWORK, 1)
    ratios = defaultdict(list)
    for seed in range(VARIANTS):
        config = python.configure(seed, {"activation": "sigmoid", "learning_rate": 0.1})
        theirs, ours = (
            _same_network(python, config),
            _same_network(formulas, formulas.refit(config)),
        )
        for name in ours:
            rounds = [(_timed(ours[name]), _timed(theirs[name])) for _ in range(REPEATS)]
            ratios[name].append(min(a for a, _ in rounds) / min(b for _, b in rounds))
    rows = [(name, f"{median(each):.2f}") for name, each in ratios.items()]
    print_table(("sigmoid mlp-backprop", "formulas, × the Python plugin"), rows)


def _timed(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


if __name__ == "__main__":
    main()
