"""Loads assignments, from a worker's cache for as long as their revision stands."""

import secrets

from sqlalchemy import Connection, bindparam, select, update

from grader.errors import Message
from grader.services.assignments.model import AssignedProblem, Assignment
from grader.services.exercises import VERSIONS, ExerciseVersion
from grader.services.refusals import NotFound
from grader.services.rows import from_row
from grader.services.site import Site
from grader.storage.statements import Prebuilt
from grader.storage.tables import assignments, problem_versions, problems


class Overtaken(Exception):
    """Something that was read before the transaction has changed since. Start again."""


def find_assignment(site: Site, connection: Connection, course_id: int, slug: str) -> Assignment:
    row = _REVISION.first(connection, course_id=course_id, slug=slug)
    if row is None:
        raise no_such_assignment(slug)
    return assignment_at(site, connection, row.id, row.revision)


def no_such_assignment(slug: str) -> NotFound:
    return NotFound(Message("This course has no assignment called {slug}.", slug=slug))


def course_assignments(site: Site, connection: Connection, course_id: int) -> list[Assignment]:
    query = select(*assignments.c["id", "revision"]).where(assignments.c.course_id == course_id)
    rows = connection.execute(query.order_by(assignments.c.id)).all()
    return [assignment_at(site, connection, row.id, row.revision) for row in rows]


def assignment_at(
    site: Site, connection: Connection, assignment_id: int, revision: str
) -> Assignment:
    return site.assignments.get(revision, lambda: load_assignment(connection, assignment_id))


def load_assignment(connection: Connection, assignment_id: int) -> Assignment:
    """The assignment is read first, so that its problems are never older than its revision."""
    row = connection.execute(select(assignments).where(assignments.c.id == assignment_id)).one()
    query = select(problems).where(problems.c.assignment_id == assignment_id)
    rows = connection.execute(query.order_by(problems.c.position)).all()
    versions = connection.execute(_OWN_VERSIONS, {"problems": [each.id for each in rows]})
    own = {each.problem_id: from_row(ExerciseVersion, each) for each in versions}
    found = (from_row(AssignedProblem, each, own=own.get(each.id)) for each in rows)
    return from_row(Assignment, row, problems=tuple(found))


def new_revision() -> str:
    """Random, not counted: a number cached from a change that rolled back would come up again."""
    return secrets.token_hex(12)


def revise(connection: Connection, assignment_id: int) -> None:
    """Call this before changing an assignment or its problems. It also locks out other edits.

    For the rest of the transaction use `load_assignment`: the cache must not see it half changed.
    """
    row = update(assignments).where(assignments.c.id == assignment_id)
    connection.execute(row.values(revision=new_revision()))


def hold_revision(connection: Connection, assignment: Assignment) -> None:
    """Keep the assignment from being edited until the transaction ends."""
    query = select(assignments.c.revision).where(assignments.c.id == assignment.id)
    if connection.scalar(query.with_for_update(read=True)) != assignment.revision:
        raise Overtaken


_OWN_VERSIONS = (
    VERSIONS.add_columns(problem_versions.c.problem_id)
    .join(problem_versions)
    .where(problem_versions.c.problem_id.in_(bindparam("problems")))
)
_REVISION = Prebuilt(
    select(*assignments.c["id", "revision"]).where(
        assignments.c.course_id == bindparam("course_id"), assignments.c.slug == bindparam("slug")
    )
)
