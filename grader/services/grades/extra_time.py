"""Extra time that a student gets on every timed quiz of a course, as a percentage of its limit."""

from dataclasses import dataclass

from sqlalchemy import select, update

from grader.services.base.audit import audit, differences
from grader.services.base.checks import range_fault, refuse
from grader.services.base.paging import FIRST_PAGE, Page, Paging
from grader.services.base.rights import Caller, Right, authorize
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.grades.changes import announce_grades, lock_standings
from grader.services.people.courses import lock_course
from grader.services.people.roster import IS_CURRENT_STUDENT, find_student
from grader.storage.tables import assignments, enrolments

MAX_PERCENT = 1000


@dataclass(frozen=True)
class ExtraTime:
    username: str
    name: str | None
    percent: int


def list_extra_time(
    site: Site, caller: Caller, course: str, paging: Paging = FIRST_PAGE
) -> Page[ExtraTime]:
    """Only the students who have some."""
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_WORK)
        query = select(*enrolments.c["id", "username", "name", "extra_time"]).where(
            enrolments.c.course_id == access.course.id,
            IS_CURRENT_STUDENT,
            enrolments.c.extra_time > 0,
        )
        rows = connection.execute(paging.oldest_first(query, enrolments.c.id)).all()
    return paging.page(rows, lambda row: from_row(ExtraTime, row, percent=row.extra_time))


def set_extra_time(
    site: Site, caller: Caller, course: str, username: str, percent: int, reason: str | None = None
) -> ExtraTime:
    """0 takes it away. It holds at once, even for a quiz that the student is sitting."""
    now = site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.GRANT_EXTENSIONS)
        refuse({"percent": range_fault(percent, 0, MAX_PERCENT)})
        lock_course(connection, access.course.id)
        student = find_student(connection, access.course.id, username)
        timed = select(assignments.c.id).filter_by(course_id=access.course.id).order_by("id")
        quizzes = connection.scalars(timed.where(assignments.c.time_limit.is_not(None))).all()
        for quiz in quizzes:
            lock_standings(connection, quiz, [student.id])
        before = connection.scalar(select(enrolments.c.extra_time).filter_by(id=student.id))
        if changed := differences({"extra_time": before}, {"extra_time": percent}):
            connection.execute(update(enrolments).filter_by(id=student.id), {"extra_time": percent})
            who = student.id
            audit(
                connection,
                access,
                "extra_time.changed",
                changed,
                now,
                enrolment_id=who,
                reason=reason,
            )
            # It moves their due times, so work that was late may now be on time.
            for quiz in quizzes:
                announce_grades(connection, quiz, "extension", now, [who])
    return ExtraTime(student.username, student.name, percent)
