"""Generated numbers that are worth setting."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from grader.errors import AuthorError, InputError
from grader.marking import Problem
from grader.plugins.symptoms import hidden_mistakes
from grader.sdk import Exercise, Random

MOST_DRAWS = 2000
NEVER_FITS = 100  # draws, all refused for one reason


def draw_variant(
    exercise: Exercise[Any], seed: int, pose_drawn: Callable[[Random], Problem]
) -> Problem:
    random = np.random.default_rng(seed)
    flaws = Counter[str]()
    for _ in range(MOST_DRAWS):
        try:
            problem = pose_drawn(random)
        except InputError as refusal:
            flaws[str(refusal)] += 1
            if flaws[str(refusal)] == flaws.total() == NEVER_FITS:
                fix = "Make `generate` fit the configuration's fields."
                raise AuthorError(f"In generated numbers, {refusal}", fix) from refusal
            continue
        with np.errstate(all="ignore"):
            flaw = next(_flaws(exercise, problem), None)
        if flaw is None:
            return problem
        flaws[flaw] += 1
    raise AuthorError(
        f"None of {MOST_DRAWS} draws was worth setting; most often, {flaws.most_common(1)[0][0]}.",
        "Change `generate`, or list a mistake that cannot show in `may_hide`.",
    )


def _flaws(exercise: Exercise[Any], problem: Problem) -> Iterator[str]:
    """The cheapest tests come first."""
    yield from problem.work.pitfalls
    keys = {step.name: step.key for step in problem.steps}
    for step in problem.steps:
        find = step.call.operation.find_pitfall
        if find and (pitfall := find(*step.call.arguments(keys), **step.call.settings)):
            yield f"{pitfall} in {step.name}"
    whole = problem.asking_all()
    if problem.needs_more_decimals() or whole.needs_more_decimals():
        yield "the numbers need more than the usual decimals"
    if problem.warnings() or whole.warnings():
        yield "rounding makes a tolerance too wide"
    for mistake in hidden_mistakes(problem):
        if mistake not in exercise.may_hide:
            yield f"the mistake {mistake} would not show"
