"""Writes attempts, and reads them back with their current marks."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, and_, bindparam, func, insert, select

from grader.errors import InputError, Message
from grader.services.assignments.terms import extended, is_past
from grader.services.attempts.marks import IS_CURRENT_MARK, Answers, Mark, insert_mark, mark_columns
from grader.services.attempts.model import Attempt
from grader.services.attempts.size import check_size
from grader.services.checks import character_fault, data_fault, refuse
from grader.services.rows import from_row
from grader.storage.statements import Prebuilt
from grader.storage.tables import (
    assignments,
    attempts,
    courses,
    enrolments,
    marks,
    problems,
    standings,
    users,
)

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


def digest(value: object) -> str:
    return hashlib.blake2b(_canonical(value).encode(), digest_size=16).hexdigest()


def check_answers(answers: Answers) -> None:
    """What must hold even for an attempt that is stored without having been read."""
    if not answers:
        raise InputError({"answers": Message("Answer at least one step.")})
    check_size(answers)
    refuse({step: character_fault(step) or data_fault(value) for step, value in answers.items()})


def answers_digest(answers: Answers, mark: Mark) -> str:
    """The same for the same values, however they were typed."""
    if mark.steps is None:
        return typed_digest(answers)
    return digest({name: step["read"] for name, step in mark.steps.items()})


def typed_digest(answers: Answers) -> str:
    """What an attempt is known by if it could not be marked when it came."""
    return digest(["as typed", answers])


def insert_attempt(connection: Connection, mark: Mark, **values: object) -> int:
    """`values` are columns of `attempts`; the others are null."""
    given = {f"new_{name}": values.get(name) for name in _COLUMNS}
    if connection.dialect.name == "postgresql":
        return int(_INSERT_WITH_MARK.first(connection, **given, **mark_columns(mark)).attempt_id)
    attempt_id: int = _INSERT.first(connection, **given).id
    insert_mark(connection, attempt_id, mark)
    return attempt_id


def load_attempts(connection: Connection, ids: Sequence[int]) -> list[Any]:
    """Rows for `as_attempt`, newest first. Rights are the caller's to check."""
    return list(
        connection.execute(_WHOLE.where(attempts.c.id.in_(ids)).order_by(attempts.c.id.desc()))
    )


def as_attempt(row: Any, *, as_staff: bool) -> Attempt:
    late = is_past(extended(row.due, row.extended_due), row.submitted_at)
    attempt = from_row(Attempt, row, late=late)
    return attempt if as_staff or row.feedback is None else attempt.with_feedback(row.feedback)


_COLUMNS = [column.name for column in attempts.c if column.name != "id"]
_NEW = insert(attempts).values({name: bindparam(f"new_{name}") for name in _COLUMNS})
_INSERT = Prebuilt(_NEW.returning(attempts.c.id))
# It saves a round trip, which SQLite does not have.
_INSERT_WITH_MARK = Prebuilt(
    insert(marks)
    .values(attempt_id=select(_NEW.returning(attempts.c.id).cte()).scalar_subquery())
    .returning(marks.c.attempt_id)
)
_WHOLE = (
    select(
        attempts,
        *marks.c["score", "first_error", "steps"],
        func.coalesce(enrolments.c.username, users.c.username).label("username"),
        courses.c.slug.label("course"),
        assignments.c.slug.label("assignment"),
        *assignments.c["feedback", "due"],
        standings.c.due.label("extended_due"),
        problems.c.slug.label("problem"),
    )
    .join_from(attempts, marks, IS_CURRENT_MARK)
    .outerjoin(users, users.c.id == attempts.c.user_id)
    .outerjoin(enrolments, enrolments.c.id == attempts.c.enrolment_id)
    .outerjoin(courses, courses.c.id == attempts.c.course_id)
    .outerjoin(assignments, assignments.c.id == attempts.c.assignment_id)
    .outerjoin(problems, problems.c.id == attempts.c.problem_id)
    .outerjoin(
        standings,
        and_(
            standings.c.assignment_id == attempts.c.assignment_id,
            standings.c.enrolment_id == attempts.c.enrolment_id,
        ),
    )
)
