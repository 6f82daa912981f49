"""The feed of grade changes, which a client can poll without ever missing an entry.

Ids cannot be the cursor: PostgreSQL gives them out before the commit, so a smaller one can appear
after a larger. Instead, readers take turns to number the entries that they find committed. A late
commit gets a later number, and submissions never wait for one another.
"""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, bindparam, select, update

from grader.services.callers import Caller
from grader.services.courses import lock_course
from grader.services.paging import FIRST_PAGE, MAX_LIMIT, Page, Paging, Query
from grader.services.rights import Right, authorize
from grader.services.rows import from_row
from grader.services.site import Site
from grader.storage.tables import assignments, courses, enrolments, grade_changes


@dataclass(frozen=True)
class GradeChange:
    username: str
    lms_id: str | None
    assignment: str
    points: float | None
    out_of: float
    status: str
    cause: str
    changed_at: datetime


def grade_changes_since(
    site: Site, caller: Caller, course: str, paging: Paging = FIRST_PAGE
) -> Page[GradeChange]:
    """Oldest first. The page's `next` is never None: ask again with it for what comes later."""
    with site.database.read() as connection:
        course_id = authorize(connection, caller, course, Right.VIEW_WORK).course.id
        if connection.scalar(_unnumbered(course_id).limit(1)) is not None:
            with site.database.transaction(connection):
                _number(connection, course_id, site.clock())
        query = (
            select(grade_changes, *enrolments.c["username", "lms_id"], assignments.c.slug)
            .join_from(grade_changes, enrolments)
            .join(assignments, assignments.c.id == grade_changes.c.assignment_id)
            .where(grade_changes.c.course_id == course_id)
        )
        found = connection.execute(paging.oldest_first(query, grade_changes.c.position)).all()
    rows = found[: paging.limit]
    items = tuple(from_row(GradeChange, row, assignment=row.slug) for row in rows)
    return Page(items, str(rows[-1].position if rows else paging.after))


def _unnumbered(course_id: int) -> Query:
    return (
        select(grade_changes.c.id)
        .where(grade_changes.c.course_id == course_id, grade_changes.c.position.is_(None))
        .order_by(*grade_changes.c["position", "id"])
    )


def _number(connection: Connection, course_id: int, now: datetime) -> None:
    """One page's worth, which is all that this reader can use."""
    lock_course(connection, course_id)
    entries = connection.scalars(_unnumbered(course_id).limit(MAX_LIMIT)).all()
    if not entries:
        return
    # The course keeps the count: erasing a person may delete the entry with the highest number.
    is_course = courses.c.id == course_id
    last = connection.execute(select(courses.c.feed_length).where(is_course)).scalar_one()
    # Restoring a backup takes the count back, but not the clock, so an older cursor skips nothing.
    last = max(last, int(now.timestamp() * 1_000_000))
    connection.execute(update(courses).where(is_course).values(feed_length=last + len(entries)))
    places = enumerate(entries, start=last + 1)
    connection.execute(
        update(grade_changes).where(grade_changes.c.id == bindparam("entry")),
        [{"entry": entry, "position": place} for place, entry in places],
    )
