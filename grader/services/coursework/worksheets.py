"""A worksheet holds the numbers that one student was given for one problem.

The numbers are drawn when the student first opens the problem, and are stored from then on.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, bindparam, select

from grader.errors import AuthorError, InputError, Message
from grader.marking.tolerance import USUAL_DECIMALS
from grader.services.assignments.deadlines import Terms, terms_of
from grader.services.assignments.model import (
    AssignedProblem,
    Assignment,
    assignment_at,
    hold_revision,
    no_such_assignment,
)
from grader.services.attempts.store import Attempt, ListedAttempt, list_latest, students_attempt
from grader.services.base.paging import Query
from grader.services.base.refusals import Forbidden, StaleRead
from grader.services.base.rights import Access, Authorizer, Caller, Right
from grader.services.base.site import Site
from grader.services.coursework.solutions import can_submit, may_see_solution
from grader.services.exercises import Config, Posed, pose, require_plugin
from grader.services.grades.records import (
    Record,
    ensure_standing,
    extension_in,
    load_record,
    situation_in,
)
from grader.services.people.roster import find_student
from grader.storage.statements import Prebuilt, upsert
from grader.storage.tables import assignments, courses, enrolments, problems, standings, worksheets


@dataclass(frozen=True)
class ProblemAddress:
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
class ProblemContext:
    """One problem, with the caller's rights, terms and worksheet.

    `student` is None for staff, who only try the problem out.
    """

    access: Access
    assignment: Assignment
    problem: AssignedProblem
    student: Student | None
    terms: Terms
    worksheet: Worksheet | None  # until it has been shown


def load_context(
    site: Site, connection: Connection, caller: Caller, address: ProblemAddress
) -> ProblemContext:
    """Check the caller's rights and load the context. For a student, that takes one query."""
    names = {"assignment": address.assignment, "problem": address.problem}
    access, row = _AUTHORIZER.authorize(
        connection, caller, address.course, Right.VIEW_COURSE, **names
    )
    student = student_for(connection, access, address.username)
    if row.assignment_id is None:
        raise no_such_assignment(address.assignment)
    access.require_launched(row.assignment_id)
    assignment = assignment_at(site, connection, row.assignment_id, row.revision)
    problem = assignment.problem(address.problem)
    if student and student.enrolment_id != access.enrolment_id:
        row = _STUDENTS_WORK.first(connection, who=student.enrolment_id, **names)
    terms = terms_of(assignment, extension_in(row), situation_in(row))
    worksheet = None if row.config is None else Worksheet(row.config, row.asked, row.decimals)
    return ProblemContext(access, assignment, problem, student, terms, worksheet)


def draw_worksheet(site: Site, problem: AssignedProblem, enrolment_id: int) -> Worksheet:
    """Draw a student's numbers. They are the same each time, unless the exercise changes."""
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


def find_or_draw_worksheet(
    site: Site, connection: Connection, context: ProblemContext
) -> Worksheet:
    """The stored worksheet, or a new one. Students who share numbers get the same decimals."""
    if context.worksheet:
        return context.worksheet
    who = context.student.enrolment_id if context.student else context.access.enrolment_id or 0
    drawn = draw_worksheet(site, context.problem, who)
    if context.problem.has_own_numbers or drawn.asked is None:
        return drawn
    shown = select(*worksheets.c["config", "decimals"]).where(
        worksheets.c.problem_id == context.problem.id, worksheets.c.asked.is_not(None)
    )
    other = connection.execute(shown.limit(1)).first()
    if other is None or other.config != drawn.config:
        return drawn
    return replace(drawn, decimals=other.decimals)


def store_worksheet(
    site: Site,
    connection: Connection,
    context: ProblemContext,
    student: Student,
    drawn: Worksheet,
    now: datetime,
) -> None:
    """Runs its own transaction. Raises StaleRead if the problem was edited meanwhile."""
    row = {"problem_id": context.problem.id, "enrolment_id": student.enrolment_id, "shown_at": now}
    new = upsert(connection.dialect, worksheets).on_conflict_do_nothing()
    with site.database.transaction(connection):
        hold_revision(connection, context.assignment)
        ensure_standing(connection, context.assignment.id, student.enrolment_id)
        connection.execute(new, {**row, **vars(drawn)})


def pose_worksheet(site: Site, problem: AssignedProblem, worksheet: Worksheet) -> Posed:
    """Build the problem from stored numbers, with the current exercise and marking rules.

    Any failure is an AuthorError.
    """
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


def student_for(connection: Connection, access: Access, username: str | None) -> Student | None:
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
    access.require(Right.TRY_OUT)
    return None


