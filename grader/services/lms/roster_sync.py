"""Brings a course's roster into line with the LMS's. A worker does it, never a launch."""

import logging
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from threading import Event

from sqlalchemy import ColumnElement, Connection, select, update

from grader import lti
from grader.errors import Message
from grader.services.audit import audit
from grader.services.callers import Caller
from grader.services.jobs.queue import enqueue
from grader.services.lms.client import client_of
from grader.services.lms.contexts import as_the_lms
from grader.services.lms.members import ROLES, enrol, known_members
from grader.services.lms.platforms import find_registration
from grader.services.lms.reasons import stored
from grader.services.refusals import Conflict
from grader.services.rights import Right, authorize
from grader.services.roster.importing import ACTIONS
from grader.services.roster.plan import dropping
from grader.services.roster.store import write_changes
from grader.services.signin.sessions import CONFINED_LIFETIME
from grader.services.site import Site
from grader.storage.tables import enrolments, lti_courses, lti_members

logger = logging.getLogger(__name__)

SYNC_ROSTER = "sync-roster"
# Taking a sync puts it off by this long, so one that fails or loses its worker comes round again.
_RETRY = timedelta(minutes=5)
_HAS_ROSTER = lti_courses.c.roster_url.is_not(None) & lti_courses.c.platform_id.is_not(None)


def ask_for_sync(site: Site, caller: Caller, course: str) -> None:
    with site.database.write() as connection:
        course_id = authorize(connection, caller, course, Right.MANAGE_COURSE).course.id
        that = update(lti_courses).where(lti_courses.c.course_id == course_id, _HAS_ROSTER)
        if not connection.execute(that.values(sync_due_at=site.clock())).rowcount:
            raise Conflict(Message("The LMS does not share this course's roster."))
    enqueue(site, SYNC_ROSTER, course_id)


def sweep_rosters(site: Site) -> None:
    due = select(lti_courses.c.course_id).where(lti_courses.c.sync_due_at <= site.clock())
    with site.database.read() as connection:
        found = connection.scalars(due.where(_HAS_ROSTER)).all()
    for course_id in found:
        enqueue(site, SYNC_ROSTER, course_id)


def sync_roster(site: Site, _stopping: Event, course_id: int) -> None:
    began = site.clock()
    that = update(lti_courses).where(lti_courses.c.course_id == course_id)
    with site.database.write() as connection:
        due = that.where(lti_courses.c.sync_due_at <= began, _HAS_ROSTER)
        taken = due.values(sync_due_at=began + _RETRY, sync_tried_at=began)
        if (row := connection.execute(taken.returning(lti_courses)).first()) is None:
            return
        platform = find_registration(connection, row.platform_id).platform
    try:
        people = _people(client_of(site).fetch_roster(platform, row.roster_url))
    except lti.LtiError as error:
        logger.warning("The roster of course %s was not read: %s", course_id, error)
        final = {"sync_due_at": None} if isinstance(error, lti.Refused) else {}
        with site.database.write() as connection:
            connection.execute(that.values(reason=stored(error.message), **final))
        return
    with site.database.write() as connection:
        _apply(connection, course_id, people, began)
        connection.execute(that.values(sync_due_at=None, synced_at=began, reason=None))


def _people(listed: Sequence[lti.Member]) -> list[lti.Person]:
    people = [each.person for each in listed if each.is_active and each.person.role in ROLES]
    if not people:
        raise lti.Refused("empty_roster", Message("The LMS listed nobody, so nobody was dropped."))
    return people


def _outranks_the_list(began: datetime) -> ColumnElement[bool]:
    """A launch made while the list was being read does, and so does one that signed staff in.

    Moodle launches its managers and non-editing teachers as instructors. Its list leaves the first
    out, and calls the second learners.
    """
    launched = lti_members.c.launched_at
    is_staff = enrolments.c.role != "student"
    return (launched > began) | (is_staff & (launched > began - CONFINED_LIFETIME))


def _apply(
    connection: Connection, course_id: int, people: Sequence[lti.Person], began: datetime
) -> None:
    access = as_the_lms(connection, course_id)
    kept = known_members(connection, course_id, _outranks_the_list(began))
    known = known_members(connection, course_id)
    changes = enrol(connection, access, [p for p in people if p.id not in kept], known, began)
    gone = known.keys() - kept.keys() - {person.id for person in people}
    drops = [dropping(known[subject]) for subject in sorted(gone) if not known[subject].dropped_at]
    write_changes(connection, access, drops, began)
    counted = Counter(change.action for change in (*changes, *drops))
    if counted.keys() - {"unchanged"}:
        audit(
            connection, access, "roster.imported", {name: counted[name] for name in ACTIONS}, began
        )
