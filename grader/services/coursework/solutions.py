"""Decides when a student may see a solution: only once it can no longer help anyone to submit."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import Connection, func, select

from grader.services.assignments.deadlines import REST_OF_MINUTE, Situation, terms_of
from grader.services.assignments.model import AssignedProblem, Assignment
from grader.services.base.paging import batches
from grader.services.grades.records import Record, load_records
from grader.services.people.roster import IS_CURRENT_STUDENT
from grader.storage.tables import enrolments, standings


def can_submit(
    assignment: Assignment, problem: AssignedProblem, record: Record, now: datetime
) -> bool:
    terms = record.terms(assignment)
    return (
        not terms.on_paper
        and not terms.is_over(now)
        and terms.attempts_left(record.attempts_used(problem.id)) != 0
    )


def may_see_solution(
    connection: Connection,
    assignment: Assignment,
    problem: AssignedProblem,
    record: Record,
    now: datetime,
) -> bool:
    if assignment.solutions == "never" or can_submit(assignment, problem, record, now):
        return False
    if assignment.on_paper:
        return assignment.released
    waits = assignment.solutions == "after_close"
    if waits and not record.terms(assignment).has_closed(now):
        return False
    if waits and assignment.section_dates and _open_sections(connection, assignment, now):
        return False
    # A quiz tests the method too, which a solution on any numbers gives away.
    is_harmless = problem.has_own_numbers and assignment.time_limit is None
    return is_harmless or not _anyone_can_submit(connection, assignment, problem, now)


def _open_sections(connection: Connection, assignment: Assignment, now: datetime) -> list[str]:
    """Each `section` among the students for which it has not closed. "" stands for none."""
    held = (
        select(_SECTION)
        .distinct()
        .where(
            enrolments.c.course_id == assignment.course_id,
            IS_CURRENT_STUDENT,
            ~enrolments.c.is_test,
        )
    )
    return [
        section
        for section in connection.scalars(held)
        if not terms_of(assignment, situation=Situation(section=section)).has_closed(now)
    ]


_SECTION = func.coalesce(enrolments.c.section, "")


def _anyone_can_submit(
    connection: Connection, assignment: Assignment, problem: AssignedProblem, now: datetime
) -> bool:
    records = _may_have_time(connection, assignment, now)
    return any(can_submit(assignment, problem, record, now) for record in records)


def anyone_has_time(connection: Connection, assignment: Assignment, now: datetime) -> bool:
    records = _may_have_time(connection, assignment, now)
    return any(not record.terms(assignment).is_over(now) for record in records)


def _may_have_time(
    connection: Connection, assignment: Assignment, now: datetime
) -> Iterator[Record]:
    students = select(enrolments.c.id).where(
        enrolments.c.course_id == assignment.course_id, IS_CURRENT_STUDENT
    )
    if assignment.section_dates or terms_of(assignment).has_closed(now):
        # This only narrows the search. Each student's own terms decide.
        earliest = now - REST_OF_MINUTE
        extended = (standings.c.due >= earliest) | (standings.c.closes >= earliest)
        if assignment.time_limit:
            extended |= (standings.c.extra_minutes > 0) | (enrolments.c.extra_time > 0)
        if assignment.section_dates:
            extended |= _SECTION.in_(_open_sections(connection, assignment, now))
        theirs = standings.c.enrolment_id == enrolments.c.id
        theirs &= standings.c.assignment_id == assignment.id
        students = students.outerjoin(standings, theirs).where(extended)
    for batch in batches(connection.scalars(students).all()):
        yield from load_records(connection, assignment.id, batch).values()
