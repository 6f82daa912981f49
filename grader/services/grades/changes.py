"""The one door through which every change to a grade is announced, in the change's transaction."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, bindparam, insert, select, update

from grader.services.assignments.model import Assignment
from grader.services.assignments.store import load_assignment
from grader.services.grades.records import Announced, Record, batches, load_records
from grader.services.grades.rule import GradeStatus, derive_grade
from grader.services.lms.debts import HAS_LINKS, owe_grade
from grader.storage.statements import Prebuilt
from grader.storage.tables import grade_changes, standings

Cause = Literal["attempt", "regrade", "override", "extension", "policy", "excusal", "void"]


def publish_grades(
    connection: Connection,
    assignment_id: int,
    cause: Cause,
    now: datetime,
    enrolment_ids: Collection[int] | None = None,
) -> None:
    """Call this last, after writing anything that may move these grades, or all of them.

    It locks each student before it reads their work, so a racing submission is never missed.
    """
    locked = lock_standings(connection, assignment_id, enrolment_ids)
    assignment = load_assignment(connection, assignment_id)
    for batch in batches(locked):
        for record in load_records(connection, assignment_id, batch).values():
            announce(connection, assignment, record, cause, now)


def lock_standings(
    connection: Connection, assignment_id: int, enrolment_ids: Collection[int] | None
) -> Sequence[int]:
    """Lock these students, or all. Gives those who have a standing."""
    query = select(standings.c.enrolment_id).where(standings.c.assignment_id == assignment_id)
    if enrolment_ids is not None:
        query = query.where(standings.c.enrolment_id.in_(list(enrolment_ids)))
    # Always in the same order, or two such transactions could wait for each other.
    return connection.scalars(query.order_by(standings.c.enrolment_id).with_for_update()).all()


def announce(
    connection: Connection, assignment: Assignment, record: Record, cause: Cause, now: datetime
) -> None:
    """If the grade has moved, tell the feed and owe any LMS. The caller holds the record's lock."""
    grade = derive_grade(assignment, record)
    out_of = None if grade.points is None else grade.out_of
    news = Announced(grade.points, out_of, grade.status is GradeStatus.EXCUSED)
    if news == record.announced:
        return
    remembered = _REMEMBER.first(
        connection,
        assignment=assignment.id,
        enrolment=record.enrolment_id,
        announced_points=news.points,
        announced_out_of=news.out_of,
        announced_excused=news.excused,
    )
    _APPEND.all(
        connection,
        course_id=assignment.course_id,
        assignment_id=assignment.id,
        enrolment_id=record.enrolment_id,
        points=grade.points,
        out_of=grade.out_of,
        status=grade.status.value,
        cause=cause,
        changed_at=now,
    )
    if remembered.has_links:
        owe_grade(connection, assignment.id, record.enrolment_id, now)


_REMEMBER = Prebuilt(
    update(standings)
    .where(
        standings.c.assignment_id == bindparam("assignment"),
        standings.c.enrolment_id == bindparam("enrolment"),
    )
    .returning(HAS_LINKS.label("has_links"))
)
_APPEND = Prebuilt(insert(grade_changes).inline())
