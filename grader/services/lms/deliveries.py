"""What a course's staff see of its LMS: the roster, the links, and where each grade stands."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from grader.errors import Message
from grader.services.base.paging import FIRST_PAGE, Page, Paging, Query
from grader.services.base.rights import Access, Caller, Right, authorize
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.grades.outbox import (
    DELIVERY_STATES,
    FAILED,
    IS_GRADED,
    PENDING,
    Grading,
    queue_again,
)
from grader.services.lms.admission import Admission, load_admission
from grader.services.lms.client import message_from_json
from grader.services.lms.columns import SAME, choices_for
from grader.services.people.roster import IS_CURRENT_STUDENT, find_student
from grader.storage.tables import assignments, enrolments, lti_courses, lti_links, lti_scores


@dataclass(frozen=True)
class RosterSync:
    is_shared: bool
    sync_due_at: datetime | None
    synced_at: datetime | None
    reason: Message | None


@dataclass(frozen=True)
class LinkSummary:
    """`link_id` is None for an assignment that nobody has opened from the LMS yet."""

    assignment: str
    assignment_title: str
    link_id: int | None
    link_title: str | None
    grading: str | None
    choices: tuple[str, ...]
    counts: dict[str, int]
    reason: Message | None

    @property
    def takes_grades(self) -> bool:
        return self.grading == Grading.GRADED

    @property
    def needs_decision(self) -> bool:
        return self.grading == Grading.UNDECIDED or SAME in self.choices


@dataclass(frozen=True)
class Overview:
    """`roster` and `admission` are None for a course that did not come from an LMS."""

    access: Access
    roster: RosterSync | None
    admission: Admission | None
    links: list[LinkSummary]

    @property
    def placed(self) -> list[LinkSummary]:
        return [link for link in self.links if link.link_id]


@dataclass(frozen=True)
class Delivery:
    username: str
    name: str | None
    state: str
    reason: Message | None
    sent_points: float | None
    sent_at: datetime | None


def overview(site: Site, caller: Caller, course: str) -> Overview:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_WORK)
        row = connection.execute(select(lti_courses).filter_by(course_id=access.course.id)).first()
        if row is None:
            return Overview(access, None, None, [])
        is_shared = bool(row.roster_url and row.platform_id)
        roster = from_row(
            RosterSync, row, is_shared=is_shared, reason=message_from_json(row.reason)
        )
        admission = load_admission(connection, access.course.id)
        return Overview(access, roster, admission, _links(connection, access))


def list_deliveries(
    site: Site,
    caller: Caller,
    course: str,
    link_id: int,
    state: str | None = None,
    paging: Paging = FIRST_PAGE,
) -> Page[Delivery]:
    """Each student's grade on this link. A pending grade with no error shows the link's error."""
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_WORK)
        columns = *enrolments.c["id", "username", "name"], lti_links.c.reason.label("link_reason")
        query = _of_students(access, lti_scores, *columns).where(lti_links.c.id == link_id)
        query = query.where(lti_scores.c.state == state) if state else query
        rows = connection.execute(paging.oldest_first(query, enrolments.c.id)).all()

    def make(row: Any) -> Delivery:
        reason = row.reason or (row.state == PENDING and row.link_reason)
        return from_row(Delivery, row, reason=message_from_json(reason))

    return paging.page(rows, make)


def resend(
    site: Site,
    caller: Caller,
    course: str,
    link_id: int,
    *,
    username: str | None = None,
    only_failed: bool = False,
) -> int:
    """Put grades back into the outbox, and return how many."""
    with site.database.write() as connection:
        course_id = authorize(connection, caller, course, Right.CHANGE_GRADES).course.id
        ours = select(lti_links.c.id).filter_by(id=link_id, course_id=course_id)
        among: list[ColumnElement[bool]] = [lti_scores.c.link_id.in_(ours)]
        if only_failed:
            among.append(lti_scores.c.state == FAILED)
        if username:
            student = find_student(connection, course_id, username)
            among.append(lti_scores.c.enrolment_id == student.id)
        return queue_again(connection, site.clock(), *among)


def _of_students(access: Access, *columns: Any) -> Query:
    return (
        select(*columns)
        .select_from(lti_scores.join(lti_links).join(enrolments, _THE_STUDENT))
        .where(lti_links.c.course_id == access.course.id, IS_GRADED, IS_CURRENT_STUDENT)
    )


def _links(connection: Connection, access: Access) -> list[LinkSummary]:
    key = lti_scores.c["link_id", "state"]
    counted = connection.execute(_of_students(access, *key, func.count()).group_by(*key))
    counts = {(link_id, state): count for link_id, state, count in counted}
    is_placed = (lti_links.c.assignment_id == assignments.c.id) & (
        lti_links.c.grading != Grading.GONE.value
    )
    query = (
        select(assignments.c.slug, assignments.c.title.label("assignment_title"), lti_links)
        .outerjoin_from(assignments, lti_links, is_placed)
        .where(assignments.c.course_id == access.course.id)
        .order_by(assignments.c.id, lti_links.c.id)
    )
    rows = connection.execute(query).all()
    graded = Counter(row.slug for row in rows if row.grading == Grading.GRADED)

    def choices(row: Any) -> tuple[str, ...]:
        duplicates = graded[row.slug] - (row.grading == Grading.GRADED)
        return choices_for(row, duplicates > 0) if row.id else ()

    return [
        LinkSummary(
            row.slug,
            row.assignment_title,
            row.id,
            row.title,
            row.grading,
            choices(row),
            {state: counts.get((row.id, state), 0) for state in DELIVERY_STATES},
            message_from_json(row.reason),
        )
        for row in rows
    ]


_THE_STUDENT = enrolments.c.id == lti_scores.c.enrolment_id
