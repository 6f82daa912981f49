"""Names the mistake that gives exactly the numbers that a student wrote.

A *twin* is a known-wrong way to work out one step, such as a softmax with no mask. Each is tried at
the wrong step, and at the earlier steps that the student did not show. If none fits, the answer is
tried for a *writing mistake*, such as a lost sign, which can happen at any step.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass

import numpy as np

from grader.engine import Array
from grader.engine.graph import Call
from grader.marking.drift import Drift
from grader.marking.problem import Problem
from grader.marking.replay import Replay, overlay, run_safely
from grader.marking.rounding import nearest_by_habit
from grader.marking.tolerance import Mask, agree, margin
from grader.sdk.steps import Step, Twin

NEAR_MISS = 15  # margins; only this close is a twin's own drift worth its cost
BY_HABIT = 100  # margins; and only this close are habits of rounding tried on it

# What each writing mistake makes of a step's right values.
WRITING_MISTAKES: dict[str, Callable[[Array], Array]] = {
    "transposed-answer": lambda key: key.T if key.shape == key.T.shape else key,
    "sign-slip": np.negative,
    "percent-as-number": lambda key: 100 * key,
    "too-few-decimals": lambda key: key.round(1),
}


@dataclass(frozen=True)
class Suspect:
    """One mistake, made in one place or repeated in several."""

    mistake: str
    swaps: Mapping[str, Call]
    inferred: bool

    @property
    def places(self) -> set[tuple[str, str]]:
        return {(self.mistake, step) for step in self.swaps}


def find_culprits(
    problem: Problem, replay: Replay, step: Step, answer: Array, tolerance: Array, dropped: Set[str]
) -> list[Suspect]:
    """The suspects that reproduce `answer`. Steps in `dropped` were shown, but not replayed."""
    expected = replay.expected(step)
    # With few options, many earlier mistakes would give the same choice by chance.
    unseen = {s.name: s for s in ([step] if step.options else replay.unseen_steps(step, dropped))}
    blank = np.isnan(answer)
    near, widest = (tolerance + far * margin(problem.decimals) for far in (NEAR_MISS, BY_HABIT))

    def fits(value: Array, within: Array | float) -> bool:
        return bool((agree(answer, value, within) | blank).all())

    def reproduces(suspect: Suspect) -> bool:
        value = _result_of(suspect, replay, list(unseen.values()))
        if value is None or not fits(value, widest):
            return False
        if agree(value, expected, tolerance).all():
            return False  # the mistake makes no difference here
        if fits(value, tolerance):
            return True
        # The student may have rounded on the way, at earlier steps or inside this one.
        mistaken, decimals = Replay(replay.steps, replay.given, suspect.swaps), problem.decimals
        drift = Drift(mistaken, decimals)
        if fits(value, near) and fits(
            value, problem.tolerance(step, mistaken.expected(step), drift)
        ):
            return True
        return problem.stated_tolerance(step) is None and fits(
            nearest_by_habit(mistaken, step, answer, decimals), margin(decimals)
        )

    suspects = _suspects([twin for twin in problem.twins if twin.step in unseen])
    suspects = (suspect for suspect in suspects if not (step.options and suspect.inferred))
    return list(filter(reproduces, suspects))


def sole_mistake(culprits: list[Suspect], named_before: Set[str | None]) -> str | None:
    """A guess between two would mislead half the time, unless the student has made one already."""
    declared = [culprit for culprit in culprits if not culprit.inferred]
    mistakes = {culprit.mistake for culprit in declared or culprits}
    mistakes = {mistake for mistake in mistakes if mistake in named_before} or mistakes
    return mistakes.pop() if len(mistakes) == 1 else None


def _suspects(twins: list[Twin]) -> Iterator[Suspect]:
    """Each twin alone, then at the same step of every layer, then wherever it can be."""
    forms: dict[tuple[str, object], list[Twin]] = defaultdict(list)
    for twin in twins:
        forms[twin.mistake, None if twin.inferred else twin.call.operation.function].append(twin)
    for (mistake, form), places in forms.items():
        in_each_layer = [
            tuple(twin for twin in places if _role(twin) == _role(place)) for place in places
        ]
        for group in dict.fromkeys([*zip(places), *in_each_layer, tuple(places)]):
            yield Suspect(mistake, {twin.step: twin.call for twin in group}, form is None)


def _role(twin: Twin) -> str:
    """`norm`, for `layer2.norm`."""
    return twin.step.rpartition(".")[2]


def _result_of(suspect: Suspect, replay: Replay, unseen: list[Step]) -> Array | None:
    """Only what the mistake touches is run again."""
    values, touched, result = dict(replay.values), set[str](), None
    for step in unseen:
        call = suspect.swaps.get(step.name, step.call)
        if step.name in suspect.swaps or not touched.isdisjoint(call.reads):
            result = run_safely(call, values)
            if result is None:
                return None
            values[step.name] = overlay(result, replay.given.get(step.name))
            touched.add(step.name)
    return result


def name_writing_mistake(
    answer: Array, expected: Array, tolerance: Array, wrong: Mask, decimals: int
) -> str | None:
    """One writing mistake must explain all the wrong cells."""
    if wrong.sum() > 1 and _is_transposed(answer, expected, tolerance):
        return "transposed-answer"
    written, expected, tolerance = answer[wrong], expected[wrong], tolerance[wrong]
    if agree(written, -expected, tolerance).all():
        return "sign-slip"
    if (np.abs(expected) <= 1).all() and _are_percentages(written, expected, tolerance):
        return "percent-as-number"
    if any(_are_cut_short(written, expected, tolerance, kept) for kept in range(decimals)):
        return "too-few-decimals"
    return None


def _is_transposed(answer: Array, expected: Array, tolerance: Array) -> bool:
    if answer.ndim != 2 or answer.shape != answer.T.shape:
        return False
    return bool((agree(answer, expected.T, tolerance.T) | np.isnan(answer)).all())


def _are_percentages(written: Array, expected: Array, tolerance: Array) -> bool:
    telling = np.abs(expected) > 2 * tolerance  # or any small number would be one
    return bool((telling & agree(written / 100, expected, tolerance)).all())


def _are_cut_short(written: Array, expected: Array, tolerance: Array, kept: int) -> bool:
    """Rounded to `kept` decimals."""
    if kept == 0 and written.size > 1 and np.ptp(written) == 0:
        return False  # more likely a guess
    nearest = agree(written, expected, 0.5 * 10.0**-kept + tolerance)
    return bool((nearest & (written == written.round(kept))).all())
