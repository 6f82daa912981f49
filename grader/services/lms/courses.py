"""A course that comes from an LMS: finding or making it, and keeping its roster in step.

People are known by the LMS's id for them. A launch enrols the one person who launched, and a
background worker reads the whole roster.
"""

import logging
import re
import secrets
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from threading import Event

from sqlalchemy import ColumnElement, Connection, exists, insert, select, update

from grader import lti
from grader.errors import Message
from grader.lti import Launch
from grader.services.base.audit import audit, differences
from grader.services.base.checks import MAX_TEXT
from grader.services.base.jobs import enqueue
from grader.services.base.refusals import Conflict
from grader.services.base.rights import Access, Caller, Right, SiteRole, authorize
from grader.services.base.rows import AnyRow, from_row
from grader.services.base.site import Site
from grader.services.coursework.course_settings import dated_assignments
from grader.services.grades.outbox import queue_again
from grader.services.lms.client import client_of, message_to_json
from grader.services.lms.columns import forget_deleted_links
from grader.services.lms.platforms import find_registration, lock_issuer
from grader.services.people.courses import insert_course, lock_course, time_zones
from grader.services.people.matching import are_unrelated, key_of
from grader.services.people.roster import (
    ACTIONS,
    Change,
    Member,
    Person,
    change_of,
    dropping,
    write_changes,
)
from grader.services.people.sessions import CONFINED_LIFETIME
from grader.storage.tables import (
    attempts,
    audit_entries,
    courses,
    enrolments,
    lti_courses,
    lti_members,
    lti_scores,
)

# The actor in the audit log for changes that a launch or a roster sync makes.
_LMS = Caller("(LMS)", None, SiteRole.ADMIN)
_FIRST_ZONE = "UTC"
_ROSTER_FRESH_FOR = timedelta(days=1)

logger = logging.getLogger(__name__)


# The course


def lms_access(connection: Connection, course_id: int) -> Access:
    """Act for the LMS in a course. This locks the course, so launches and syncs take turns."""
    lock_course(connection, course_id)
    slug = connection.execute(select(courses.c.slug).where(courses.c.id == course_id)).scalar_one()
    return authorize(connection, _LMS, slug, Right.MANAGE_COURSE)


def course_of(site: Site, launch: Launch) -> int:
    key = {
        "issuer": launch.issuer,
        "deployment_id": launch.deployment_id,
        "context_id": _context_id(launch),
    }
    with site.database.read() as connection:
        if course_id := _find_course(connection, **key):
            return course_id
        with site.database.transaction(connection):
            # A whole class may launch for the first time at once, and must get one course.
            lock_issuer(connection, launch.issuer)
            found = _find_course(connection, **key)
            return found or _create_course(connection, launch, key, site.clock())


def _find_course(
    connection: Connection, issuer: str, deployment_id: str, context_id: str
) -> int | None:
    same = select(lti_courses).filter_by(issuer=issuer, context_id=context_id)
    if row := connection.execute(same.filter_by(deployment_id=deployment_id)).first():
        return int(row.course_id)
    others = connection.execute(same).all()
    return next(
        (r.course_id for r in others if deployment_id in (r.earlier_deployments or ())), None
    )


def note_roster(
    connection: Connection, course_id: int, platform_id: int, url: str, now: datetime
) -> None:
    """Store the roster's address, and ask for a sync if the last one is over a day old.

    Only a launch calls this, so a course that has ended is not synced.
    """
    that = lti_courses.c.course_id == course_id
    row = connection.execute(select(lti_courses).where(that)).one()
    values: dict[str, object] = {"platform_id": platform_id, "roster_url": url}
    if not row.sync_due_at and (
        not row.sync_tried_at or now - row.sync_tried_at > _ROSTER_FRESH_FOR
    ):
        values["sync_due_at"] = now
    connection.execute(update(lti_courses).where(that), values)


def adopt_zone(connection: Connection, access: Access, zone: str | None, now: datetime) -> None:
    """Give a new course its instructor's time zone, unless anything depends on the one it has."""
    course = access.course
    if course.timezone != _FIRST_ZONE or zone == _FIRST_ZONE or zone not in time_zones():
        return
    edited = select(audit_entries).filter_by(course_id=course.id, action="course.changed").exists()
    if not connection.scalar(select(edited)) and not dated_assignments(connection, course.id):
        connection.execute(update(courses).filter_by(id=course.id).values(timezone=zone))
        changes = differences({"timezone": course.timezone}, {"timezone": zone})
        audit(connection, access, "course.changed", changes, now)


