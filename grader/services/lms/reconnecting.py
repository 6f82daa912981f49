"""Reconnects courses to an LMS in which the tool has been installed again.

A course is known by its deployment, and each installation has a new one. Schools that share an
issuer may also share course ids, so only an administrator can say that two deployments are one.
"""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, func, select, update

from grader.errors import InputError, Message
from grader.services.base.audit import audit, differences
from grader.services.base.checks import refuse, text_fault
from grader.services.base.rights import Caller, Right, authorize, require_admin
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.lms.platforms import find_registration, lock_issuer
from grader.services.people.courses import lock_course
from grader.storage.tables import (
    assignments,
    attempts,
    courses,
    exercises,
    lti_courses,
    lti_links,
    standings,
)


@dataclass(frozen=True)
class Deployment:
    """One that has courses here, whether or not it is still registered."""

    issuer: str
    id: str
    courses: int
    example: str  # one course's title


@dataclass(frozen=True)
class Reconnection:
    """Slugs. A course is `left` if the second course that was made for it already has grades."""

    reconnected: list[str]
    left: list[str]


def list_deployments(site: Site, caller: Caller) -> list[Deployment]:
    require_admin(caller)
    key = lti_courses.c["issuer", "deployment_id"]
    about = func.count().label("courses"), func.min(courses.c.title).label("example")
    query = select(*key, *about).join_from(lti_courses, courses).group_by(*key).order_by(*key)
    with site.database.read() as connection:
        rows = connection.execute(query)
        return [from_row(Deployment, row, id=row.deployment_id) for row in rows]


def reconnect(site: Site, caller: Caller, platform_id: int, old: str, new: str) -> Reconnection:
    """Move the courses of the deployment `old` to `new`, which this registration has accepted."""
    require_admin(caller)
    refuse({"old": text_fault(old, 255)})
    done = Reconnection([], [])
    with site.database.write() as connection:
        platform = find_registration(connection, platform_id).platform
        if new == old or new not in platform.deployments:
            cause = Message("Choose a different deployment, which this registration has accepted.")
            raise InputError({"new": cause})
        lock_issuer(connection, platform.issuer)
        firsts, seconds = (_courses_of(connection, platform.issuer, each) for each in (old, new))
        if not firsts:
            raise InputError({"old": Message("This LMS has no courses in that deployment.")})
        for context, first in firsts.items():
            if context in seconds and not _disconnect(connection, seconds[context].course_id):
                done.left.append(first.slug)
                continue
            lock_course(connection, first.course_id)
            # The next launch brings the roster's new address.
            that = update(lti_courses).filter_by(course_id=first.course_id)
            unread = dict.fromkeys(("roster_url", "sync_due_at", "sync_tried_at", "reason"))
            earlier = sorted({*(first.earlier_deployments or ()), old} - {new})
            that = that.values(earlier_deployments=earlier)
            connection.execute(that.values(deployment_id=new, platform_id=platform_id, **unread))
            access = authorize(connection, caller, first.slug, Right.MANAGE_COURSE)
            moved = differences({"deployments": old}, {"deployments": new})
            audit(connection, access, "lms.reconnected", moved, site.clock())
            done.reconnected.append(first.slug)
    return done


def _courses_of(connection: Connection, issuer: str, deployment: str) -> dict[str, Any]:
    query = select(lti_courses, courses.c.slug).filter_by(issuer=issuer, deployment_id=deployment)
    rows = connection.execute(query.join_from(lti_courses, courses).order_by(courses.c.id))
    return {row.context_id: row for row in rows}


def _disconnect(connection: Connection, course_id: int) -> bool:
    """Refused if the course has grades. It is deleted only if nobody has put anything in it."""
    lock_course(connection, course_id)
    graded = select(standings.c.enrolment_id).join_from(standings, assignments)
    graded = graded.where(
        assignments.c.course_id == course_id, standings.c.announced_out_of.is_not(None)
    )
    if connection.scalar(select(graded.exists())):
        return False
    for table in (lti_links, lti_courses):
        connection.execute(delete(table).filter_by(course_id=course_id))
    contents = (assignments, exercises, attempts)
    is_empty = (~select(table).filter_by(course_id=course_id).exists() for table in contents)
    connection.execute(delete(courses).where(courses.c.id == course_id, *is_empty))
    return True
