"""Patterns in a class's answers. They are evidence for a person to weigh, and move no grade."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from grader.services.assignments.store import find_assignment
from grader.services.callers import Caller
from grader.services.insight.borrowing import Borrowed, borrowed_answers, load_keys
from grader.services.insight.work import marked_attempts, real_students
from grader.services.rights import Right, authorize
from grader.services.site import Site

FEWEST_STUDENTS = 3
SHARED_BY = 0.1  # of the students who attempted the problem
FAILED_BY = 0.5

Work = Sequence[Sequence[Any]]


@dataclass(frozen=True)
class SharedAnswer:
    """The same wrong values from many. With a `mistake` named, the key is less in doubt."""

    step: str
    answer: object
    mistake: str | None
    students: int
    attempt_id: int


@dataclass(frozen=True)
class DoubtfulStep:
    """Most got it wrong at their first try. A wrong key shows so where all numbers differ."""

    step: str
    students: int
    attempt_id: int


@dataclass(frozen=True)
class ProblemFlags:
    slug: str
    attempted: int
    shared_answers: tuple[SharedAnswer, ...]
    doubtful_steps: tuple[DoubtfulStep, ...]
    borrowed_answers: tuple[Borrowed, ...]


def assignment_flags(site: Site, caller: Caller, course: str, slug: str) -> list[ProblemFlags]:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_WORK)
        assignment = find_assignment(site, connection, access.course.id, slug)
        students = real_students(connection, access.course.id)
        found = []
        for problem in assignment.problems:
            work = list(marked_attempts(connection, assignment.id, problem.id, students))
            keys = load_keys(site, connection, problem, students)
            borrowed = borrowed_answers(keys, work, students)
            shared, doubtful = _shared(work, problem.voided), _doubtful(work, problem.voided)
            found.append(ProblemFlags(problem.slug, len(work), shared, doubtful, borrowed))
    return found


def _shared(work: Work, voided: Sequence[str]) -> tuple[SharedAnswer, ...]:
    givers = defaultdict[tuple[str, str], dict[int, Any]](dict)
    for row in (row for theirs in work for row in theirs if row.first_error):
        for name, step in row.steps.items():
            if step["status"] == "wrong" and name not in voided:
                givers[name, json.dumps(step["read"])].setdefault(row.enrolment_id, row)
    found = []
    for (name, _), rows in givers.items():
        if len(rows) >= max(FEWEST_STUDENTS, SHARED_BY * len(work)):
            row = next(iter(rows.values()))
            step = row.steps[name]
            found.append(SharedAnswer(name, step["read"], step["mistake"], len(rows), row.id))
    return tuple(sorted(found, key=lambda shared: -shared.students))


def _doubtful(work: Work, voided: Sequence[str]) -> tuple[DoubtfulStep, ...]:
    failed, example = Counter[str](), dict[str, int]()
    for first, *_ in work:
        for name, step in first.steps.items():
            if step["status"] == "wrong" and name not in voided:
                failed[name] += 1
                example.setdefault(name, first.id)
    return tuple(
        DoubtfulStep(name, count, example[name])
        for name, count in failed.most_common()
        if count >= FEWEST_STUDENTS and count > FAILED_BY * len(work)
    )
