"""Changes a course's title and time zone, and with the zone perhaps its deadlines."""

from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Table, or_, select, update

from grader.errors import InputError, Message
from grader.services.assignments.deadlines import at_same_clock_time, with_times_moved
from grader.services.assignments.model import (
    HAS_SECTION_DATES,
    TIMES,
    draft_of,
    load_assignment,
    policy_row,
    revise,
)
from grader.services.base.audit import audit, differences
from grader.services.base.checks import refuse
from grader.services.base.rights import Access, Caller, Right, authorize
from grader.services.base.site import Site
from grader.services.base.versions import Expected, require_version
from grader.services.grades.changes import announce_grades, lock_standings
from grader.services.people.courses import course_faults, course_state, lock_course
from grader.storage.tables import assignments, courses, standings


def change_course(
    site: Site,
    caller: Caller,
    slug: str,
    title: str | None = None,
    timezone: str | None = None,
    *,
    keep_clock_times: bool | None = False,
    expected: Expected = None,
) -> Access:
    """With `keep_clock_times`, 23:59 in the old zone becomes 23:59 in the new one.

    None means that nobody has been asked yet, and is refused if the answer would matter.
    """
    with site.database.write() as connection:
        access = authorize(connection, caller, slug, Right.MANAGE_COURSE)
        lock_course(connection, access.course.id)
        access = authorize(connection, caller, slug, Right.MANAGE_COURSE)
        old, now = access.course, site.clock()
        title = old.title if title is None else title
        timezone = old.timezone if timezone is None else timezone
        refuse(course_faults(title, timezone))
        new = {"title": title, "timezone": timezone}
        require_version(expected, course_state(old), new)
        connection.execute(update(courses).where(courses.c.id == old.id), new)
        if changes := differences(course_state(old), new):
            audit(connection, access, "course.changed", changes, now)
        if timezone != old.timezone and (dated := dated_assignments(connection, old.id)):
            if keep_clock_times is None:
                cause = Message("This course has deadlines. Choose what the new zone does to them.")
                raise InputError({"keep_clock_times": cause})
            for assignment_id in dated if keep_clock_times else ():
                _keep_clock_times(connection, access, assignment_id, timezone, now)
        return authorize(connection, caller, slug, Right.MANAGE_COURSE)


def dated_assignments(connection: Connection, course_id: int) -> list[int]:
    query = select(assignments.c.id).filter_by(course_id=course_id)
    query = query.where(_has_times(assignments) | HAS_SECTION_DATES)
    return list(connection.scalars(query.order_by(assignments.c.id)))


def _has_times(table: Table) -> ColumnElement[bool]:
    return or_(*(table.c[name].is_not(None) for name in TIMES if name in table.c))


def _keep_clock_times(
    connection: Connection, access: Access, assignment_id: int, zone: str, now: datetime
) -> None:
    """Move an assignment's times, with sections and extensions. `access` still has the old zone."""

    def moved(moment: datetime | None) -> datetime | None:
        return at_same_clock_time(moment, access.course.timezone, zone)

    revise(connection, assignment_id)
    lock_standings(connection, assignment_id, None)
    old = load_assignment(connection, assignment_id)
    before = draft_of(old, ())
    after, faults = with_times_moved(before, moved)
    # A clock change in the new zone can swap two times that are under an hour apart.
    refuse({"timezone": next(iter(faults.values()), None)})
    connection.execute(update(assignments).filter_by(id=assignment_id), policy_row(after))
    extended = select(standings).filter_by(assignment_id=assignment_id).where(_has_times(standings))
    for each in connection.execute(extended).all():
        theirs = update(standings).filter_by(
            assignment_id=assignment_id, enrolment_id=each.enrolment_id
        )
        connection.execute(theirs.values(due=moved(each.due), closes=moved(each.closes)))
    if changes := differences(before.settings, after.settings):
        audit(connection, access, "assignment.changed", changes, now, assignment=old.slug)
    announce_grades(connection, assignment_id, "policy", now)
