"""Every current student's grade on every assignment."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from grader.services.assignments.store import course_assignments, find_assignment
from grader.services.callers import Caller
from grader.services.grades.records import load_records
from grader.services.grades.rule import Grade, derive_grade
from grader.services.paging import FIRST_PAGE, Page, Paging
from grader.services.rights import Right, authorize
from grader.services.roster.model import IS_CURRENT_STUDENT, Member
from grader.services.rows import from_row
from grader.services.site import Site
from grader.storage.tables import enrolments


@dataclass(frozen=True)
class GradebookRow:
    student: Member
    # By the assignment's slug, in the course's order.
    grades: Mapping[str, Grade]


def gradebook(
    site: Site,
    caller: Caller,
    course: str,
    paging: Paging = FIRST_PAGE,
    assignment: str | None = None,
) -> Page[GradebookRow]:
    with site.database.read() as connection:
        course_id = authorize(connection, caller, course, Right.VIEW_WORK).course.id
        if assignment is None:
            columns = course_assignments(site, connection, course_id)
        else:
            columns = [find_assignment(site, connection, course_id, assignment)]
        students = select(enrolments).where(enrolments.c.course_id == course_id, IS_CURRENT_STUDENT)
        rows = connection.execute(paging.oldest_first(students, enrolments.c.id)).all()
        grades: dict[int, dict[str, Grade]] = {row.id: {} for row in rows}
        for column in columns:
            for who, record in load_records(connection, column.id, list(grades)).items():
                grades[who][column.slug] = derive_grade(column, record)

    def make(row: Any) -> GradebookRow:
        return GradebookRow(from_row(Member, row), grades[row.id])

    return paging.page(rows, make)