def _context_id(launch: Launch) -> str:
    """A launch from outside any LMS course gets a course for its link, or else for its user."""
    if launch.context:
        return f"context {launch.context.id}"
    return f"link {launch.link.id}" if launch.link else f"user {launch.user.id}"


def _create_course(
    connection: Connection, launch: Launch, key: dict[str, str], now: datetime
) -> int:
    place = launch.context or launch.link
    label = launch.context.label if launch.context else None
    title = ((place.title if place else None) or label or launch.issuer)[:MAX_TEXT]
    words = re.findall("[a-z0-9]+", (label or title).lower()[:40])
    slug = "-".join([*words, secrets.token_hex(4)])
    course = insert_course(connection, slug, title, _FIRST_ZONE, now)
    connection.execute(insert(lti_courses).values(course_id=course.id), key)
    audit(connection, lms_access(connection, course.id), "course.created", {"title": title}, now)
    return course.id


# Its members


# An observer, or someone who only has a role in the institution, gets no place.
LMS_ROLES = {
    lti.Role.INSTRUCTOR: "instructor",
    lti.Role.ASSISTANT: "ta",
    lti.Role.DESIGNER: "ta",  # their launch gives them other rights than a TA's
    lti.Role.STUDENT: "student",
}


_NAMES = ("given_name", "family_name", "login")


def known_members(
    connection: Connection, course_id: int, *among: ColumnElement[bool]
) -> dict[str, Member]:
    """The members by their id in the LMS, including dropped ones."""
    query = select(enrolments, lti_members.c.subject).join_from(lti_members, enrolments)
    rows = connection.execute(query.where(lti_members.c.course_id == course_id, *among))
    return {row.subject: from_row(Member, row) for row in rows}


def enrol_person(
    connection: Connection, access: Access, person: lti.Person, now: datetime
) -> Member:
    theirs = lti_members.c.subject == person.id
    enrol_people(
        connection, access, [person], known_members(connection, access.course.id, theirs), now
    )
    return known_members(connection, access.course.id, theirs)[person.id]


def enrol_people(
    connection: Connection,
    access: Access,
    people: Sequence[lti.Person],
    known: dict[str, Member],
    now: datetime,
) -> list[Change]:
    """Add them or bring them up to date. The caller holds the course's lock."""
    claimed = _claim_imported(connection, access, [p for p in people if p.id not in known])
    for member in claimed.values():
        # Until now their grades had nobody in the LMS to go to.
        queue_again(connection, now, lti_scores.c.enrolment_id == member.id)
    known = known | claimed
    changes = [_change(known.get(person.id), person) for person in people]
    if any(change.action != "unchanged" for change in changes):
        write_changes(connection, access, changes, now)
    for person, change in zip(people, changes, strict=True):
        if change.before is None:
            made = select(enrolments.c.id).filter_by(
                course_id=access.course.id, username=change.after.username
            )
            row = {"course_id": access.course.id, "subject": person.id}
            connection.execute(insert(lti_members).values(enrolment_id=made.scalar_subquery()), row)
        elif change.before.dropped_at:
            # An LMS refuses the grades of someone who has left, and Moodle deletes those it had.
            queue_again(connection, now, lti_scores.c.enrolment_id == change.before.id)
    _note_names(connection, access.course.id, people)
    return changes


def _claim_imported(
    connection: Connection, access: Access, newcomers: Sequence[lti.Person]
) -> dict[str, Member]:
    """Give each new student the place that a file has already made for them, if one has.

    A student may be able to edit their email in the LMS, so it finds only an unused place. A number
    may be mistyped, so it does not find a used place that has quite another name and email.
    """
    if not newcomers:
        return {}
    course_id = access.course.id
    has_work = exists().where(attempts.c.enrolment_id == enrolments.c.id).label("has_work")
    is_linked = exists().where(lti_members.c.enrolment_id == enrolments.c.id)
    unlinked = select(enrolments, has_work).filter_by(course_id=course_id, role="student")
    places = defaultdict(list)
    for row in connection.execute(unlinked.where(~is_linked)):
        places["number", key_of(row.student_number)].append(row)
        if row.user_id is None and not row.has_work:
            places["email", key_of(row.email)].append(row)
    claimed: dict[int, tuple[str, Member]] = {}
    for person in newcomers:
        number, email = key_of(person.student_number), key_of(person.email)
        by_email = [r for r in places["email", email] if not (number and r.student_number)]
        by_number = [r for r in places["number", number] if not _is_another_s(r, person)]
        found = (by_number if number else []) or (by_email if email else [])
        if LMS_ROLES[person.role] == "student" and len(found) == 1 and found[0].id not in claimed:
            claimed[found[0].id] = person.id, from_row(Member, found[0])
            link = {"enrolment_id": found[0].id, "course_id": course_id, "subject": person.id}
            connection.execute(insert(lti_members), link)
    return dict(claimed.values())


