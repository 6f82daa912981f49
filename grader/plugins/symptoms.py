"""Which of an exercise's known mistakes a set of numbers would bring to light."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from grader.engine import Array
from grader.marking import Problem
from grader.marking.replay import Replay, run_safely
from grader.marking.tolerance import agree
from grader.sdk.steps import Step, Twin

PLAINLY = 3  # tolerances: a difference that no rounding, of the key or the twin, can close
MOST_SAMPLED = 12  # places of one inferred mistake; each costs a replay


@dataclass(frozen=True, eq=False)
class Symptom:
    """The first asked step at which a mistake shows, and what it gives there."""

    twin: Twin
    step: Step
    value: Array


def hidden_mistakes(problem: Problem) -> list[str]:
    """Those that change no asked step, or look like another mistake, wherever they are made."""
    showing = {symptom.twin.mistake for symptom in telling_symptoms(problem)}
    return sorted({twin.mistake for twin in applicable_twins(problem)} - showing)


def applicable_twins(problem: Problem) -> list[Twin]:
    """Those that fit these shapes and settings: a 2 × 1 matrix cannot be read transposed."""
    keys = {step.name: step.key for step in problem.steps}
    with np.errstate(all="ignore"):
        return [twin for twin in problem.twins if run_safely(twin.call, keys) is not None]


def telling_symptoms(problem: Problem) -> list[Symptom]:
    """Those that no other mistake gives."""
    with np.errstate(all="ignore"):
        found = [_symptom(problem, twin) for twin in _sample(applicable_twins(problem))]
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
    """A long recurrence allows the same mistake at every step, and a few of them tell enough."""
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
        if not agree(value, step.key, problem.key_tolerances[step.name] / PLAINLY).all():
            return None if _alike(problem, step, value, step.key) else Symptom(twin, step, value)
    return None


def _alike(problem: Problem, step: Step, one: Array, other: Array) -> bool:
    return bool(agree(one, other, PLAINLY * problem.key_tolerances[step.name]).all())
