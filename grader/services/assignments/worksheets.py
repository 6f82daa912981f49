"""The numbers that one student was given for one problem: drawn once, and then kept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, bindparam, select

from grader.errors import AuthorError, InputError, Message
from grader.marking.decimals import USUAL_DECIMALS
from grader.services.assignments.model import AssignedProblem, Assignment
from grader.services.assignments.store import assignment_at, hold_revision, no_such_assignment
from grader.services.assignments.terms import Extension, Terms, terms_of
from grader.services.callers import Caller
from grader.services.exercises import Config, Posed, pose, require_plugin
from grader.services.grades.records import ensure_standing
from grader.services.paging import Query
from grader.services.refusals import Forbidden
from grader.services.rights import Access, Gate, Right
from grader.services.roster.model import find_student
from grader.services.site import Site
from grader.storage.statements import Prebuilt, upsert
from grader.storage.tables import assignments, courses, enrolments, problems, standings, worksheets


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
class Worksheet:
    """`asked` and `decimals` are None if the solver crashed. Old rows have no `decimals` either."""

    config: Config
    asked: Sequence[str] | None
    decimals: int | None  # an instructor's own setting overrules it


@dataclass(frozen=True)
class Seat:
    """Someone at one problem. `student` is None for staff, who only try it out."""

    access: Access
    assignment: Assignment
    problem: AssignedProblem
    student: Student | None
    terms: Terms
    worksheet: Worksheet | None  # until it has been shown


def take_seat(site: Site, connection: Connection, caller: Caller, address: Address) -> Seat:
    """One statement finds all of it, for a student who acts for themself."""
    names = {"assignment": address.assignment, "problem": address.problem}
    access, row = _GATE.authorize(connection, caller, address.course, Right.VIEW_COURSE, **names)
    student = _student(connection, access, address.username)
    if row.assignment_id is None:
        raise no_such_assignment(address.assignment)
    assignment = assignment_at(site, connection, row.assignment_id, row.revision)
    problem = assignment.problem(address.problem)
    if student and student.enrolment_id != access.enrolment_id:
        row = _THEIRS.first(connection, who=student.enrolment_id, **names)
    terms = terms_of(assignment, Extension(row.due, row.closes, row.extra_attempts or 0))
    worksheet = None if row.config is None else Worksheet(row.config, row.asked, row.decimals)
    return Seat(access, assignment, problem, student, terms, worksheet)


def draw_worksheet(site: Site, problem: AssignedProblem, enrolment_id: int) -> Worksheet:
    """The same numbers every time, for as long as the plugin stays the same."""
    try:
        config = problem.numbers_for(
            require_plugin(site, problem.exercise, problem.own), enrolment_id
        )
    except InputError as error:
        raise _misfit(problem, error) from error
    undecided = Worksheet(config, None, None)
    try:
        # Without the instructor's decimals, since they may be taken away again.
        posed = pose_worksheet(site, replace(problem, decimals=None), undecided)
        decimals = posed.plugin.time_limit.run(lambda: posed.problem.decimals)
    except AuthorError:
        return undecided
    return Worksheet(config, [step.name for step in posed.problem.asked], decimals)


def worksheet_at(site: Site, connection: Connection, seat: Seat) -> Worksheet:
    """The stored one, or a new one. Students who share numbers are asked for the same decimals."""
    if seat.worksheet:
        return seat.worksheet
    who = seat.student.enrolment_id if seat.student else seat.access.enrolment_id or 0
    drawn = draw_worksheet(site, seat.problem, who)
    if seat.problem.has_own_numbers or drawn.asked is None:
        return drawn
    shown = select(*worksheets.c["config", "decimals"]).where(
        worksheets.c.problem_id == seat.problem.id, worksheets.c.asked.is_not(None)
    )
    other = connection.execute(shown.limit(1)).first()
    if other is None or other.config != drawn.config:
        return drawn
    return replace(drawn, decimals=other.decimals)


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
        connection.execute(new, {**row, **vars(drawn)})


def pose_worksheet(site: Site, problem: AssignedProblem, worksheet: Worksheet) -> Posed:
    """Stored numbers under today's plugin and rules. Any failure is an AuthorError."""
    plugin = require_plugin(site, problem.exercise, problem.own)
    # A course's new version reaches a problem only if it fits: see `authoring/uses.py`.
    config = plugin.refit(worksheet.config) if problem.own else worksheet.config
    if problem.decimals is None and worksheet.asked is not None:
        shown = (worksheet.decimals, plugin.exercise.decimals, USUAL_DECIMALS)
        problem = replace(problem, decimals=next(each for each in shown if each is not None))
    try:
        return pose(site, plugin, config, problem.rules(worksheet.asked))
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


def _misfit(problem: AssignedProblem, error: InputError) -> AuthorError:
    cause = f"The exercise no longer fits this problem ({error})."
    return AuthorError(cause, "Restore what it accepted before.", problem.exercise)


def _with_work(query: Query) -> Query:
    """Joins to an enrolment in a course its standing and its worksheet, where they exist."""
    assignment = assignments.c.slug == bindparam("assignment")
    problem = problems.c.slug == bindparam("problem")
    standing = standings.c.enrolment_id == enrolments.c.id
    worksheet = worksheets.c.enrolment_id == enrolments.c.id
    return (
        query.outerjoin(assignments, assignment & (assignments.c.course_id == courses.c.id))
        .outerjoin(problems, problem & (problems.c.assignment_id == assignments.c.id))
        .outerjoin(standings, standing & (standings.c.assignment_id == assignments.c.id))
        .outerjoin(worksheets, worksheet & (worksheets.c.problem_id == problems.c.id))
        .add_columns(assignments.c.id.label("assignment_id"), assignments.c.revision)
        .add_columns(*standings.c["due", "closes", "extra_attempts"])
        .add_columns(*worksheets.c["config", "asked", "decimals"])
    )


_GATE = Gate(_with_work)
_THEIRS = Prebuilt(
    _with_work(select().join_from(enrolments, courses).where(enrolments.c.id == bindparam("who")))
)
