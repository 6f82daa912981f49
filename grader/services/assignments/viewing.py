"""Assignments as staff see them, and as a student does."""

from dataclasses import dataclass

from sqlalchemy import Connection

from grader.errors import Message
from grader.services.assignments.model import (
    AssignedProblem,
    Assignment,
    AssignmentDraft,
    Policy,
    draft_of,
)
from grader.services.assignments.store import course_assignments, find_assignment
from grader.services.assignments.terms import Terms, terms_of
from grader.services.assignments.validation import idle_settings, warnings_about
from grader.services.callers import Caller
from grader.services.grades.records import load_record
from grader.services.grades.rule import Grade, derive_grade
from grader.services.rights import Access, Right, authorize
from grader.services.rows import from_row
from grader.services.site import Site


@dataclass(frozen=True)
class ProblemOutline:
    """All that a student may know of a problem before opening it."""

    slug: str
    exercise: str
    points: float
    title: str | None
    own_title: str | None  # of its exercise, if that is the course's own


@dataclass(frozen=True)
class AssignmentView:
    """For staff: whole problems, warnings and a draft. For a student: their terms and grade."""

    id: int
    policy: Policy
    terms: Terms
    points: float
    problems: tuple[AssignedProblem, ...] | tuple[ProblemOutline, ...]
    warnings: tuple[Message, ...] = ()
    grade: Grade | None = None
    draft: AssignmentDraft | None = None


def view_assignment(site: Site, caller: Caller, course: str, slug: str) -> AssignmentView:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_COURSE)
        assignment = find_assignment(site, connection, access.course.id, slug)
        return _view(site, connection, access, assignment)


def list_assignments(site: Site, caller: Caller, course: str) -> list[AssignmentView]:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_COURSE)
        found = course_assignments(site, connection, access.course.id)
        return [_view(site, connection, access, assignment) for assignment in found]


def staff_view(site: Site, assignment: Assignment) -> AssignmentView:
    policy = from_row(Policy, assignment)
    warnings = (
        *idle_settings(policy).values(),
        *(w for problem in assignment.problems for w in warnings_about(site, problem)),
    )
    return AssignmentView(
        assignment.id,
        policy,
        terms_of(policy),
        assignment.points,
        assignment.problems,
        warnings,
        draft=draft_of(policy, assignment.problems),
    )


def _view(
    site: Site, connection: Connection, access: Access, assignment: Assignment
) -> AssignmentView:
    if access.may(Right.VIEW_ASSIGNMENTS):
        return staff_view(site, assignment)
    policy = from_row(Policy, assignment)
    outlines = tuple(from_row(ProblemOutline, problem) for problem in assignment.problems)
    if access.enrolment_id is None or not access.may(Right.SUBMIT):
        return AssignmentView(assignment.id, policy, terms_of(policy), assignment.points, outlines)
    record = load_record(connection, assignment.id, access.enrolment_id)
    terms = terms_of(policy, record.extension)
    grade = derive_grade(assignment, record)
    return AssignmentView(assignment.id, policy, terms, assignment.points, outlines, grade=grade)
