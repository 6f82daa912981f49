"""Every current student's grade on every assignment: page by page, or as a CSV file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlalchemy import Connection, select

from grader.rosters import GradeColumn, GradeRow, LmsNames, write_gradebook
from grader.services.assignments.model import Assignment, course_assignments, find_assignment
from grader.services.base.paging import DEFAULT_LIMIT, FIRST_PAGE, Page, Paging, every_item
from grader.services.base.rights import Caller, Right, authorize
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.grades.records import load_records
from grader.services.grades.rule import Grade, GradeStatus, derive_grade, released_grade
from grader.services.people.roster import IS_CURRENT_STUDENT, Member, is_mentioned
from grader.services.people.sections import in_section
from grader.storage.tables import enrolments, lti_members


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
    section: str | None = None,
    search: str = "",
) -> Page[GradebookRow]:
    with site.database.read() as connection:
        course_id = authorize(connection, caller, course, Right.VIEW_WORK).course.id
        columns = _one_or_all(site, connection, course_id, assignment)
        students = select(enrolments).where(enrolments.c.course_id == course_id, IS_CURRENT_STUDENT)
        students = students.where(in_section(connection, course_id, section), is_mentioned(search))
        rows = connection.execute(paging.oldest_first(students, enrolments.c.id)).all()
        grades: dict[int, dict[str, Grade]] = {row.id: {} for row in rows}
        grade_of = released_grade if caller.is_integration else derive_grade
        for column in columns:
            for who, record in load_records(connection, column.id, list(grades)).items():
                grades[who][column.slug] = grade_of(column, record)

    def make(row: Any) -> GradebookRow:
        return GradebookRow(from_row(Member, row), grades[row.id])

    return paging.page(rows, make)


def export_gradebook(
    site: Site,
    caller: Caller,
    course: str,
    format: str = "plain",
    assignment: str | None = None,
    section: str | None = None,
) -> Iterator[str]:
    """The lines of a CSV file. Any refusal is raised before the first line."""
    with site.database.read() as connection:
        course_id = authorize(connection, caller, course, Right.VIEW_WORK).course.id
        found = _one_or_all(site, connection, course_id, assignment)
        in_section(connection, course_id, section)
        named = connection.execute(select(lti_members).filter_by(course_id=course_id))
        in_lms = {row.enrolment_id: from_row(LmsNames, row) for row in named}
    if format != "plain":
        # The other layouts are for uploading to an LMS, where students would see the marks.
        if assignment:
            found[0].require_released()
        found = [each for each in found if not each.marks_hidden]
    columns = [GradeColumn(each.slug, each.title, each.points) for each in found]
    fetch = partial(gradebook, site, caller, course, assignment=assignment, section=section)
    # A row holds a grade for every problem of the term, so a small page saves much memory.
    rows = every_item(fetch, DEFAULT_LIMIT)
    return write_gradebook(
        format, columns, (_line(row, in_lms.get(row.student.id)) for row in rows)
    )


def _one_or_all(
    site: Site, connection: Connection, course_id: int, slug: str | None
) -> list[Assignment]:
    if slug is None:
        return course_assignments(site, connection, course_id)
    return [find_assignment(site, connection, course_id, slug)]


def _line(row: GradebookRow, in_lms: LmsNames | None) -> GradeRow:
    student, grades = row.student, row.grades.items()
    return GradeRow(
        student.username,
        student.name or "",
        student.email,
        student.student_number,
        student.lms_id,
        student.canvas_id,
        points={slug: grade.points for slug, grade in grades},
        excused=frozenset(slug for slug, grade in grades if grade.status is GradeStatus.EXCUSED),
        incomplete=frozenset(s for s, grade in grades if grade.status is GradeStatus.INCOMPLETE),
        in_lms=in_lms,
        section=student.section,
    )
