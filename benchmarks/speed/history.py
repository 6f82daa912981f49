"""Fills a course with a term's work. One problem's is really submitted, and the rest are copies."""

from collections.abc import Mapping

from sqlalchemy import ColumnElement, Connection, Table, func, insert, literal, select, update

from benchmarks.speed.course import PROBLEM, Course, Homework, as_stored
from benchmarks.speed.papers import NETWORK
from grader.storage.tables import attempts, grade_changes, marks, standings, worksheets

WEEKS, PROBLEMS, TRIES = 12, 5, 2


def fill(course: Course) -> int:
    """Gives the number of attempts stored."""
    first = course.hand_out("week0", NETWORK, *_problems(0))
    course.work_through(first, TRIES)
    weeks = [course.assign(f"week{n}", NETWORK, *_problems(n)) for n in range(1, WEEKS)]
    with course.database.write() as connection:
        announced = standings.c.announced_points
        connection.execute(update(standings).values({announced: announced * PROBLEMS}))
    for assignment_id, problems in [(first.id, first.problems), *weeks]:
        with course.database.write() as connection:
            _copy_week(connection, first, assignment_id, problems)
    with course.database.read() as connection:
        if connection.dialect.name == "postgresql":
            # Autovacuum would have, during a term, and must not start during a measurement.
            connection.exec_driver_sql("VACUUM ANALYZE")
            connection.exec_driver_sql("CHECKPOINT")
        marked = select(func.count(attempts.c.id.distinct())).join_from(attempts, marks)
        stored = connection.execute(marked).scalar_one()
    assert stored == len(course.students) * WEEKS * PROBLEMS * TRIES, stored
    return stored


def _problems(week: int) -> list[dict[str, object]]:
    """The copies have the same numbers, but their own weights, so each must be solved anew."""
    return [
        {"slug": f"{PROBLEM}{n or ''}", "weights": {"y": 1 + (week * PROBLEMS + n) / 1e6}}
        for n in range(PROBLEMS)
    ]


def _copy_week(
    connection: Connection, first: Homework, assignment_id: int, problems: Mapping[str, int]
) -> None:
    """The real attempts and marks are numbered from 1, and each problem's copies follow."""
    real, count = first.problems[PROBLEM], len(first.papers) * TRIES
    moved: dict[str, ColumnElement[int]] = {"assignment_id": literal(assignment_id)}
    if assignment_id != first.id:
        for table in (standings, grade_changes):
            _copy(connection, table, table.c.assignment_id == first.id, moved)
    for problem_id in sorted(set(problems.values()) - {real}):
        moved["problem_id"] = literal(problem_id)
        offset = connection.execute(select(func.max(attempts.c.id))).scalar_one()
        _copy(connection, worksheets, worksheets.c.problem_id == real, moved)
        _copy(connection, attempts, attempts.c.id <= count, moved)
        _copy(connection, marks, marks.c.id <= count, {"attempt_id": marks.c.attempt_id + offset})


def _copy(
    connection: Connection,
    table: Table,
    among: ColumnElement[bool],
    changes: Mapping[str, ColumnElement[int]],
) -> None:
    stored = as_stored(connection, table)
    names = [column.name for column in stored.c if column.name != "id"]
    rows = select(*(changes.get(name, table.c[name]) for name in names)).where(among)
    connection.execute(insert(stored).from_select(names, rows.order_by(*table.primary_key)))
