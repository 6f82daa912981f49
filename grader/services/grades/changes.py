"""Announces every change to a grade, to the feed and to the outbox, in the change's transaction.

A client can poll the feed without ever missing an entry. Ids cannot be its cursor: PostgreSQL gives
them out before the commit, so a smaller one can appear after a larger. Instead, an entry gets its
position when it is first read. So a late commit is never skipped, and no submission waits.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, bindparam, insert, select, update

from grader.services.assignments.model import Assignment, load_assignment
from grader.services.base.jobs import RunningJob
from grader.services.base.paging import FIRST_PAGE, MAX_LIMIT, Page, Paging, Query, batches
from grader.services.base.rights import Caller, Right, authorize
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.grades.outbox import HAS_LINKS, queue_grade
from grader.services.grades.records import Announced, Record, load_records
from grader.services.grades.rule import GradeStatus, released_grade
from grader.services.people.courses import lock_course
from grader.storage.statements import Prebuilt
from grader.storage.tables import assignments, courses, enrolments, grade_changes, standings

Cause = Literal[
    "attempt",
    "words",
    "marking",
    "regrade",
    "changed_mark",
    "override",
    "extension",
    "policy",
    "section",
    "excusal",
    "void",
    "merge",
    "detach",
]


# Announcing a change


def announce_grades(
    connection: Connection,
    assignment_id: int,
    cause: Cause,
    now: datetime,
    enrolment_ids: Collection[int] | None = None,
) -> None:
    """Announce these students' grades, or everyone's. Call it after all other writes.

    It locks each student before it reads their work, so a racing submission is never missed.
    """
    locked = lock_standings(connection, assignment_id, enrolment_ids)
    assignment = load_assignment(connection, assignment_id)
    for batch in batches(locked):
        for record in load_records(connection, assignment_id, batch).values():
            announce_grade(connection, assignment, record, cause, now)


def lock_standings(
    connection: Connection, assignment_id: int, enrolment_ids: Collection[int] | None
) -> Sequence[int]:
    """Lock these students' standings, or all of them. Returns the enrolments that have one.

    The caller may be about to change their marks, so their summaries are dropped.
    """
    among = standings.c.assignment_id == assignment_id
    if enrolment_ids is not None:
        among &= standings.c.enrolment_id.in_(list(enrolment_ids))
    has_summary = standings.c.summary.is_not(None)
    query = select(standings.c.enrolment_id, has_summary).where(among)
    # Always in the same order, or two such transactions could wait for each other.
    locked = connection.execute(query.order_by(standings.c.enrolment_id).with_for_update()).all()
    if any(summarised for _, summarised in locked):
        connection.execute(update(standings).where(among, has_summary).values(summary=None))
    return [enrolment_id for enrolment_id, _ in locked]


def announce_grade(
    connection: Connection, assignment: Assignment, record: Record, cause: Cause, now: datetime
) -> None:
    """If the grade has changed, add it to the feed and the outbox. Lock the record first."""
    grade = released_grade(assignment, record)
    is_pending = grade.status is GradeStatus.INCOMPLETE
    out_of = grade.out_of if grade.points is not None or is_pending else None
    news = Announced(grade.points, out_of, grade.status is GradeStatus.EXCUSED)
    if news == record.announced:
        return
    remembered = _REMEMBER.first(
        connection,
        assignment=assignment.id,
        enrolment=record.enrolment_id,
        announced_points=news.points,
        announced_out_of=news.out_of,
        announced_excused=news.excused,
    )
    _APPEND.all(
        connection,
        course_id=assignment.course_id,
        assignment_id=assignment.id,
        enrolment_id=record.enrolment_id,
        points=grade.points,
        out_of=grade.out_of,
        status=grade.status.value,
        cause=cause,
        changed_at=now,
    )
    if remembered.has_links:
        queue_grade(connection, assignment.id, record.enrolment_id, now)


_REMEMBER = Prebuilt(
    update(standings)
    .where(
        standings.c.assignment_id == bindparam("assignment"),
        standings.c.enrolment_id == bindparam("enrolment"),
    )
    .returning(HAS_LINKS.label("has_links"))
)
_APPEND = Prebuilt(insert(grade_changes).inline())


# A job that a migration queues when it changes the grade rule, since it cannot run the rule itself


ANNOUNCE_JOB = "announce"
_STUDENTS_A_BATCH = 200


def announce_batch(site: Site, running: RunningJob) -> RunningJob | None:
    """The checkpoint is the last enrolment that has been dealt with."""
    job, now = running.job, site.clock()
    assert job.assignment_id is not None
    who = standings.c.enrolment_id
    waiting = select(who).where(
        standings.c.assignment_id == job.assignment_id, who > (job.checkpoint or 0)
    )
    with site.database.write() as connection:
        students = connection.scalars(waiting.order_by(who).limit(_STUDENTS_A_BATCH)).all()
        if not students:
            return None
        announce_grades(connection, job.assignment_id, "policy", now, students)
        return running.advance(
            connection, site.clock(), done=len(students), checkpoint=students[-1], counted={}
        )


# The feed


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
        if connection.scalar(_without_position(course_id).limit(1)) is not None:
            with site.database.transaction(connection):
                _assign_positions(connection, course_id, site.clock())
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


def _without_position(course_id: int) -> Query:
    return (
        select(grade_changes.c.id)
        .where(grade_changes.c.course_id == course_id, grade_changes.c.position.is_(None))
        .order_by(*grade_changes.c["position", "id"])
    )


def _assign_positions(connection: Connection, course_id: int, now: datetime) -> None:
    """Give positions to at most one page of new entries, which is all that a reader can use."""
    lock_course(connection, course_id)
    entries = connection.scalars(_without_position(course_id).limit(MAX_LIMIT)).all()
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
