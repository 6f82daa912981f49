"""Each student's own numbers, and ten different answers to them, of which three are wrong."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from random import Random
from typing import Any

import numpy as np

from benchmarks import students
from benchmarks.students import Student
from grader.marking import Problem
from grader.plugins import Catalogue, load_catalogue

NETWORK, TRANSFORMER = "mlp-forward", "tiny-transformer"
ATTEMPTS, WRONG = 10, 3

_WORK = {NETWORK: students.work_network, TRANSFORMER: students.work_transformer}
_MISTAKES = {NETWORK: students.NETWORK_MISTAKES, TRANSFORMER: students.TRANSFORMER_MISTAKES}


@dataclass(frozen=True)
class Paper:
    config: Mapping[str, Any]
    answers: Sequence[Mapping[str, Any]]


def papers(exercise: str, count: int, first: int = 0) -> list[Paper]:
    return [_paper(exercise, seed) for seed in range(first, first + count)]


@cache
def _catalogue() -> Catalogue:
    return load_catalogue(seconds=0)


@cache
def _paper(exercise: str, seed: int) -> Paper:
    plugin = _catalogue().plugins[exercise]
    problem, random = plugin.pose(plugin.configure(seed)), Random(seed)
    right = _answers(exercise, problem, Student(rounds_each_step=True))
    sheets = [right] * (ATTEMPTS - WRONG)
    while len(sheets) < ATTEMPTS:
        sheet = _answers(exercise, problem, _erring(exercise, problem, random))
        errors = np.concatenate([np.abs(sheet[name] - right[name]).ravel() for name in right])
        if np.isfinite(errors).all() and errors.max() > 0.05:
            sheets.append(sheet)
    random.shuffle(sheets)
    return Paper(problem.config, [_unlike_others(sheet, n) for n, sheet in enumerate(sheets)])


def _erring(exercise: str, problem: Problem, random: Random) -> Student:
    """Half make a known mistake, and half a slip that no diagnosis explains."""
    student = Student(rounds_each_step=True)
    if random.random() < 0.5:
        return replace(student, slip=(random.choice(problem.asked).name, 0, 1.0))
    mistake, places = random.choice(_MISTAKES[exercise])
    return replace(student, mistake=mistake, places=places)


def _answers(exercise: str, problem: Problem, student: Student) -> dict[str, students.Array]:
    with np.errstate(all="ignore"):
        _WORK[exercise](problem.config, student)
    return {step.name: student.paper[step.name] for step in problem.asked}


def _unlike_others(sheet: Mapping[str, students.Array], number: int) -> dict[str, Any]:
    """The last step moves by millionths: too little to change a mark, enough to be no repeat."""
    *_, last = sheet
    moved = {**sheet, last: (sheet[last] + number * 1e-6).round(6)}
    return {name: value.tolist() for name, value in moved.items()}
