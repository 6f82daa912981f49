"""Finds the course that a launch comes from, or makes it."""

import re
import secrets
from datetime import datetime, timedelta

from sqlalchemy import Connection, insert, select, update

from grader.lti import Launch
from grader.services.audit import audit
from grader.services.callers import Caller, SiteRole
from grader.services.checks import MAX_TEXT
from grader.services.courses import insert_course, lock_course
from grader.services.rights import Access, Right, authorize
from grader.services.site import Site
from grader.storage.tables import courses, lti_courses, lti_platforms

# Whom the audit log names for what a launch or a roster sync changes.
_LMS = Caller("(LMS)", None, SiteRole.ADMIN)
_ROSTER_FRESH_FOR = timedelta(days=1)


def as_the_lms(connection: Connection, course_id: int) -> Access:
    """It takes the course's lock, so launches and roster syncs of one course take turns."""
    lock_course(connection, course_id)
    slug = connection.execute(select(courses.c.slug).where(courses.c.id == course_id)).scalar_one()
    return authorize(connection, _LMS, slug, Right.MANAGE_COURSE)


def course_of(site: Site, launch: Launch) -> int:
    key = {
        "issuer": launch.issuer,
        "deployment_id": launch.deployment_id,
        "context_id": _context_id(launch),
    }
    known = select(lti_courses.c.course_id).filter_by(**key)
    with site.database.read() as connection:
        if (course_id := connection.scalar(known)) is not None:
            return int(course_id)
        with site.database.transaction(connection):
            # A whole class may launch for the first time at once, and must get one course.
            turn = select(lti_platforms.c.id).where(lti_platforms.c.issuer == launch.issuer)
            connection.execute(turn.order_by("id").with_for_update(key_share=True)).all()
            return connection.scalar(known) or _make(connection, launch, key, site.clock())


def note_roster(
    connection: Connection, course_id: int, platform_id: int, url: str, now: datetime
) -> None:
    """A course that is in use has its roster read daily, and one that is over is left alone."""
    that = lti_courses.c.course_id == course_id
    row = connection.execute(select(lti_courses).where(that)).one()
    values: dict[str, object] = {"platform_id": platform_id, "roster_url": url}
    if not row.sync_due_at and (
        not row.sync_tried_at or now - row.sync_tried_at > _ROSTER_FRESH_FOR
    ):
        values["sync_due_at"] = now
    connection.execute(update(lti_courses).where(that), values)


def _context_id(launch: Launch) -> str:
    """Outside any course, a link is a course of its own, and so is an instructor's choosing."""
    if launch.context:
        return f"context {launch.context.id}"
    return f"link {launch.link.id}" if launch.link else f"user {launch.user.id}"


def _make(connection: Connection, launch: Launch, key: dict[str, str], now: datetime) -> int:
    place = launch.context or launch.link
    label = launch.context.label if launch.context else None
    title = ((place.title if place else None) or label or launch.issuer)[:MAX_TEXT]
    words = re.findall("[a-z0-9]+", (label or title).lower()[:40])
    slug = "-".join([*words, secrets.token_hex(4)])
    course = insert_course(connection, slug, title, "UTC", now)
    connection.execute(insert(lti_courses).values(course_id=course.id), key)
    audit(connection, as_the_lms(connection, course.id), "course.created", {"title": title}, now)
    return course.id