def _is_another_s(place: AnyRow, person: lti.Person) -> bool:
    is_used = place.user_id is not None or place.has_work
    has_email = person.email and key_of(person.email) == key_of(place.email)
    names = Person("", name=place.name), Person("", name=person.name)
    return is_used and not has_email and are_unrelated(*names)


def _note_names(connection: Connection, course_id: int, people: Sequence[lti.Person]) -> None:
    """Keep the names by which the LMS knows them. One that it leaves out stays as it is."""
    ours = select(lti_members).filter_by(course_id=course_id)
    ours = ours.filter_by(subject=people[0].id) if len(people) == 1 else ours
    stored = {row.subject: row for row in connection.execute(ours)}
    for person in people:
        row = stored[person.id]
        said = {name: value[:MAX_TEXT] for name in _NAMES if (value := getattr(person, name))}
        if any(getattr(row, name) != value for name, value in said.items()):
            connection.execute(update(lti_members).filter_by(enrolment_id=row.enrolment_id), said)


def _change(member: Member | None, person: lti.Person) -> Change:
    details = (person.name, person.email, person.student_number)
    name, email, number = (detail and detail[:MAX_TEXT] for detail in details)
    said = Person(
        member.username if member else _new_username(person),
        LMS_ROLES[person.role],
        name,
        email,
        number,
        # A roster does not always repeat what a launch said of a test student.
        is_test=person.is_test_user or None,
    )
    return change_of(member, said)


def _new_username(person: lti.Person) -> str:
    """A username with a random ending.

    An email or a login would not be safe, because an enrolment joins any account of the same name
    that the operator made.
    """
    words = re.findall(r"\w+", (person.name or "").lower()[:40]) or ["lms"]
    return "-".join([*words, secrets.token_hex(4)])


# Roster sync


SYNC_ROSTER = "sync-roster"
# Starting a sync schedules the next one this much later, so a failed sync is tried again.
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


def sync_lms_roster(site: Site, _stopping: Event, course_id: int) -> None:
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
            connection.execute(that.values(reason=message_to_json(error.message), **final))
        return
    with site.database.write() as connection:
        _apply_roster(connection, course_id, people, began)
        connection.execute(that.values(sync_due_at=None, synced_at=began, reason=None))
    forget_deleted_links(site, course_id)


def _people(listed: Sequence[lti.Member]) -> list[lti.Person]:
    people = [each.person for each in listed if each.is_active and each.person.role in LMS_ROLES]
    if not people:
        raise lti.Refused("empty_roster", Message("The LMS listed nobody, so nobody was dropped."))
    return people


def _apply_roster(
    connection: Connection, course_id: int, people: Sequence[lti.Person], began: datetime
) -> None:
    access, launched = lms_access(connection, course_id), lti_members.c.launched_at
    known = known_members(connection, course_id)
    # Whoever launched while the roster was being read has brought newer word.
    newer = known_members(connection, course_id, launched > began)
    teachers = known_members(connection, course_id, lti_members.c.teaches_in_moodle)
    listed = [
        # Moodle lists a non-editing teacher as a learner.
        replace(p, role=lti.Role.ASSISTANT)
        if p.id in teachers and p.role is lti.Role.STUDENT
        else p
        for p in people
        if p.id not in newer
    ]
    changes = enrol_people(connection, access, listed, known, began)
    # Moodle does not list its managers, who may still be signed in from a launch.
    is_visiting = (enrolments.c.role != "student") & (launched > began - CONFINED_LIFETIME)
    visiting = known_members(connection, course_id, is_visiting)
    gone = known.keys() - newer.keys() - visiting.keys() - {person.id for person in people}
    drops = [dropping(known[subject]) for subject in sorted(gone) if not known[subject].dropped_at]
    write_changes(connection, access, drops, began)
    counted = Counter(change.action for change in (*changes, *drops))
    if counted.keys() - {"unchanged"}:
        audit(
            connection, access, "roster.imported", {name: counted[name] for name in ACTIONS}, began
        )
