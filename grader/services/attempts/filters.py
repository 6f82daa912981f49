"""Turns what a caller asks of the attempt log into queries that each walk one index."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, and_, or_, select, true

from grader.services.attempts.marks import IS_CURRENT_MARK, AttemptStatus
from grader.services.attempts.visibility import Sight
from grader.services.callers import Caller
from grader.services.checks import choice_fault, in_utc, refuse, text_fault
from grader.services.paging import Query
from grader.services.rights import Course, Right, authorize
from grader.storage.tables import assignments, attempts, enrolments, marks, problems

Condition = ColumnElement[bool]


@dataclass(frozen=True)
class Filters:
    """Times without an offset are in the zone of `course`, or else in UTC. Both ends count."""

    exercise: str | None = None
    username: str | None = None
    course: str | None = None
    assignment: str | None = None
    problem: str | None = None
    status: str | None = None
    mistake: str | None = None
    since: datetime | None = None
    until: datetime | None = None


def matching(connection: Connection, caller: Caller, sight: Sight, filters: Filters) -> list[Query]:
    """Queries for attempt ids. Together they give all that match and that the caller may see."""
    texts = {name: text for name, text in vars(filters).items() if isinstance(text, str)}
    refuse({name: text_fault(text) for name, text in texts.items()})
    refuse({"status": choice_fault(filters.status, AttemptStatus)})
    course = None
    if filters.course is not None:
        course = authorize(connection, caller, filters.course, Right.VIEW_COURSE).course
    staff = _taught(connection, sight, filters, course)
    own = _of_enrolments(connection, enrolments.c.id.in_(sight.enrolment_ids), filters, course)
    if filters.mistake is not None:
        # Otherwise the filter would tell a student what their assignment withholds.
        withholding = select(assignments.c.id).where(assignments.c.feedback != "mistakes")
        told = or_(attempts.c.assignment_id.is_(None), attempts.c.assignment_id.not_in(withholding))
        own = [place & told for place in own]
    query = _filtered(filters, course)
    return [query.where(place) for place in (*staff, *own, *_practice(sight, filters))]


def by_anyone_at(assignment_id: int) -> Condition:
    """A whole class's attempts, in the words that their index needs."""
    return and_(attempts.c.assignment_id == assignment_id, attempts.c.course_id.is_not(None))


def _filtered(filters: Filters, course: Course | None) -> Query:
    query: Query = select(attempts.c.id)
    zone = course.timezone if course else "UTC"
    if since := in_utc("since", filters.since, zone):
        query = query.where(attempts.c.submitted_at >= since)
    if until := in_utc("until", filters.until, zone):
        query = query.where(attempts.c.submitted_at <= until)
    if filters.exercise is not None:
        query = query.where(attempts.c.exercise == filters.exercise)
    if filters.problem is not None:
        named = select(problems.c.id).where(problems.c.slug == filters.problem)
        query = query.where(attempts.c.problem_id.in_(named))
    if filters.status is not None or filters.mistake is not None:
        query = query.join_from(attempts, marks, IS_CURRENT_MARK)
    if filters.status is not None:
        query = query.where(marks.c.status == filters.status)
    if filters.mistake is not None:
        query = query.where(marks.c.mistakes.contains(f" {filters.mistake} ", autoescape=True))
    return query


def _taught(
    connection: Connection, sight: Sight, filters: Filters, course: Course | None
) -> list[Condition]:
    """Rights are settled on the small tables, so that `attempts` gets one narrow condition."""

    def in_sight(course_id: ColumnElement[int]) -> Condition:
        taught = true() if sight.everything else course_id.in_(sight.course_ids)
        return and_(taught, course_id == course.id) if course else taught

    if filters.username is not None:
        return _of_enrolments(connection, in_sight(enrolments.c.course_id), filters, course)
    if filters.assignment is not None:
        named = select(assignments.c.id).where(
            assignments.c.slug == filters.assignment, in_sight(assignments.c.course_id)
        )
        return [by_anyone_at(found) for found in connection.scalars(named)]
    if sight.everything:
        return [attempts.c.course_id == course.id if course else true()]
    course_ids = [each for each in sight.course_ids if course is None or each == course.id]
    return [attempts.c.course_id == each for each in course_ids]


def _of_enrolments(
    connection: Connection, among: Condition, filters: Filters, course: Course | None
) -> list[Condition]:
    query: Query = select(enrolments.c.id).where(among)
    if course:
        query = query.where(enrolments.c.course_id == course.id)
    if filters.username is not None:
        query = query.where(enrolments.c.username == filters.username)
    if filters.assignment is None:
        return [attempts.c.enrolment_id == found for found in connection.scalars(query)]
    pairs = query.add_columns(assignments.c.id).where(
        assignments.c.course_id == enrolments.c.course_id, assignments.c.slug == filters.assignment
    )
    return [
        and_(attempts.c.enrolment_id == enrolment, attempts.c.assignment_id == assignment)
        for enrolment, assignment in connection.execute(pairs)
    ]


def _practice(sight: Sight, filters: Filters) -> list[Condition]:
    """Practice outside any course, which accounts own."""
    if (filters.course, filters.assignment, filters.problem) != (None, None, None):
        return []
    if filters.username is not None:
        return [sight.practice_of(sight.accounts_called(filters.username))]
    # Who sees everything has been given all practice already, by `_taught`.
    return [] if sight.everything else [sight.practice_of(sight.accounts())]
