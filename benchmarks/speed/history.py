"""Fills a course with attempts: one assignment's are really submitted, and the rest are copies."""

from collections.abc import Mapping

from sqlalchemy import ColumnElement, Connection, Table, func, insert, literal, select

from benchmarks.speed.course import PROBLEM, SLUG, Course
from benchmarks.speed.papers import ATTEMPTS, NETWORK
from grader.services.assignments.model import Assignment
from grader.services.coursework.submitting import submit
from grader.services.coursework.worksheets import ProblemAddress
from grader.storage.tables import attempts, grade_changes, marks, standings, worksheets

FIRST = "week1"


def work_through(course: Course, exercise: str) -> Assignment:
    """Every student makes all their attempts at the first assignment."""
    assignment, address = course.hand_out(FIRST, exercise), ProblemAddress(SLUG, FIRST, PROBLEM)
    for turn in range(ATTEMPTS):
        for student, paper in course.with_papers(exercise):
            assert submit(course.site, student.caller, address, paper.answers[turn]).is_new
    return assignment


def fill(course: Course, assignments: int) -> int:
    """Gives the number of attempts stored."""
    first, each = work_through(course, NETWORK), len(course.students) * ATTEMPTS
    for week in range(1, assignments):
        later = course.assign(f"week{week + 1}", NETWORK)
        with course.site.database.write() as connection:
            _copy_work(connection, first, later, each)
    with course.site.database.read() as connection:
        if connection.dialect.name == "postgresql":
            # Autovacuum would have, during a term, and must not start during a measurement.
            connection.exec_driver_sql("VACUUM ANALYZE")
            connection.exec_driver_sql("CHECKPOINT")
        return connection.execute(select(func.count()).select_from(attempts)).scalar_one()


def _copy_work(connection: Connection, first: Assignment, later: Assignment, each: int) -> None:
    """The first assignment's attempts and marks are numbered 1 to `each`, and copies follow."""
    moved = {"assignment_id": literal(later.id), "problem_id": literal(later.problems[0].id)}
    offset = connection.execute(select(func.max(attempts.c.id))).scalar_one()
    _copy(connection, worksheets, worksheets.c.problem_id == first.problems[0].id, moved)
    for table in (standings, grade_changes, attempts):
        _copy(connection, table, table.c.assignment_id == first.id, moved)
    _copy(connection, marks, marks.c.id <= each, {"attempt_id": marks.c.attempt_id + offset})


def _copy(
    connection: Connection,
    table: Table,
    among: ColumnElement[bool],
    changes: Mapping[str, ColumnElement[int]],
) -> None:
    names = [column.name for column in table.c if column.name != "id"]
    rows = select(*(changes.get(name, table.c[name]) for name in names)).where(among)
    connection.execute(insert(table).from_select(names, rows.order_by(*table.primary_key)))
