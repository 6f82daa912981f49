"""Marking runs a solver's steps again, alone and in batches. Each run must give the same."""

import numpy as np

from grader.engine.graph import Call
from grader.errors import AuthorError
from grader.marking import Problem
from grader.marking.replay import run_safely
from grader.plugins.plugin import Plugin
from grader.plugins.symptoms import applicable_twins

_NO_CHANCE = "Draw random numbers only in `generate`, from the generator that it is given."


def check_solver_repeats(plugin: Plugin, problem: Problem) -> None:
    keys = {step.name: step.key for step in problem.steps}
    again = {step.name: step.key for step in plugin.pose(problem.config).steps}
    for step in problem.steps:
        reruns = (again.get(step.name), run_safely(step.call, keys))
        if not all(value is not None and np.array_equal(value, step.key) for value in reruns):
            cause = f"The solver is not deterministic: {step.name!r} changes from run to run."
            raise AuthorError(cause, _NO_CHANCE)


def check_generator_repeats(plugin: Plugin) -> None:
    if any(plugin.draw(seed) != plugin.draw(seed) for seed in range(2)):
        cause = "`generate` is not deterministic: one seed gives different numbers."
        raise AuthorError(cause, _NO_CHANCE)


def check_batches(problem: Problem) -> None:
    twins = [(twin.step, twin.call) for twin in applicable_twins(problem)]
    for name, call in [(step.name, step.call) for step in problem.steps] + twins:
        if call.reads and not _batches_rightly(problem, call):
            raise AuthorError(
                f"In {name!r}, `{call.operation.name}` gives other values in a batch.",
                "Count axes from the end (`axis=-1`, `.mT`), or leave out `batched=True`.",
            )


def _batches_rightly(problem: Problem, call: Call) -> bool:
    keys = {step.name: step.key for step in problem.steps}
    for moved in (step for step in problem.steps if step.name in call.reads):
        if moved.kind != "numeric":
            continue  # only rounded values are ever nudged
        rows = np.stack([moved.key, moved.key * 1.01 + 0.003, moved.key * 0.98])
        with np.errstate(all="ignore"):
            alone = [run_safely(call, keys | {moved.name: row}) for row in map(np.asarray, rows)]
            if any(value is None for value in alone):
                continue
            try:
                together = call.run_batch(keys, {moved.name: rows})
                if not np.allclose(together, np.array(alone)):
                    return False
            except Exception:
                return False
    return True
