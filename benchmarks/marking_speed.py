"""The time to read and mark a Transformer answer, against its plain numpy forward pass.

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
from grader.cli.tables import print_table
from grader.marking import Problem, mark, read_answers
from grader.plugins import Plugin, load_catalogue

VARIANTS = 60
REPEATS = 5
FLOOR = "plain numpy forward pass"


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
        FLOOR: partial(forward_pass, X, np.tri(2)),
        "correct": partial(grade, problem, correct),
        "one slip": partial(grade, problem, answers_of(Student(True, slip=slip))),
        "a known mistake": partial(
            grade, problem, answers_of(Student(True, mistake=mistake, places=places))
        ),
        "correct, on numbers not posed before": lambda: grade(plugin.pose(config), correct),
    }


def main() -> None:
    plugin = load_catalogue().plugins["tiny-transformer"]
    seconds = defaultdict(list)
    for seed in range(VARIANTS):
        for name, run in cases(plugin, seed).items():
            seconds[name].append(min(_timed(run) for _ in range(REPEATS)))
    floor = median(seconds[FLOOR])
    print_table(
        ("reading and marking", "median, µs", "× the pass", "slowest, × the pass"),
        [
            (
                name,
                f"{median(all_) * 1e6:.0f}",
                f"{median(all_) / floor:.1f}",
                f"{max(all_) / floor:.1f}",
            )
            for name, all_ in seconds.items()
        ],
    )


def _timed(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


if __name__ == "__main__":
    main()
