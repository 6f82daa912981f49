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
from grader.storage.tables import assignments, attempts, enrolments, marks, problems, users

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
    query = _filtered(filters, course)
    staff, owner = sight.as_staff(), sight.as_owner()
    if filters.mistake is not None:
        # Otherwise the filter would tell a student what their assignment withholds.
        telling = select(assignments.c.id).where(assignments.c.feedback == "mistakes")
        told = or_(attempts.c.assignment_id.is_(None), attempts.c.assignment_id.in_(telling))
        owner = [source & told for source in owner]
    places = _places(connection, filters, course)
    if course and (sight.everything or course.id in sight.course_ids):
        return [query.where(place) for place in places]
    return [query.where(source, place) for source in staff + owner for place in places]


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


def _places(connection: Connection, filters: Filters, course: Course | None) -> list[Condition]:
    """The narrowest indexed conditions that say whose attempts, and on what. Any may hold."""
    within: list[Condition] = []
    if filters.assignment is not None:
        named = select(assignments.c.id).where(assignments.c.slug == filters.assignment)
        if course:
            named = named.where(assignments.c.course_id == course.id)
        within.append(attempts.c.assignment_id.in_(connection.scalars(named).all()))
    if filters.username is None:
        return within or [attempts.c.course_id == course.id if course else true()]
    enrolled = select(enrolments.c.id).where(enrolments.c.username == filters.username)
    if course:
        enrolled = enrolled.where(enrolments.c.course_id == course.id)
    places = [and_(attempts.c.enrolment_id.in_(connection.scalars(enrolled).all()), *within)]
    if not course and not within:
        account = select(users.c.id).where(users.c.username == filters.username)
        places.append(attempts.c.user_id == account.scalar_subquery())
    return places
