"""The numbers that one student was given for one problem: drawn once, and then kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, and_, bindparam, select

from grader.errors import AuthorError, InputError, Message
from grader.plugins import Plugin
from grader.services.assignments.model import AssignedProblem, Assignment
from grader.services.assignments.store import find_assignment, hold_revision
from grader.services.assignments.terms import NO_EXTENSION, Extension, Terms, terms_of
from grader.services.callers import Caller
from grader.services.exercises import Config, Posed, pose
from grader.services.grades.records import ensure_standing
from grader.services.refusals import Forbidden
from grader.services.rights import Access, Right, authorize
from grader.services.roster.model import find_student
from grader.services.site import Site
from grader.storage.statements import Prebuilt, upsert
from grader.storage.tables import standings, worksheets


@dataclass(frozen=True)
class Address:
    """Names a problem. `username` is the student whom an integration acts for."""

    course: str
    assignment: str
    problem: str
    username: str | None = None


@dataclass(frozen=True)
class Student:
    enrolment_id: int
    username: str
    user_id: int | None


@dataclass(frozen=True)
class Seat:
    """Someone at one problem. `student` is None for staff, who only try it out."""

    access: Access
    assignment: Assignment
    problem: AssignedProblem
    student: Student | None


@dataclass(frozen=True)
class Worksheet:
    config: Config
    asked: Sequence[str] | None


def take_seat(site: Site, connection: Connection, caller: Caller, address: Address) -> Seat:
    access = authorize(connection, caller, address.course, Right.VIEW_COURSE)
    student = _student(connection, access, address.username)
    assignment = find_assignment(site, connection, access.course.id, address.assignment)
    return Seat(access, assignment, assignment.problem(address.problem), student)


def find_worksheet(
    connection: Connection, seat: Seat, student: Student
) -> tuple[Terms, Worksheet | None]:
    row = _FIND.first(
        connection,
        assignment_id=seat.assignment.id,
        problem_id=seat.problem.id,
        enrolment_id=student.enrolment_id,
    )
    if row is None:
        return terms_of(seat.assignment, NO_EXTENSION), None
    terms = terms_of(seat.assignment, Extension(row.due, row.closes, row.extra_attempts))
    return terms, None if row.config is None else Worksheet(row.config, row.asked)


def draw_worksheet(site: Site, problem: AssignedProblem, enrolment_id: int) -> Worksheet:
    """The same numbers every time, for as long as the plugin stays the same."""
    try:
        config = problem.numbers_for(_installed(site, problem), enrolment_id)
    except InputError as error:
        raise _misfit(problem, error) from error
    try:
        posed = pose_worksheet(site, problem, Worksheet(config, None))
    except AuthorError:
        return Worksheet(config, None)
    return Worksheet(config, [step.name for step in posed.problem.asked])


def keep_worksheet(
    site: Site,
    connection: Connection,
    seat: Seat,
    student: Student,
    drawn: Worksheet,
    now: datetime,
) -> None:
    """In a transaction of its own. Raises Overtaken if the problem was edited meanwhile."""
    row = {"problem_id": seat.problem.id, "enrolment_id": student.enrolment_id, "shown_at": now}
    new = upsert(connection.dialect, worksheets).on_conflict_do_nothing()
    with site.database.transaction(connection):
        hold_revision(connection, seat.assignment)
        ensure_standing(connection, seat.assignment.id, student.enrolment_id)
        connection.execute(new, {**row, "config": drawn.config, "asked": drawn.asked})


def pose_worksheet(site: Site, problem: AssignedProblem, worksheet: Worksheet) -> Posed:
    """Stored numbers under today's plugin and rules. Any failure is an AuthorError."""
    try:
        return pose(
            site, _installed(site, problem), worksheet.config, problem.rules(worksheet.asked)
        )
    except InputError as error:
        raise _misfit(problem, error) from error


def _student(connection: Connection, access: Access, username: str | None) -> Student | None:
    if access.may(Right.SUBMIT) and username in (None, access.username):
        assert access.enrolment_id is not None
        assert access.username is not None
        return Student(access.enrolment_id, access.username, access.caller.user_id)
    if username is not None:
        if not access.may(Right.ACT_FOR_STUDENTS):
            raise Forbidden(
                Message("Only an integration token with the submit scope can act for a student.")
            )
        member = find_student(connection, access.course.id, username)
        return Student(member.id, member.username, member.user_id)
    if access.may(Right.ACT_FOR_STUDENTS):
        raise InputError({"username": Message("Name the student whom you act for.")})
    access.require(Right.VIEW_ASSIGNMENTS)
    return None


def _installed(site: Site, problem: AssignedProblem) -> Plugin:
    plugin = site.catalogue.find(problem.exercise)
    if plugin is None:
        raise AuthorError("The exercise is not loaded.", "Run `grader check`.", problem.exercise)
    return plugin


def _misfit(problem: AssignedProblem, error: InputError) -> AuthorError:
    cause = f"The exercise no longer fits this problem ({error})."
    return AuthorError(cause, "Restore what it accepted before.", problem.exercise)


_FIND = Prebuilt(
    select(*standings.c["due", "closes", "extra_attempts"], *worksheets.c["config", "asked"])
    .outerjoin_from(
        standings,
        worksheets,
        and_(
            worksheets.c.enrolment_id == standings.c.enrolment_id,
            worksheets.c.problem_id == bindparam("problem_id"),
        ),
    )
    .where(
        standings.c.assignment_id == bindparam("assignment_id"),
        standings.c.enrolment_id == bindparam("enrolment_id"),
    )
)
