"""Patterns in a class's answers. They are evidence for a person to weigh, and change no grade.

Copy detection finds answers that fit another student's numbers and not the student's own. It marks
nothing: each worksheet is solved once, and an answer is looked up among the answer keys.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from grader.errors import AuthorError
from grader.marking.tolerance import agree, margin
from grader.services.assignments.model import (
    PER_STUDENT,
    AssignedProblem,
    Assignment,
    find_assignment,
)
from grader.services.base.paging import batches
from grader.services.base.rights import Caller, Right, authorize
from grader.services.base.site import Cache, Site
from grader.services.coursework.worksheets import Worksheet, pose_worksheet
from grader.services.insight.summary import STUDENTS_HELD, Usernames, marked_attempts, real_students
from grader.storage.tables import worksheets

# Below these, small whole numbers match somebody's by chance.
FEWEST_WRONG_CELLS = 2
FEWEST_VALUES = 3  # distinct, and not 0
MOST_SOURCES = 3
_ROUNDING = 5  # units of the last decimal
_WIDEST = 0.5

Cell = tuple[str, int]


# Copy detection


@dataclass(frozen=True)
class SuspectedCopy:
    """An attempt that may be copied.

    `fits` names the students whose answer key it matches, or who sent the same answers and scored
    higher.
    """

    username: str
    attempt_id: int
    score: float
    cells: int
    fits: tuple[str, ...]


@dataclass(frozen=True)
class AnswerKeys:
    """Every student's exact value for each cell, in the order of `owners`. NaN matches nothing."""

    owners: NDArray[np.int64]
    by_cell: Mapping[Cell, NDArray[np.float64]]
    tolerance: float

    def fitting(self, answer: Mapping[Cell, float]) -> set[int]:
        """The students whose answer key matches this answer in every cell."""
        left = np.arange(len(self.owners))
        for cell, value in answer.items():
            if cell in self.by_cell:
                left = left[agree(np.asarray(value), self.by_cell[cell][left], self.tolerance)]
                if not left.size:
                    break
        return set(self.owners[left].tolist()) if self.by_cell.keys() & answer else set()


def load_keys(
    site: Site, connection: Connection, problem: AssignedProblem, students: Usernames
) -> AnswerKeys:
    query = select(worksheets).where(worksheets.c.problem_id == problem.id)
    owners = list(students) if problem.variant == PER_STUDENT else []
    places = {owner: place for place, owner in enumerate(owners)}
    rows = (
        row
        for batch in batches(owners, STUDENTS_HELD)
        for row in connection.execute(query.where(worksheets.c.enrolment_id.in_(batch))).all()
    )
    by_cell = defaultdict[Cell, NDArray[np.float64]](lambda: np.full(len(owners), np.nan))
    tolerance = 0.0
    # A whole class's numbers would push those of students at work out of the shared cache.
    site = replace(site, posed_problems=Cache(1))
    for row in rows:
        with suppress(AuthorError):
            worksheet = Worksheet(row.config, row.asked, row.decimals)
            posed = pose_worksheet(site, problem, worksheet).problem
            tolerance = min(_ROUNDING * margin(posed.decimals), _WIDEST)
            for step in posed.asked:
                if step.kind in ("numeric", "exact"):
                    for index, value in enumerate(step.key.flat):
                        by_cell[step.name, index][places[row.enrolment_id]] = value
    return AnswerKeys(np.array(owners, np.int64), dict(by_cell), tolerance)


def find_copies(
    keys: AnswerKeys, work: Sequence[Sequence[Any]], students: Usernames
) -> tuple[SuspectedCopy, ...]:
    """The attempts that look copied, at most one for each student."""
    senders = defaultdict(list)
    for row in (row for theirs in work for row in theirs):
        senders[row.digest].append(row)
    found = (next(_copies(keys, theirs, senders, students), None) for theirs in work)
    return tuple(filter(None, found)) if keys.by_cell else ()


