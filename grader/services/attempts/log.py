"""The attempt log: pages of attempts, and one attempt with all that a dispute needs."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select

from grader.errors import Message
from grader.services.assignments.store import load_assignment
from grader.services.assignments.terms import terms_of
from grader.services.attempts.filters import Filters, matching
from grader.services.attempts.marks import IS_CURRENT_MARK, Mark
from grader.services.attempts.model import Attempt
from grader.services.attempts.store import as_attempt, load_attempts
from grader.services.attempts.visibility import Sight, sight_of
from grader.services.callers import Caller
from grader.services.exercises import VERSIONS, Config, ExerciseVersion
from grader.services.grades.records import load_record
from grader.services.grades.rule import AttemptGrade, grade_attempt
from grader.services.paging import FIRST_PAGE, Page, Paging
from grader.services.refusals import NotFound
from grader.services.rows import from_row
from grader.services.site import Site
from grader.storage.columns import LARGEST_ID
from grader.storage.tables import attempts, exercise_versions, exercises, marks, worksheets


@dataclass(frozen=True)
class AttemptDetail:
    """`marks` holds keys, so it is None except for staff. Its last mark is the current one.

    Practice has no `grade`.
    """

    attempt: Attempt
    config: Config
    marks: tuple[Mark, ...] | None
    grade: AttemptGrade | None


def list_attempts(
    site: Site, caller: Caller, filters: Filters, paging: Paging = FIRST_PAGE
) -> Page[Attempt]:
    """Newest first."""
    with site.database.read() as connection:
        return page_in_sight(connection, caller, sight_of(connection, caller), filters, paging)


def page_in_sight(
    connection: Connection, caller: Caller, sight: Sight, filters: Filters, paging: Paging
) -> Page[Attempt]:
    ids = {
        found
        for query in matching(connection, caller, sight, filters)
        for found in connection.scalars(paging.newest_first(query, attempts.c.id))
    }
    rows = load_attempts(connection, sorted(ids)[-(paging.limit + 1) :])
    return paging.page(rows, lambda row: as_attempt(row, as_staff=sight.is_staff_for(row)))


def view_attempt(site: Site, caller: Caller, attempt_id: int) -> AttemptDetail:
    with site.database.read() as connection:
        sight = sight_of(connection, caller)
        query = select(attempts.c.id).where(attempts.c.id == attempt_id, sight.condition())
        if not (0 < attempt_id <= LARGEST_ID and connection.scalar(query)):
            raise NotFound(Message("There is no such attempt."))
        [row] = load_attempts(connection, [attempt_id])
        config = row.config
        if config is None:
            config = connection.scalar(
                select(worksheets.c.config).where(
                    worksheets.c.problem_id == row.problem_id,
                    worksheets.c.enrolment_id == row.enrolment_id,
                )
            )
        attempt = as_attempt(row, as_staff=sight.is_staff_for(row))
        grade = _grade(connection, row, attempt) if row.assignment_id else None
        if not sight.is_staff_for(row):
            return AttemptDetail(attempt, config, None, grade)
        history = select(marks).where(marks.c.attempt_id == attempt_id).order_by(marks.c.id)
        given = tuple(from_row(Mark, mark) for mark in connection.execute(history))
    return AttemptDetail(attempt, config, given, grade)


def _grade(connection: Connection, row: Any, attempt: Attempt) -> AttemptGrade:
    assignment = load_assignment(connection, row.assignment_id)
    terms = terms_of(assignment, load_record(connection, assignment.id, row.enrolment_id).extension)
    out_of = assignment.problem(row.problem).points
    return grade_attempt(assignment, terms, out_of, attempt.submitted_at, attempt.score)


def own_versions(site: Site, seen: Iterable[Attempt]) -> dict[int, ExerciseVersion]:
    """For attempts that the caller may see: the course's own version that last marked each.

    A later version, or a later exercise with the same id, may be meant for an exam.
    """
    with site.database.read() as connection:
        rows = connection.execute(_MARKED_BY.where(attempts.c.id.in_([each.id for each in seen])))
        return {row.attempt_id: from_row(ExerciseVersion, row) for row in rows}


_MARKED_BY = (
    VERSIONS.add_columns(attempts.c.id.label("attempt_id"))
    .join(
        attempts,
        (attempts.c.course_id == exercises.c.course_id) & (attempts.c.exercise == exercises.c.slug),
    )
    .join(marks, IS_CURRENT_MARK)
    .where(
        marks.c.exercise_version == exercise_versions.c.version,
        marks.c.marked_at >= exercise_versions.c.saved_at,
    )
)
