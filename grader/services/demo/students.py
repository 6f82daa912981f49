"""How a simulated student works: with rounding, slips, known mistakes, blanks and retries."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random

import numpy as np

from grader.marking import Answers, Problem
from grader.marking.cells import plain_values
from grader.plugins.check.students import work_through as work_through
from grader.plugins.symptoms import applicable_twins
from grader.services.assignments.model import Assignment
from grader.services.demo.syllabus import MAX_ATTEMPTS

_MEAN_HEAD_START = 30  # hours before the deadline


@dataclass(frozen=True)
class Habits:
    """Each is a probability."""

    errs: float
    skips: float
    is_late: float
    retries: float


_KINDS = {
    Habits(errs=0.15, skips=0.01, is_late=0.02, retries=0.95): 45,
    Habits(errs=0.45, skips=0.04, is_late=0.08, retries=0.75): 38,
    Habits(errs=0.85, skips=0.10, is_late=0.20, retries=0.80): 14,
    Habits(errs=0.50, skips=1.00, is_late=0.00, retries=0.00): 3,
}


def habits_of(random: Random) -> Habits:
    return random.choices(list(_KINDS), list(_KINDS.values()))[0]


def sits_down_at(assignment: Assignment, habits: Habits, random: Random) -> datetime:
    assert assignment.opens
    assert assignment.due
    if random.random() < habits.is_late:
        return assignment.due + timedelta(hours=random.uniform(0.1, 36))
    head_start = timedelta(hours=random.expovariate(1 / _MEAN_HEAD_START))
    return max(assignment.opens, assignment.due - head_start)


def tries(problem: Problem, habits: Habits, random: Random) -> Iterator[dict[str, str]]:
    """What is typed at each attempt, until it is right or the student gives up."""
    for _ in range(MAX_ATTEMPTS):
        if random.random() >= habits.errs:
            yield faultless(problem)
            return
        yield _typed(problem, _flawed(problem, random))
        if random.random() >= habits.retries:
            return


def faultless(problem: Problem) -> dict[str, str]:
    return _typed(problem, work_through(problem))


@np.errstate(all="ignore")
def _flawed(problem: Problem, random: Random) -> Answers:
    flaw = random.random()
    if flaw < 0.55 and (twins := applicable_twins(problem)):
        # A class has its favourite mistakes.
        [twin] = random.choices(twins, [1 / rank for rank in range(1, len(twins) + 1)])
        return work_through(problem, swaps={twin.step: twin.call})
    if flaw < 0.92 or len(problem.asked) == 1:
        step = random.choice(problem.asked)
        slip = np.zeros(step.shape)
        unit = 1 if (step.key == step.key.round()).all() else 0.1
        slip.flat[random.randrange(slip.size)] = unit * random.choice([-2, -1, 1, 2])
        return work_through(problem, slips={step.name: slip})
    return dict(list(work_through(problem).items())[:-1])


def _typed(problem: Problem, answers: Answers) -> dict[str, str]:
    return {
        step.name: str(plain_values(step, answers[step.name].round(problem.decimals)))
        for step in problem.asked
        if step.name in answers
    }
