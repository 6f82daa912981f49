"""Finds which known mistakes would show in a student's answers, on one set of numbers."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from grader.engine import Array
from grader.marking import Problem
from grader.marking.diagnosis import WRITING_MISTAKES, name_writing_mistake
from grader.marking.replay import Replay, run_safely
from grader.marking.tolerance import agree
from grader.sdk.steps import Step, Twin

# Values this many tolerances apart stay different, however either of them is rounded.
CLEAR_GAP = 3
# An inferred mistake is tried in at most this many places, since each costs a replay.
MOST_SAMPLED = 12


@dataclass(frozen=True, eq=False)
class Symptom:
    """The first asked step at which a mistake shows, and what it gives there."""

    twin: Twin
    step: Step
    value: Array


def hidden_mistakes(problem: Problem) -> list[str]:
    """The mistakes that, wherever they are made, change no asked step or look like another."""
    twins = applicable_twins(problem)
    showing = {symptom.twin.mistake for symptom in _telling(problem, twins)}
    return sorted({twin.mistake for twin in twins} - showing)


def would_show(problem: Problem, mistake: str) -> bool:
    """Whether a student who made this mistake on these numbers would be told of it."""
    if mistake not in WRITING_MISTAKES:
        return any(symptom.twin.mistake == mistake for symptom in telling_symptoms(problem))
    for step in (step for step in problem.asked if step.kind == "numeric"):
        answer, tolerance = (
            np.asarray(WRITING_MISTAKES[mistake](step.key)),
            problem.key_tolerances[step.name],
        )
        wrong = ~agree(answer, step.key, CLEAR_GAP * tolerance)
        if (
            wrong.any()
            and name_writing_mistake(answer, step.key, tolerance, wrong, problem.decimals)
            == mistake
        ):
            return True
    return False


def applicable_twins(problem: Problem) -> list[Twin]:
    """The twins that fit these shapes and settings. A 2 × 1 matrix cannot be read transposed."""
    keys = problem.work.keys
    with np.errstate(all="ignore"):
        return [twin for twin in problem.twins if run_safely(twin.call, keys) is not None]


def telling_symptoms(problem: Problem) -> list[Symptom]:
    """The symptoms that identify their mistake, because no other mistake gives the same value."""
    return _telling(problem, applicable_twins(problem))


def _telling(problem: Problem, twins: list[Twin]) -> list[Symptom]:
    with np.errstate(all="ignore"):
        found = [_symptom(problem, twin) for twin in _sample(twins)]
    symptoms = [symptom for symptom in found if symptom]
    return [
        symptom
        for symptom in symptoms
        if not any(
            other.twin.mistake != symptom.twin.mistake
            and other.step is symptom.step
            and (symptom.twin.inferred or not other.twin.inferred)
            and _alike(problem, symptom.step, symptom.value, other.value)
            for other in symptoms
        )
    ]


def _sample(twins: list[Twin]) -> list[Twin]:
    """Keep a few places of each inferred mistake, since a long recurrence has one at every step."""
    places = defaultdict(list)
    for twin in twins:
        places[twin.mistake].append(twin)
    kept = {twin for alike in places.values() for twin in alike[:: len(alike) // MOST_SAMPLED + 1]}
    return [twin for twin in twins if twin in kept or not twin.inferred]


def _symptom(problem: Problem, twin: Twin) -> Symptom | None:
    replay = Replay(problem.steps, swaps={twin.step: twin.call})
    for step in problem.asked:
        value = replay.expected(step)
        if value is step.key or step.kind == "open" or (step.options and twin.step != step.name):
            continue
        if not agree(value, step.key, problem.key_tolerances[step.name] / CLEAR_GAP).all():
            return None if _alike(problem, step, value, step.key) else Symptom(twin, step, value)
    return None


def _alike(problem: Problem, step: Step, one: Array, other: Array) -> bool:
    return bool(agree(one, other, CLEAR_GAP * problem.key_tolerances[step.name]).all())
