"""The figures on a course's page: how many students have a grade on each assignment, and its mean.

They are added up from the grades as last announced, so no attempt is read.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from sqlalchemy import Connection, func, select

from grader.services.assignments.model import Assignment, course_assignments
from grader.services.base.paging import batches
from grader.services.base.rights import Caller, Right, authorize
from grader.services.base.site import Site
from grader.services.grades.records import load_records
from grader.services.grades.rule import GradeStatus, derive_grade
from grader.services.people.roster import IS_CURRENT_STUDENT
from grader.storage.tables import enrolments, standings

_COUNTS = IS_CURRENT_STUDENT & ~enrolments.c.is_test


@dataclass(frozen=True)
class Total:
    graded: int = 0
    mean: float | None = None
    incomplete: int = 0


@dataclass(frozen=True)
class CourseTotals:
    students: int
    joined: int
    by_assignment: Mapping[int, Total]


def course_totals(site: Site, caller: Caller, course: str) -> CourseTotals:
    """Dropped students and an LMS's test student are left out."""
    with site.database.read() as connection:
        course_id = authorize(connection, caller, course, Right.VIEW_WORK).course.id
        in_course = enrolments.c.course_id == course_id
        heads = select(func.count(), func.count(enrolments.c.user_id)).where(in_course, _COUNTS)
        students, joined = connection.execute(heads).one()
        found = course_assignments(site, connection, course_id)
        points = standings.c.announced_points
        # An incomplete grade is announced with `out_of`, but without points.
        incomplete = func.count(standings.c.announced_out_of) - func.count(points)
        figures = func.count(points), func.avg(points), incomplete
        query = select(standings.c.assignment_id, *figures).where(
            standings.c.assignment_id.in_([each.id for each in found]),
            standings.c.enrolment_id.not_in(select(enrolments.c.id).where(in_course, ~_COUNTS)),
        )
        rows = connection.execute(query.group_by(standings.c.assignment_id))
        totals = {row.assignment_id: Total(*row[1:]) for row in rows}
        if not caller.is_integration:
            totals |= {a.id: _unannounced(connection, a) for a in found if a.marks_hidden}
    return CourseTotals(students, joined, totals)


def _unannounced(connection: Connection, assignment: Assignment) -> Total:
    """An exam's grades are not announced until it is released, but staff see them."""
    query = select(enrolments.c.id).join(standings)
    query = query.where(standings.c.assignment_id == assignment.id, _COUNTS)
    grades = [
        derive_grade(assignment, record)
        for batch in batches(connection.scalars(query).all())
        for record in load_records(connection, assignment.id, batch).values()
    ]
    points = [grade.points for grade in grades if grade.points is not None]
    incomplete = sum(grade.status is GradeStatus.INCOMPLETE for grade in grades)
    return Total(len(points), fmean(points) if points else None, incomplete)
