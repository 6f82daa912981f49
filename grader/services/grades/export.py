"""The gradebook as a file for a spreadsheet, Canvas or Moodle."""

from collections.abc import Iterator

from grader.rosters import GradeColumn, GradeRow, write_gradebook
from grader.services.assignments.store import course_assignments, find_assignment
from grader.services.callers import Caller
from grader.services.grades.gradebook import GradebookRow, gradebook
from grader.services.grades.rule import GradeStatus
from grader.services.paging import every_item
from grader.services.rights import Right, authorize
from grader.services.site import Site


def export_gradebook(
    site: Site, caller: Caller, course: str, format: str = "plain", assignment: str | None = None
) -> Iterator[str]:
    """Lines of CSV. A refusal comes from this call, before anything streams."""
    with site.database.read() as connection:
        course_id = authorize(connection, caller, course, Right.VIEW_WORK).course.id
        if assignment is None:
            found = course_assignments(site, connection, course_id)
        else:
            found = [find_assignment(site, connection, course_id, assignment)]
    columns = [GradeColumn(each.slug, each.title, each.points) for each in found]
    rows = every_item(lambda paging: gradebook(site, caller, course, paging, assignment))
    return write_gradebook(format, columns, map(_line, rows))


def _line(row: GradebookRow) -> GradeRow:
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
    )
