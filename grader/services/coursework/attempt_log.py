"""The attempt log: pages of attempts, one attempt with all that a dispute needs, and exports."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from sqlalchemy import Connection, select

from grader.errors import Message
from grader.rosters import Value, csv_lines
from grader.services.assignments.model import Assignment, load_assignment
from grader.services.attempts.comments import IS_DISCUSSED, Discussion, with_comments
from grader.services.attempts.marks import IS_CURRENT_MARK, AttemptStatus, Mark
from grader.services.attempts.search import Filters, Visibility, matching, visibility_of
from grader.services.attempts.store import Attempt, as_attempt, load_attempts
from grader.services.base.checks import choice_fault, refuse
from grader.services.base.paging import FIRST_PAGE, Page, Paging, every_item
from grader.services.base.refusals import NotFound
from grader.services.base.rights import Caller, require_person
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.exercises import VERSIONS, Config, ExerciseVersion
from grader.services.grades.records import Record, load_record
from grader.services.grades.rule import AttemptGrade, GradeStatus, derive_grade, grade_attempt
from grader.storage.columns import LARGEST_ID
from grader.storage.tables import (
    attempts,
    enrolments,
    exercise_versions,
    exercises,
    marks,
    worksheets,
)


@dataclass(frozen=True)
class AttemptDetail:
    """`marks` holds answer keys, so it is None except for staff. The last mark is current.

    Practice has no `grade`. An entry from paper `is_withheld` until the marks are released.
    """

    attempt: Attempt
    config: Config
    marks: tuple[Mark, ...] | None
    grade: AttemptGrade | None
    discussion: Discussion
    is_withheld: bool = False


def list_attempts(
    site: Site, caller: Caller, filters: Filters, paging: Paging = FIRST_PAGE
) -> Page[Attempt]:
    """Newest first."""
    with site.database.read() as connection:
        return _visible_page(connection, caller, visibility_of(connection, caller), filters, paging)


def _visible_page(
    connection: Connection, caller: Caller, visibility: Visibility, filters: Filters, paging: Paging
) -> Page[Attempt]:
    ids = {
        found
        for query in matching(connection, caller, visibility, filters)
        for found in connection.scalars(paging.newest_first(query, attempts.c.id))
    }
    rows = load_attempts(connection, sorted(ids)[-(paging.limit + 1) :])
    return paging.page(rows, lambda row: as_attempt(row, as_staff=visibility.is_staff_for(row)))


def view_attempt(site: Site, caller: Caller, attempt_id: int) -> AttemptDetail:
    with site.database.read() as connection:
        return load_detail(connection, caller, attempt_id)


def load_detail(connection: Connection, caller: Caller, attempt_id: int) -> AttemptDetail:
    visibility = visibility_of(connection, caller)
    query = select(attempts.c.id, IS_DISCUSSED.label("is_discussed"))
    query = query.where(attempts.c.id == attempt_id, visibility.condition())
    found = connection.execute(query).first() if 0 < attempt_id <= LARGEST_ID else None
    if found is None:
        raise NotFound(Message("There is no such attempt."))
    [row] = load_attempts(connection, [attempt_id])
    config = row.worksheet["config"] if row.worksheet else row.config
    if config is None:
        config = connection.scalar(
            select(worksheets.c.config).where(
                worksheets.c.problem_id == row.problem_id,
                worksheets.c.enrolment_id == row.enrolment_id,
            )
        )
    as_staff = visibility.is_staff_for(row)
    attempt = as_attempt(row, as_staff=as_staff)
    grade, discussion = None, Discussion(attempt)
    if row.assignment_id:
        assignment = load_assignment(connection, row.assignment_id)
        record = load_record(connection, assignment.id, row.enrolment_id)
        terms, out_of = record.terms(assignment), assignment.problem(row.problem).points
        grade = grade_attempt(assignment, terms, out_of, attempt.submitted_at, attempt.score)
        if as_staff or not row.marks_hidden:
            is_own = row.enrolment_id in visibility.enrolment_ids
            discussion = _open_discussion(row, attempt, assignment, record, is_own=is_own)
            if found.is_discussed:
                with_scores = as_staff or row.feedback != "score"
                discussion = with_comments(connection, discussion, with_scores=with_scores)
    if not as_staff:
        hidden = bool(row.marks_hidden)
        return AttemptDetail(attempt, {} if hidden else config, None, grade, discussion, hidden)
    history = select(marks).where(marks.c.attempt_id == attempt_id).order_by(marks.c.id)
    given = tuple(from_row(Mark, mark) for mark in connection.execute(history))
    return AttemptDetail(attempt, config, given, grade, discussion)


def _open_discussion(
    row: Any, attempt: Attempt, assignment: Assignment, record: Record, *, is_own: bool
) -> Discussion:
    grade, latest = derive_grade(assignment, record), record.latest_at(row.problem_id)
    return Discussion(
        attempt,
        is_own=is_own,
        steps=tuple(row.steps or ()),
        counted_id=next(each.attempt_id for each in grade.problems if each.slug == row.problem),
        corrected_by=latest.id if row.on_paper and latest and latest.id != row.id else None,
        is_grade_set=grade.status in (GradeStatus.OVERRIDDEN, GradeStatus.EXCUSED),
    )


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


# A person's own attempts, without those that they may see as staff


def own_attempts(
    site: Site, caller: Caller, filters: Filters, paging: Paging = FIRST_PAGE
) -> Page[Attempt]:
    """Newest first, each with as much feedback as a student gets."""
    require_person(caller)
    with site.database.read() as connection:
        return _visible_page(
            connection, caller, own_visibility(connection, caller), filters, paging
        )


def solved_in_practice(site: Site, caller: Caller, course: str | None = None) -> set[str]:
    """The exercises on which the caller's practice has earned full marks, there or anywhere."""
    require_person(caller)
    filters, solved = Filters(course=course, status=AttemptStatus.CORRECT.value), set[str]()
    with site.database.read() as connection:
        for query in matching(connection, caller, own_visibility(connection, caller), filters):
            practice = query.where(attempts.c.assignment_id.is_(None)).distinct()
            solved.update(connection.scalars(practice.with_only_columns(attempts.c.exercise)))
    return solved