def _misfit(problem: AssignedProblem, error: InputError) -> AuthorError:
    cause = f"The exercise no longer fits this problem ({error})."
    return AuthorError(cause, "Restore what it accepted before.", problem.exercise)


def _with_work(query: Query) -> Query:
    """Add the student's standing and worksheet, where they exist, to a query for an enrolment."""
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
        .add_columns(*standings.c["due", "closes", "extra_attempts", "extra_minutes"])
        .add_columns(*standings.c["started_at", "finished_at"])
        .add_columns(*enrolments.c["extra_time", "section"])
        .add_columns(*worksheets.c["config", "asked", "decimals"])
    )


_AUTHORIZER = Authorizer(_with_work)
_STUDENTS_WORK = Prebuilt(
    _with_work(select().join_from(enrolments, courses).where(enrolments.c.id == bindparam("who")))
)


# Showing a problem and its solution


@dataclass(frozen=True)
class ProblemView:
    """`posed` holds the answer key. Show its solution only if `solution_visible`."""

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
    has_questions: bool
    context: ProblemContext
    record: Record | None = None  # None in a preview

    @property
    def attempts_left(self) -> int | None:
        return self.terms.attempts_left(self.attempts_used)


def show_problem(site: Site, caller: Caller, address: ProblemAddress) -> ProblemView:
    """Raises AuthorError if the exercise is broken."""
    now = site.clock()
    with site.database.read() as connection:
        while True:
            with suppress(StaleRead):
                context = load_context(site, connection, caller, address)
                if context.student is None:
                    return preview_problem(site, connection, context)
                return _show(site, connection, context, context.student, now)


def latest_attempts(site: Site, view: ProblemView) -> tuple[Attempt | None, list[ListedAttempt]]:
    """The student's newest attempt in full, and a list of the last few.

    A view exists only if its marks may be seen.
    """
    record, assignment, problem = view.record, view.context.assignment, view.context.problem
    if record is None or not record.attempts_at(problem.id):
        return None, []
    with site.database.read() as connection:
        listed = list_latest(connection, assignment.id, problem.id, record.enrolment_id)
        return students_attempt(connection, listed[0].id) if listed else None, listed


def show_solution(site: Site, caller: Caller, address: ProblemAddress) -> ProblemView:
    view = show_problem(site, caller, address)
    if not view.solution_visible:
        raise Forbidden(Message("The solution is not available to you now."))
    return view


def preview_problem(site: Site, connection: Connection, context: ProblemContext) -> ProblemView:
    problem = context.problem
    worksheet = find_or_draw_worksheet(site, connection, context)
    return ProblemView(
        problem.slug,
        problem.points,
        problem.title,
        problem.introduction,
        pose_worksheet(site, problem, worksheet),
        terms_of(context.assignment),
        attempts_used=0,
        can_submit=True,
        solution_visible=context.access.may(Right.VIEW_ASSIGNMENTS),
        preview=True,
        context=context,
        has_questions=problem.has_questions,
    )


def _show(
    site: Site, connection: Connection, context: ProblemContext, student: Student, now: datetime
) -> ProblemView:
    problem = context.problem
    terms, stored = context.terms, context.worksheet
    require_shown(connection, context, student, now)
    worksheet = find_or_draw_worksheet(site, connection, context)
    posed = pose_worksheet(site, problem, worksheet)
    if stored is None:
        store_worksheet(site, connection, context, student, worksheet, now)
    record = load_record(connection, context.assignment.id, student.enrolment_id)
    return ProblemView(
        problem.slug,
        problem.points,
        problem.title,
        problem.introduction,
        posed,
        terms,
        attempts_used=record.attempts_used(problem.id),
        can_submit=can_submit(context.assignment, problem, record, now),
        solution_visible=may_see_solution(connection, context.assignment, problem, record, now),
        preview=False,
        context=context,
        record=record,
        has_questions=problem.has_questions,
    )


def require_shown(
    connection: Connection, context: ProblemContext, student: Student, now: datetime
) -> None:
    """Refuse unless the student may see the problem."""
    if context.terms.on_paper:
        _require_returned(connection, context, student)
    else:
        context.terms.require_visible(now)


def _require_returned(connection: Connection, context: ProblemContext, student: Student) -> None:
    """A student who missed the exam may yet sit it, so release shows them nothing."""
    context.assignment.require_released()
    record = load_record(connection, context.assignment.id, student.enrolment_id)
    if not record.attempts_at(context.problem.id):
        raise Forbidden(Message("No paper of yours has been entered for this problem."))