def _copies(
    keys: AnswerKeys, theirs: Sequence[Any], senders: Mapping[str, list[Any]], students: Usernames
) -> Iterator[SuspectedCopy]:
    for row in filter(_is_unexplained, theirs):
        answer = {
            (name, index): float(value)
            for name, step in row.steps.items()
            for index, value in enumerate(_cells_of(step["read"]))
            if isinstance(value, int | float)
        }
        if len(set(answer.values()) - {0}) < FEWEST_VALUES:
            continue
        # If the original had a slip, the copy matches no answer key, so also compare attempts.
        alike = {each.enrolment_id for each in senders[row.digest] if each.score > row.score}
        sources = sorted((keys.fitting(answer) or alike) - {row.enrolment_id})
        if 0 < len(sources) <= MOST_SOURCES:
            fits = tuple(students[source] for source in sources)
            yield SuspectedCopy(students[row.enrolment_id], row.id, row.score, len(answer), fits)


def _is_unexplained(row: Any) -> bool:
    """Whether the errors are more than one slip or one known mistake would explain."""
    wrong = [step for step in row.steps.values() if step["status"] == "wrong"]
    unnamed = (_cells_of(step["cells"]).count("wrong") for step in wrong if not step["mistake"])
    return len(wrong) > 1 or sum(unnamed) >= FEWEST_WRONG_CELLS


# All the flags of an assignment


FEWEST_STUDENTS = 3
SHARED_BY = 0.1  # of the students who attempted the problem
FAILED_BY = 0.5

Work = Sequence[Sequence[Any]]


@dataclass(frozen=True)
class SharedAnswer:
    """A wrong answer that many students gave.

    Unless it is a known `mistake`, the answer key may be wrong.
    """

    step: str
    answer: object
    mistake: str | None
    students: int
    attempt_id: int


@dataclass(frozen=True)
class DoubtfulStep:
    """A step that most students got wrong at their first try.

    When all students have different numbers, this is how a wrong answer key shows up.
    """

    step: str
    students: int
    attempt_id: int


@dataclass(frozen=True)
class ProblemFlags:
    slug: str
    attempted: int
    shared_answers: tuple[SharedAnswer, ...]
    doubtful_steps: tuple[DoubtfulStep, ...]
    borrowed_answers: tuple[SuspectedCopy, ...]


def assignment_flags(
    site: Site,
    caller: Caller,
    course: str,
    slug: str,
    section: str | None = None,
    problem: str | None = None,
) -> list[ProblemFlags]:
    """Only the `section` is flagged, but its answers may have been copied from anyone."""
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_WORK)
        assignment = find_assignment(site, connection, access.course.id, slug)
        if caller.is_integration:
            assignment.require_released()
        students = real_students(connection, access.course.id)
        chosen = real_students(connection, access.course.id, section) if section else students
        wanted = assignment.problems if problem is None else [assignment.problem(problem)]
        return [_flags(site, connection, assignment, each, students, chosen) for each in wanted]


def _flags(
    site: Site,
    connection: Connection,
    assignment: Assignment,
    problem: AssignedProblem,
    students: Usernames,
    chosen: Usernames,
) -> ProblemFlags:
    attempted = marked_attempts(connection, assignment, problem.id, students)
    work = [list(map(_evidence, theirs)) for theirs in attempted]
    copies = find_copies(load_keys(site, connection, problem, students), work, students)
    work = [theirs for theirs in work if theirs[0].enrolment_id in chosen]
    names = set(chosen.values())
    return ProblemFlags(
        problem.slug,
        len(work),
        _shared(work, problem.voided),
        _doubtful(work, problem.voided),
        tuple(copy for copy in copies if copy.username in names),
    )


class _Evidence(NamedTuple):
    id: int
    enrolment_id: int
    digest: str
    score: float
    first_error: str | None
    steps: Mapping[str, Any]


def _evidence(row: Any) -> _Evidence:
    """A whole class's attempts are held at once, so each keeps only what a flag can rest on."""
    may_be_copied = _is_unexplained(row)
    steps = {
        name: {key: step[key] for key in ("status", "read", "cells", "mistake")}
        for name, step in row.steps.items()
        if may_be_copied or step["status"] == "wrong"
    }
    return _Evidence(row.id, row.enrolment_id, row.digest, row.score, row.first_error, steps)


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


def _cells_of(value: object) -> Sequence[Any]:
    """A step's cells as a flat list, row by row."""
    if isinstance(value, list):
        return [cell for item in value for cell in _cells_of(item)]
    return [value]