def own_visibility(connection: Connection, caller: Caller) -> Visibility:
    if caller.enrolment_id is not None:
        return Visibility(False, None, (caller.enrolment_id,), (), False)
    ever = select(enrolments.c.id).where(enrolments.c.user_id.in_([caller.user_id]))
    return Visibility(False, caller.user_id, tuple(connection.scalars(ever)), (), False)


# Exporting, a page at a time


FORMATS = ("csv", "jsonl")
COLUMNS = (
    "id",
    "submitted_at",
    "username",
    "course",
    "assignment",
    "problem",
    "exercise",
    "exercise_version",
    "variant",
    "late",
    "status",
    "score",
    "first_error",
    "mistakes",
    "submitted_by",
    "answers",
)
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def export_attempts(site: Site, caller: Caller, filters: Filters, format: str) -> Iterator[str]:
    """The file's lines, newest attempt first. Any refusal is raised before the first line."""
    refuse({"format": choice_fault(format, FORMATS)})
    rest = every_item(lambda paging: list_attempts(site, caller, filters, paging))
    found = chain(list(islice(rest, 1)), rest)
    if format == "jsonl":
        return (_encode(attempt.to_json()) + "\n" for attempt in found)
    return csv_lines(chain([COLUMNS], map(_cells, found)))


def _cells(attempt: Attempt) -> Iterable[Value]:
    named = filter(None, (step["mistake"] for step in (attempt.steps or {}).values()))
    values = attempt.to_json() | {
        "late": _encode(attempt.late),
        "mistakes": " ".join(dict.fromkeys(named)),
        "answers": _encode(attempt.answers),
    }
    return [values[column] for column in COLUMNS]
