"""Works out what a regrade would change for one student. Nothing here writes to the database."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Text, bindparam, select, type_coerce

from grader.errors import AuthorError, InputError
from grader.reading import any_effort
from grader.services.assignments.model import AssignedProblem, Assignment
from grader.services.attempts.marks import (
    IS_CURRENT_MARK,
    Mark,
    amend_voids,
    mark_answers,
    with_changes,
    with_earlier_voids,
    with_voids,
)
from grader.services.attempts.unfinished import mark_unfinished
from grader.services.base.paging import batches
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.coursework.worksheets import Worksheet, pose_worksheet
from grader.services.exercises import Posed
from grader.services.grades.records import Record
from grader.services.grades.rule import GradeStatus, derive_grade
from grader.storage.tables import attempts, marks, worksheets

COUNTS = (
    *("remarked", "newly_marked", "kept_higher", "below_marker", "unfit"),  # attempts
    *("raised", "lowered", "skipped"),  # students
)


# What new marks do to a grade


@dataclass(frozen=True)
class RegradeOptions:
    """A job's parameters. With a `step`, nothing is marked again: it is voided or restored."""

    apply: bool = False
    only_raise: bool = False
    problem: str | None = None
    step: str | None = None
    restored: bool | None = None
    # What a preview relied on, and the id of the last attempt when it began.
    fingerprint: str | None = None
    newest_attempt: int = 0
    # The id of the preview that this job applies.
    preview: int | None = None


@dataclass(frozen=True)
class Unfit:
    """An attempt that the current exercise cannot mark. It keeps its old mark."""

    attempt_id: int
    problem: str
    cause: str


@dataclass(frozen=True)
class PlannedChange:
    """`marks` are those to add, by attempt. `record` is the student's record with them."""

    marks: Mapping[int, Mark]
    record: Record
    before: float | None
    after: float | None
    counts: Counter[str]
    below_marker: Sequence[int]  # attempts in which staff give a step less than the marker does


def plan_change(
    assignment: Assignment, options: RegradeOptions, record: Record, new: Mapping[int, Mark]
) -> PlannedChange:
    """`new` holds the marks that differ from the current ones."""
    accepted = _never_lower(assignment, record, new) if options.only_raise else new
    marked = _with_marks(record, accepted)
    before, after = (_points(assignment, each) for each in (record, marked))
    first = sum(attempt.score is None and attempt.id in accepted for attempt in record.attempts)
    # A void adds a mark even where the score must stay, so that later voids build on it.
    held = (
        sum(m.is_kept_higher for m in accepted.values())
        if options.step and options.only_raise
        else 0
    )
    counts = Counter(
        remarked=len(accepted) - first - held,
        newly_marked=first,
        kept_higher=len(new) - len(accepted) + held,
    )
    below = [] if options.step else [key for key, mark in accepted.items() if mark.is_below_marker]
    counts["below_marker"] = len(below)
    if before != after:
        counts["lowered" if (after or 0) < (before or 0) else "raised"] += 1
    return PlannedChange(accepted, marked, before, after, counts, below)


def _never_lower(
    assignment: Assignment, record: Record, new: Mapping[int, Mark]
) -> dict[int, Mark]:
    accepted: dict[int, Mark] = {}
    # Newest first: where the last attempt counts, marking one can lower the grade by itself.
    for attempt in reversed(record.attempts):
        mark = new.get(attempt.id)
        if mark is None or (mark.score or 0) < (attempt.score or 0):
            continue
        tried = accepted | {attempt.id: mark}
        if attempt.score is not None or (
            _earned(assignment, _with_marks(record, tried))
            >= _earned(assignment, _with_marks(record, accepted))
        ):
            accepted = tried
    return accepted


def _points(assignment: Assignment, record: Record) -> float | None:
    """While words await marking, a regrade still shows what it does to the points so far."""
    grade = derive_grade(assignment, record)
    return _earned(assignment, record) if grade.status is GradeStatus.INCOMPLETE else grade.points


def _earned(assignment: Assignment, record: Record) -> float:
    return sum(problem.so_far or 0 for problem in derive_grade(assignment, record).problems)


def _with_marks(record: Record, marks: Mapping[int, Mark]) -> Record:
    attempts = (
        attempt._replace(score=marks[attempt.id].score) if attempt.id in marks else attempt
        for attempt in record.attempts
    )
    return replace(record, attempts=tuple(attempts))


# Marking again, on the numbers that the student saw


_READ_AHEAD = 10
_SUMMARY = ("score", "first_error", "voids", "changes", "exercise_version", "marking_version")
# Read as text, since parsing is costly and a mark whose summary differs needs none.
_BULKY = (worksheets.c.config, worksheets.c.asked, marks.c.steps, marks.c.evidence)


