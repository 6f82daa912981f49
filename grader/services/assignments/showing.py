"""Shows a student their problem, and its solution once that can no longer help anyone."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from grader.errors import Message
from grader.services.assignments.store import Overtaken
from grader.services.assignments.terms import REST_OF_MINUTE, Terms, terms_of
from grader.services.assignments.worksheets import (
    Address,
    Seat,
    Student,
    keep_worksheet,
    pose_worksheet,
    take_seat,
    worksheet_at,
)
from grader.services.callers import Caller
from grader.services.exercises import Posed
from grader.services.grades.records import Record, batches, load_record, load_records
from grader.services.refusals import Forbidden
from grader.services.roster.model import IS_CURRENT_STUDENT
from grader.services.site import Site
from grader.storage.tables import enrolments, standings


@dataclass(frozen=True)
class ProblemView:
    """`posed` holds the key. Show its solution only if `solution_visible`."""

    slug: str
    points: float
    title: str | None
    introduction: str | None
    posed: Posed
    terms: Terms
    attempts_used: int
    can_submit: bool
    solution_visible: bool
    # Staff see sample numbers. Nothing is stored, so the problem can still be edited.
    preview: bool

    @property
    def attempts_left(self) -> int | None:
        return self.terms.attempts_left(self.attempts_used)


def show_problem(site: Site, caller: Caller, address: Address) -> ProblemView:
    """Raises AuthorError if the exercise is broken."""
    now = site.clock()
    with site.database.read() as connection:
        while True:
            with suppress(Overtaken):
                seat = take_seat(site, connection, caller, address)
                if seat.student is None:
                    return preview(site, connection, seat)
                return _show(site, connection, seat, seat.student, now)


def show_solution(site: Site, caller: Caller, address: Address) -> ProblemView:
    view = show_problem(site, caller, address)
    if not view.solution_visible:
        raise Forbidden(Message("The solution is not shown, or not yet."))
    return view


def preview(site: Site, connection: Connection, seat: Seat) -> ProblemView:
    problem = seat.problem
    worksheet = worksheet_at(site, connection, seat)
    return ProblemView(
        problem.slug,
        problem.points,
        problem.title,
        problem.introduction,
        pose_worksheet(site, problem, worksheet),
        terms_of(seat.assignment),
        attempts_used=0,
        can_submit=True,
        solution_visible=True,
        preview=True,
    )


def _show(
    site: Site, connection: Connection, seat: Seat, student: Student, now: datetime
) -> ProblemView:
    problem = seat.problem
    terms, stored = seat.terms, seat.worksheet
    terms.require_opened(now)
    worksheet = worksheet_at(site, connection, seat)
    posed = pose_worksheet(site, problem, worksheet)
    if stored is None:
        keep_worksheet(site, connection, seat, student, worksheet, now)
    record = load_record(connection, seat.assignment.id, student.enrolment_id)
    return ProblemView(
        problem.slug,
        problem.points,
        problem.title,
        problem.introduction,
        posed,
        terms,
        attempts_used=record.attempts_used(problem.id),
        can_submit=_can_submit(seat, record, now),
        solution_visible=_solution_visible(connection, seat, record, now),
        preview=False,
    )


def _can_submit(seat: Seat, record: Record, now: datetime) -> bool:
    terms = terms_of(seat.assignment, record.extension)
    return (
        not terms.has_closed(now)
        and terms.attempts_left(record.attempts_used(seat.problem.id)) != 0
    )


def _solution_visible(connection: Connection, seat: Seat, record: Record, now: datetime) -> bool:
    assignment = seat.assignment
    if assignment.solutions == "never" or _can_submit(seat, record, now):
        return False
    closed = terms_of(assignment, record.extension).has_closed(now)
    if assignment.solutions == "after_close" and not closed:
        return False
    return seat.problem.has_own_numbers or not _anyone_can_submit(connection, seat, now)


def _anyone_can_submit(connection: Connection, seat: Seat, now: datetime) -> bool:
    assignment = seat.assignment
    students = select(enrolments.c.id).where(
        enrolments.c.course_id == assignment.course_id, IS_CURRENT_STUDENT
    )
    if terms_of(assignment).has_closed(now):
        # This only narrows the search. Each student's own terms decide.
        earliest = now - REST_OF_MINUTE
        extended = (standings.c.due >= earliest) | (standings.c.closes >= earliest)
        students = students.join(standings).where(
            standings.c.assignment_id == assignment.id, extended
        )
    return any(
        _can_submit(seat, record, now)
        for batch in batches(connection.scalars(students).all())
        for record in load_records(connection, assignment.id, batch).values()
    )
