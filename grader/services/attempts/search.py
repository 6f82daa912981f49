"""Finds the attempts that a caller may see, with queries that each use one index."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, bindparam, or_, select, true

from grader.errors import InputError, Message
from grader.services.attempts.marks import IS_CURRENT_MARK, AttemptStatus, on_assignment
from grader.services.base.checks import choice_fault, in_utc, refuse, text_fault
from grader.services.base.paging import Query
from grader.services.base.rights import Caller, Course, Right, accesses, authorize
from grader.services.people.roster import is_mentioned
from grader.services.people.sections import in_section
from grader.storage.columns import folded
from grader.storage.tables import (
    MARKS_HIDDEN,
    assignments,
    attempts,
    enrolments,
    marks,
    problems,
    users,
)

# Whose attempts a caller may see


@dataclass(frozen=True)
class Visibility:
    everything: bool
    # The caller's own practice and enrolments.
    user_id: int | None
    enrolment_ids: tuple[int, ...]
    # The courses where the caller is staff, and whether they see their members' practice.
    course_ids: tuple[int, ...]
    members_practice: bool
    is_integration: bool = False

    def accounts(self) -> Query:
        """The ids of the accounts whose practice the caller may see."""
        if self.everything:
            return select(users.c.id)
        joined = select(enrolments.c.user_id).where(
            enrolments.c.course_id.in_(self.course_ids if self.members_practice else ()),
            enrolments.c.dropped_at.is_(None),
        )
        own = select(users.c.id).where(users.c.id == self.user_id)
        return select(users.c.id).where(users.c.id.in_(own.union_all(joined)))

    def accounts_called(self, username: str) -> Query:
        """The visible accounts with this name.

        A name on a visible roster counts too, since an invited account's own name is different.
        """
        listed = select(enrolments.c.user_id).where(enrolments.c.username == username)
        if not self.everything:
            listed = listed.where(
                enrolments.c.course_id.in_(self.course_ids)
                | enrolments.c.id.in_(self.enrolment_ids)
            )
        return self.accounts().where((users.c.username == username) | users.c.id.in_(listed))

    def practice_of(self, accounts: Query) -> ColumnElement[bool]:
        # The IN implies NOT NULL, but PostgreSQL needs both to use the partial index.
        theirs = attempts.c.user_id.is_not(None) & attempts.c.user_id.in_(accounts)
        if self.everything:
            return theirs
        # Practice with no variant is an administrator's try at a problem, and reveals its answers.
        return theirs & (attempts.c.variant.is_not(None) | (attempts.c.user_id == self.user_id))

    def condition(self) -> ColumnElement[bool]:
        """Whether a row of `attempts` is visible. Use it on one row only, since it has no index."""
        if self.everything:
            return true()
        return or_(
            attempts.c.course_id.in_(self.course_ids),
            attempts.c.enrolment_id.in_(self.enrolment_ids),
            self.practice_of(self.accounts()),
        )

    def is_staff_for(self, attempt: Any) -> bool:
        """Whether the caller sees this visible attempt as staff, and not as its owner."""
        if self.is_integration and attempt.marks_hidden:
            return False
        if self.everything or attempt.course_id in self.course_ids:
            return True
        return attempt.user_id not in (None, self.user_id)


def visibility_of(connection: Connection, caller: Caller) -> Visibility:
    if caller.is_admin:
        return Visibility(True, None, (), (), True)
    seen = accesses(connection, caller)
    taught = tuple(access.course.id for access in seen if access.may(Right.VIEW_WORK))
    if caller.is_confined:
        own = (a.enrolment_id for a in seen if a.enrolment_id and caller.scopes is None)
        return Visibility(False, None, tuple(own), taught, False, caller.is_integration)
    # A student who is dropped can still see their own work.
    ever = select(enrolments.c.id).where(enrolments.c.user_id == bindparam("who", caller.user_id))
    return Visibility(False, caller.user_id, tuple(connection.scalars(ever)), taught, True)


# Filters


Condition = ColumnElement[bool]
# Up to this many people's attempts are looked up one by one, rather than sifted from the course's.
_FEW_PEOPLE = 25


@dataclass(frozen=True)
class Filters:
    """Times without an offset are in the zone of `course`, or else in UTC. Both ends count.

    `person` is a part of a name, an email or a student number. `section` needs a `course`.
    """

    exercise: str | None = None
    username: str | None = None
    course: str | None = None
    assignment: str | None = None
    problem: str | None = None
    status: str | None = None
    mistake: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    person: str | None = None
    section: str | None = None


def matching(
    connection: Connection, caller: Caller, visibility: Visibility, filters: Filters
) -> list[Query]:
    """Queries for attempt ids. Together they give all that match and that the caller may see."""
    texts = {name: text for name, text in vars(filters).items() if isinstance(text, str)}
    refuse({name: text_fault(text) for name, text in texts.items()})
    refuse({"status": choice_fault(filters.status, AttemptStatus)})
    course = None
    if filters.course is not None:
        course = authorize(connection, caller, filters.course, Right.VIEW_COURSE).course
    people = None if filters.person is None else _people(visibility, filters.person, course)
    few = _if_few(connection, people) if course and people is not None else None
    staff = _taught(connection, visibility, filters, course, few)
    own = _of_enrolments(connection, enrolments.c.id.in_(visibility.enrolment_ids), filters, course)
    if filters.mistake is not None:
        # Otherwise the filter would tell a student what their assignment withholds.
        withholding = select(assignments.c.id).where(assignments.c.feedback != "mistakes")
        told = or_(attempts.c.assignment_id.is_(None), attempts.c.assignment_id.not_in(withholding))
        own = [place & told for place in own]
    if filters.mistake is not None or filters.status is not None:
        hidden = select(assignments.c.id).where(MARKS_HIDDEN)
        told = or_(attempts.c.assignment_id.is_(None), attempts.c.assignment_id.not_in(hidden))
        own = [place & told for place in own]
        if visibility.is_integration:
            staff = [place & told for place in staff]
    query = _filtered(filters, course)
    if few is not None:
        query = query.where(attempts.c.enrolment_id.in_(few))
    elif people is not None:
        query = query.where(_by_person(people, filters.person or ""))
    if filters.section:
        query = query.where(_by_section(connection, visibility, filters.section, course))
    return [query.where(place) for place in (*staff, *own, *_practice(visibility, filters))]


def _people(visibility: Visibility, search: str, course: Course | None) -> Query:
    """The enrolments that match. Only the rosters that the caller may see are searched."""
    listed = select(enrolments.c.id).where(is_mentioned(search))
    if course:
        listed = listed.where(enrolments.c.course_id == course.id)
    if not visibility.everything:
        taught = enrolments.c.course_id.in_(visibility.course_ids)
        listed = listed.where(taught | enrolments.c.id.in_(visibility.enrolment_ids))
    return listed


def _if_few(connection: Connection, people: Query) -> Sequence[int] | None:
    found = connection.scalars(people.limit(_FEW_PEOPLE + 1)).all()
    return found if len(found) <= _FEW_PEOPLE else None


def _by_person(people: Query, search: str) -> Condition:
    named = select(users.c.id).where(users.c.folded_name.contains(folded(search), autoescape=True))
    return or_(
        attempts.c.enrolment_id.in_(people),
        attempts.c.user_id.in_(people.with_only_columns(enrolments.c.user_id)),
        attempts.c.user_id.in_(named),
    )


def _by_section(
    connection: Connection, visibility: Visibility, section: str, course: Course | None
) -> Condition:
    if course is None or not (visibility.everything or course.id in visibility.course_ids):
        raise InputError({"section": Message("Name a course whose work you may see, too.")})
    members = select(enrolments.c.id).filter_by(course_id=course.id)
    return attempts.c.enrolment_id.in_(members.where(in_section(connection, course.id, section)))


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
    if filters.status == AttemptStatus.UNMARKED:
        # Such attempts are rare, so an index of their own saves reading all the others.
        failed = select(marks.c.attempt_id).where(marks.c.score.is_(None)).correlate(None)
        query = query.where(attempts.c.id.in_(failed))
    if filters.mistake is not None:
        query = query.where(marks.c.mistakes.contains(f" {filters.mistake} ", autoescape=True))
    return query


def _taught(
    connection: Connection,
    visibility: Visibility,
    filters: Filters,
    course: Course | None,
    few: Sequence[int] | None,
) -> list[Condition]:
    """Conditions for the attempts that the caller sees as staff.

    Rights are looked up in the small tables first, so that each condition can use one index of
    `attempts`.
    """

    def is_visible(course_id: ColumnElement[int]) -> Condition:
        taught = true() if visibility.everything else course_id.in_(visibility.course_ids)
        return and_(taught, course_id == course.id) if course else taught

    if few is not None:
        among = is_visible(enrolments.c.course_id) & enrolments.c.id.in_(few)
        return _of_enrolments(connection, among, filters, course)
    if filters.username is not None:
        return _of_enrolments(connection, is_visible(enrolments.c.course_id), filters, course)
    if filters.assignment is not None:
        named = select(assignments.c.id).where(
            assignments.c.slug == filters.assignment, is_visible(assignments.c.course_id)
        )
        return [on_assignment(found) for found in connection.scalars(named)]
    if visibility.everything:
        return [attempts.c.course_id == course.id if course else true()]
    course_ids = [each for each in visibility.course_ids if course is None or each == course.id]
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


def _practice(visibility: Visibility, filters: Filters) -> list[Condition]:
    """Conditions for practice outside any course, which belongs to accounts."""
    if (filters.course, filters.assignment, filters.problem) != (None, None, None):
        return []
    if filters.username is not None:
        return [visibility.practice_of(visibility.accounts_called(filters.username))]
    # For an administrator, `_taught` has already included all practice.
    return [] if visibility.everything else [visibility.practice_of(visibility.accounts())]
