"""Reads a class's work on one assignment."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, select

from grader.services.attempts.marks import IS_CURRENT_MARK
from grader.services.grades.records import batches
from grader.services.roster.model import IS_CURRENT_STUDENT
from grader.storage.tables import attempts, enrolments, marks

Usernames = Mapping[int, str]


def real_students(connection: Connection, course_id: int) -> Usernames:
    """By enrolment. Those who were dropped, and an LMS's test student, are left out."""
    query = select(*enrolments.c["id", "username"]).where(
        enrolments.c.course_id == course_id, IS_CURRENT_STUDENT, ~enrolments.c.is_test
    )
    return {row.id: row.username for row in connection.execute(query.order_by(enrolments.c.id))}


def marked_attempts(
    connection: Connection, assignment_id: int, problem_id: int, students: Usernames
) -> Iterator[list[Any]]:
    """Each student's marked attempts, oldest first. A few hundred students are held at a time."""
    query = (
        select(
            *attempts.c["id", "enrolment_id", "digest"], *marks.c["score", "first_error", "steps"]
        )
        .join_from(attempts, marks, IS_CURRENT_MARK)
        .where(attempts.c.assignment_id == assignment_id, attempts.c.problem_id == problem_id)
        .where(marks.c.score.is_not(None))
        .order_by(*attempts.c["enrolment_id", "assignment_id", "id"])
    )
    for batch in batches(list(students)):
        theirs: dict[int, list[Any]] = {}
        for row in connection.execute(query.where(attempts.c.enrolment_id.in_(batch))):
            theirs.setdefault(row.enrolment_id, []).append(row)
        yield from theirs.values()


def cells_of(value: object) -> Sequence[Any]:
    """Row by row, from a step's nested lists."""
    if isinstance(value, list):
        return [cell for item in value for cell in cells_of(item)]
    return [value]
