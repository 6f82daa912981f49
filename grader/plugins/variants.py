"""Draws a variant's numbers, and rejects those that would make a poor problem.

A draw is made again if it has a flaw. A flaw that the author declared must be absent. One that was
inferred from the graph may be in every draw, as when the weights are fixed and symmetric, so after
some tries the draw with the fewest of those is taken.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.engine.arithmetic import maximum, minimum
from grader.engine.graph import Call, Node, Read
from grader.errors import AuthorError, InputError
from grader.marking import Problem
from grader.plugins.symptoms import hidden_mistakes
from grader.sdk import Exercise, Random
from grader.sdk.exercise import MOST_DRAWS

NEVER_FITS = 100  # draws, all refused for one reason
# How many draws to compare before settling for a flawed one: those that the quick tests reject,
# and those that go on to the slow tests.
QUICK_TRIES, SLOW_TRIES = 60, 10


@dataclass(frozen=True)
class Flaw:
    reason: str
    is_fatal: bool
    weight: int = 1


def draw_variant(
    exercise: Exercise[Any], seed: int, pose_drawn: Callable[[Random], Problem]
) -> Problem:
    random = np.random.default_rng(seed)
    fatal = Counter[str]()
    poor: list[tuple[int, Problem]] = []
    fair: list[tuple[int, Problem]] = []
    share = exercise.most_draws / MOST_DRAWS
    for _ in range(exercise.most_draws):
        try:
            problem = pose_drawn(random)
        except InputError as refusal:
            fatal[str(refusal)] += 1
            if exercise.insists and fatal[str(refusal)] == fatal.total() == NEVER_FITS:
                fix = "Make `generate` fit the configuration's fields."
                raise AuthorError(f"In generated numbers, {refusal}", fix) from refusal
            continue
        flaws = _until_fatal(quick_flaws(problem))
        is_poor = bool(flaws)
        if not is_poor or (exercise.insists and not flaws[-1].is_fatal):
            flaws += _until_fatal(slow_flaws(exercise, problem))
        if not flaws:
            return problem
        if flaws[-1].is_fatal:
            fatal[flaws[-1].reason] += 1
            continue
        (poor if is_poor else fair).append((sum(flaw.weight for flaw in flaws), problem))
        if len(poor) >= QUICK_TRIES or len(fair) >= max(2, SLOW_TRIES * share):
            break
    if fair or poor:
        return min(fair or poor, key=lambda candidate: candidate[0])[1]
    most_often = fatal.most_common(1)[0][0].removeprefix("config: ").rstrip(".")
    raise AuthorError(
        f"None of {exercise.most_draws} draws was worth setting; most often, {most_often}.",
        "Change `generate`, or list a mistake that cannot show in `may_hide`."
        if exercise.insists
        else "Change the ranges in `vary` or the condition, or use the variant `default`.",
    )


def _until_fatal(flaws: Iterator[Flaw]) -> list[Flaw]:
    found = []
    with np.errstate(all="ignore"):
        for flaw in flaws:
            found.append(flaw)
            if flaw.is_fatal:
                break
    return found


def quick_flaws(problem: Problem) -> Iterator[Flaw]:
    for reason in problem.work.pitfalls:
        yield Flaw(reason, is_fatal=True)
    for step in problem.steps:
        for pitfall, is_declared in step.pitfalls():
            yield Flaw(f"{pitfall} in {step.name}", is_declared)
    for step in problem.asked:
        if step.node.gradient and np.abs(step.key).max() < 1e-9:
            if step.node.gradient[1] in _rivals(problem):
                continue
            yield Flaw(f"the gradient vanishes in {step.name}", is_fatal=False)


def _rivals(problem: Problem) -> set[Node]:
    """The values that feed a choice between two numbers, such as `maximum(a, b)`.

    The side that loses has no gradient in any draw, and that is what such a problem teaches.
    """
    waiting = [
        arg
        for step in problem.forward_steps
        for call in step.call.calls
        if call.operation in (maximum, minimum) and not call.shape
        if all(isinstance(arg, Node) for arg in call.args)
        for arg in call.args
    ]
    found: set[Node] = set()
    while waiting:
        if (node := waiting.pop()) not in found:
            found.add(node)
            if isinstance(node, Call | Read):
                waiting += node.leaves if isinstance(node, Call) else node.call.leaves
    return found


def slow_flaws(exercise: Exercise[Any], problem: Problem) -> Iterator[Flaw]:
    whole = problem.asking_all()
    if problem.needs_more_decimals() or whole.needs_more_decimals():
        yield Flaw("the numbers need more than the usual decimals", is_fatal=False, weight=4)
    if problem.warnings() or whole.warnings():
        yield Flaw("rounding makes a tolerance too wide", exercise.insists, weight=8)
    declared = {twin.mistake for twin in problem.twins if not twin.inferred}
    for mistake in hidden_mistakes(problem):
        if mistake not in exercise.may_hide:
            is_fatal = exercise.insists and mistake in declared
            yield Flaw(f"the mistake {mistake} would not show", is_fatal, 1 + (mistake in declared))
