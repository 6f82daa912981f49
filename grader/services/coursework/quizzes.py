"""A student's time on a timed quiz: starting it, handing it in, and being let start again."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select, update

from grader.errors import Message
from grader.services.assignments.deadlines import Terms
from grader.services.assignments.model import Assignment, find_assignment, hold_revision
from grader.services.base.audit import audit
from grader.services.base.refusals import Conflict, Forbidden, StaleRead
from grader.services.base.rights import Caller, Right, authorize
from grader.services.base.site import Site
from grader.services.coursework.collecting import collect
from grader.services.coursework.saving import NOT_TIMED
from grader.services.coursework.worksheets import student_for
from grader.services.grades.adjustments import StandingAddress
from grader.services.grades.records import ensure_standing, load_record, lock_record
from grader.services.people.roster import find_student
from grader.storage.tables import saved_answers, standings

# Given a student's terms and the time, the columns of their standing to change.
_Decide = Callable[[Terms, datetime], dict[str, datetime | None]]


@dataclass(frozen=True)
class QuizAddress:
    """`username` is the student whom an integration acts for."""

    course: str
    assignment: str
    username: str | None = None


@dataclass(frozen=True)
class QuizView:
    """`pending` names the problems whose saved answers are still to be collected."""

    terms: Terms
    pending: frozenset[str]


def start_quiz(site: Site, caller: Caller, address: QuizAddress) -> Terms:
    """A repeat changes nothing, even once the time has ended."""

    def decide(terms: Terms, now: datetime) -> dict[str, datetime | None]:
        if not terms.awaits_start:
            return {}
        terms.require_opened(now)
        if terms.has_closed(now):
            raise Forbidden(Message("This assignment has closed."))
        return {"started_at": now}

    with site.database.read() as connection:
        quiz, who = _find(site, connection, caller, address)
        return _change(site, connection, quiz, who, decide)


def finish_quiz(site: Site, caller: Caller, address: QuizAddress) -> Terms:
    """End the student's time now, and mark what they have saved."""

    def decide(terms: Terms, now: datetime) -> dict[str, datetime | None]:
        terms.require_visible(now)
        return {"finished_at": now} if terms.is_running(now) else {}

    with site.database.read() as connection:
        quiz, who = _find(site, connection, caller, address)
        terms = _change(site, connection, quiz, who, decide)
        collect(site, connection, quiz, who)
    return terms


def view_quiz(site: Site, caller: Caller, address: QuizAddress) -> QuizView:
    """If the time has ended, this collects the answers first, without waiting for the worker."""
    with site.database.read() as connection:
        quiz, who = _find(site, connection, caller, address)
        collect(site, connection, quiz, who)
        theirs = select(saved_answers.c.problem_id).filter_by(
            is_pending=True, assignment_id=quiz.id, enrolment_id=who
        )
        pending = set(connection.scalars(theirs))
        terms = load_record(connection, quiz.id, who).terms(quiz)
    return QuizView(terms, frozenset(p.slug for p in quiz.problems if p.id in pending))


def allow_restart(
    site: Site, caller: Caller, address: StandingAddress, reason: str | None = None
) -> None:
    """Forget the student's start. They keep their numbers, answers and attempts."""
    with site.database.read() as connection:
        access = authorize(connection, caller, address.course, Right.GRANT_EXTENSIONS)
        quiz = _timed(find_assignment(site, connection, access.course.id, address.assignment))
        who = find_student(connection, access.course.id, address.username).id

        def decide(terms: Terms, now: datetime) -> dict[str, datetime | None]:
            if terms.awaits_start:
                return {}
            if terms.is_running(now):
                raise Conflict(Message("This student's time is running. Give extra minutes."))
            if terms.has_closed(now):
                raise Conflict(Message("Give this student a later closing time first."))
            was = {"started_at": {"from": terms.started_at, "to": None}}
            about = {"assignment": quiz.slug, "reason": reason}
            audit(connection, access, "start.cleared", was, now, enrolment_id=who, **about)
            return {"started_at": None, "finished_at": None}

        collect(site, connection, quiz, who)
        _change(site, connection, quiz, who, decide)


def _find(
    site: Site, connection: Connection, caller: Caller, address: QuizAddress
) -> tuple[Assignment, int]:
    access = authorize(connection, caller, address.course, Right.VIEW_COURSE)
    student = student_for(connection, access, address.username)
    quiz = find_assignment(site, connection, access.course.id, address.assignment)
    access.require_launched(quiz.id)
    if student is None:
        raise Forbidden(Message("Only a student sits a quiz. Staff can preview it at any time."))
    return _timed(quiz), student.enrolment_id


def _timed(assignment: Assignment) -> Assignment:
    if assignment.time_limit is None:
        raise Conflict(NOT_TIMED)
    return assignment


def _change(
    site: Site, connection: Connection, quiz: Assignment, enrolment_id: int, decide: _Decide
) -> Terms:
    while True:
        with suppress(StaleRead), site.database.transaction(connection):
            hold_revision(connection, quiz)
            ensure_standing(connection, quiz.id, enrolment_id)
            terms = lock_record(connection, quiz, enrolment_id).terms(quiz)
            if values := decide(terms, site.clock()):
                theirs = {"assignment_id": quiz.id, "enrolment_id": enrolment_id}
                connection.execute(update(standings).filter_by(**theirs), values)
            return load_record(connection, quiz.id, enrolment_id).terms(quiz)
        quiz = _timed(find_assignment(site, connection, quiz.course_id, quiz.slug))