@dataclass(frozen=True)
class Remarked:
    """`read` maps each attempt to the mark id that was read. `marks` holds the changed marks."""

    read: Mapping[int, int]
    marks: Mapping[int, Mark]
    unfit: Sequence[Unfit]
    looked_at: int


def work_of(
    connection: Connection, assignment_id: int, enrolment_ids: Sequence[int]
) -> Iterator[tuple[int, list[Any]]]:
    """Each student's rows for `remark`. They are read a few students ahead."""
    for students in batches(enrolment_ids, _READ_AHEAD):
        work: dict[int, list[Any]] = {who: [] for who in students}
        for row in connection.execute(_WORK, {"assignment": assignment_id, "students": students}):
            work[row.enrolment_id].append(row)
        yield from work.items()


def remark(
    site: Site, assignment: Assignment, options: RegradeOptions, rows: Sequence[Any]
) -> Remarked:
    new, unfit, looked_at, now = {}, [], 0, site.clock()
    for problem in assignment.problems:
        theirs = [row for row in rows if row.problem_id == problem.id]
        if not theirs or options.problem not in (None, problem.slug):
            continue
        outcomes = (
            _marked_again(site, problem, theirs, now)
            if options.step is None
            else (_reweighed(row, problem, options, now) for row in theirs)
        )
        looked_at += len(theirs)
        for row, outcome in zip(theirs, outcomes, strict=True):
            if isinstance(outcome, str):
                unfit.append(Unfit(row.id, problem.slug, outcome))
            elif _differs(outcome, row):
                new[row.id] = outcome
    return Remarked({row.id: row.mark_id for row in rows}, new, unfit, looked_at)


def _differs(new: Mark, row: Any) -> bool:
    return any(getattr(new, name) != getattr(row, name) for name in _SUMMARY) or (
        (new.steps, new.evidence) != (_parsed(row.steps), _parsed(row.evidence))
    )


def _parsed(text: str | None) -> Any:
    return None if text is None else json.loads(text)


def _marked_again(
    site: Site, problem: AssignedProblem, rows: Sequence[Any], now: datetime
) -> Iterable[Mark | str]:
    """A mark for each attempt, or the reason why there is none."""
    usual = Worksheet(_parsed(rows[0].config), _parsed(rows[0].asked), rows[0].decimals)
    # After a merge or a detach, some attempts have a worksheet of their own.
    for own, on_it in groupby(rows, lambda row: row.worksheet):
        yield from _marked_on(site, problem, Worksheet(**own) if own else usual, list(on_it), now)


def _marked_on(
    site: Site, problem: AssignedProblem, worksheet: Worksheet, rows: Sequence[Any], now: datetime
) -> Iterable[Mark | str]:
    try:
        posed = pose_worksheet(site, problem, worksheet)
    except AuthorError as error:
        yield from [error.cause] * len(rows)
        return
    for row in rows:
        try:
            with any_effort():
                mark = _mark_of(posed, row, now)
        except InputError as error:
            yield str(error)
        else:
            kept = with_changes(mark, row.changes) if row.changes else mark
            yield mark.fault or with_earlier_voids(kept, row.voids)


def _mark_of(posed: Posed, row: Any, now: datetime) -> Mark:
    if row.collected_at:
        return mark_unfinished(posed, row.answers, now)
    # Other blank answers have a score only if they were entered from a paper.
    return mark_answers(posed, row.answers, now, may_be_blank=row.score is not None)


def _reweighed(row: Any, problem: AssignedProblem, options: RegradeOptions, now: datetime) -> Mark:
    """Void or restore the step using only the stored mark, so that nothing else changes."""
    assert options.step is not None
    old = from_row(
        Mark, row, marked_at=now, steps=_parsed(row.steps), evidence=_parsed(row.evidence)
    )
    restored = options.step not in problem.voided
    if options.restored not in (None, restored):
        return old  # A later job does the opposite.
    voids = amend_voids(
        old.voids or (), options.step, restored=restored, only_raise=options.only_raise
    )
    return with_voids(old, voids)


_WORK = (
    select(
        *attempts.c["id", "enrolment_id", "problem_id", "answers", "worksheet", "collected_at"],
        *marks.c["fault", *_SUMMARY],
        marks.c.id.label("mark_id"),
        worksheets.c.decimals,
        *(type_coerce(column, Text).label(column.name) for column in _BULKY),
    )
    .join_from(attempts, marks, IS_CURRENT_MARK)
    .outerjoin(
        worksheets,
        (worksheets.c.problem_id == attempts.c.problem_id)
        & (worksheets.c.enrolment_id == attempts.c.enrolment_id),
    )
    .where(
        attempts.c.assignment_id == bindparam("assignment"),
        attempts.c.enrolment_id.in_(bindparam("students")),
    )
)
