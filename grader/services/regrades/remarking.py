"""Works out one student's new marks, on the numbers that they saw. It writes nothing."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Text, bindparam, select, type_coerce

from grader.errors import AuthorError, InputError
from grader.services.assignments.model import AssignedProblem, Assignment
from grader.services.assignments.worksheets import Worksheet, pose_worksheet
from grader.services.attempts.marks import (
    IS_CURRENT_MARK,
    Mark,
    amend_voids,
    mark_answers,
    voided_steps,
    with_voids,
)
from grader.services.grades.records import batches
from grader.services.regrades.plan import Order, Unfit
from grader.services.rows import from_row
from grader.services.site import Site
from grader.storage.tables import attempts, marks, worksheets

_READ_AHEAD = 10
_SUMMARY = ("score", "first_error", "voids", "exercise_version", "marking_version")
# Read as text, since parsing is costly and a mark whose summary differs needs none.
_BULKY = (worksheets.c.config, worksheets.c.asked, marks.c.steps, marks.c.evidence)


@dataclass(frozen=True)
class Remarked:
    """By attempt: the id of the mark that was read, and the marks that differ."""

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


def remark(site: Site, assignment: Assignment, order: Order, rows: Sequence[Any]) -> Remarked:
    new, unfit, looked_at, now = {}, [], 0, site.clock()
    for problem in assignment.problems:
        theirs = [row for row in rows if row.problem_id == problem.id]
        if not theirs or order.problem not in (None, problem.slug):
            continue
        outcomes = (
            _marked_again(site, problem, theirs, now)
            if order.step is None
            else (_reweighed(row, problem, order, now) for row in theirs)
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
    worksheet = Worksheet(_parsed(rows[0].config), _parsed(rows[0].asked), rows[0].decimals)
    try:
        posed = pose_worksheet(site, problem, worksheet)
    except AuthorError as error:
        yield from [error.cause] * len(rows)
        return
    for row in rows:
        try:
            mark = mark_answers(posed, row.answers, now)
        except InputError as error:
            yield str(error)
        else:
            yield mark.fault or _with_earlier_voids(mark, row)


def _with_earlier_voids(new: Mark, row: Any) -> Mark:
    """A void that was never to lower this attempt's score does not do so in a regrade either."""
    if not row.voids:
        return new
    voids, voided = row.voids, voided_steps(new.voids or ())
    # The two differ where a void or a restore was cut short before it reached this attempt.
    for step in sorted(voided ^ voided_steps(voids)):
        voids = amend_voids(voids, step, restored=step not in voided, only_raise=False)
    return with_voids(new, voids)


def _reweighed(row: Any, problem: AssignedProblem, order: Order, now: datetime) -> Mark:
    """It reads neither the exercise nor today's weights, so it brings in no other change."""
    assert order.step is not None
    old = from_row(
        Mark, row, marked_at=now, steps=_parsed(row.steps), evidence=_parsed(row.evidence)
    )
    restored = order.step not in problem.voided
    if order.restored not in (None, restored):
        return old  # A later job has the opposite order.
    voids = amend_voids(old.voids or (), order.step, restored=restored, only_raise=order.only_raise)
    return with_voids(old, voids)


_WORK = (
    select(
        *attempts.c["id", "enrolment_id", "problem_id", "answers"],
        *marks.c["fault", *_SUMMARY],
        marks.c.id.label("mark_id"),
        worksheets.c.decimals,
        *(type_coerce(column, Text).label(column.name) for column in _BULKY),
    )
    .join_from(attempts, marks, IS_CURRENT_MARK)
    .join(
        worksheets,
        (worksheets.c.problem_id == attempts.c.problem_id)
        & (worksheets.c.enrolment_id == attempts.c.enrolment_id),
    )
    .where(
        attempts.c.assignment_id == bindparam("assignment"),
        attempts.c.enrolment_id.in_(bindparam("students")),
    )
)
