"""Sends the grades in the outbox to the LMS. A worker does it, so no submission ever waits."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from threading import Event, Thread
from typing import Any

from sqlalchemy import ColumnElement, Connection, Update, and_, select, update

from grader import lti
from grader.errors import Message
from grader.services.assignments.model import Assignment, load_assignment
from grader.services.base.jobs import Lease, enqueue, take_lease
from grader.services.base.site import DatabaseUnavailable, Site
from grader.services.grades.outbox import FAILED, IS_GRADED, PENDING, SENT, Grading, queue_again
from grader.services.grades.records import load_record
from grader.services.grades.rule import GradeStatus, released_grade
from grader.services.lms.client import client_of, message_to_json
from grader.services.lms.columns import is_missing
from grader.services.lms.deep_linking import column_for
from grader.services.lms.links import grade_service, stop_grading
from grader.services.lms.platforms import find_registration
from grader.storage.tables import lti_links, lti_members, lti_scores

logger = logging.getLogger(__name__)

SEND_GRADES = "send-grades"
_LEASE_TERM = timedelta(seconds=10)
_TURN_SECONDS = 30  # then other links get the thread
_LONGEST_PAUSE_SECONDS = 60
_LONGEST_DELAY_SECONDS = 900
# Failures that say nothing of the rest of the class, whose grades go on.
_OF_ONE_GRADE = ("conflict", "not_stored")


def sweep_outbox(site: Site) -> None:
    now = site.clock()
    has_entries = (
        select(lti_scores).where(lti_scores.c.link_id == lti_links.c.id, _is_due(now)).exists()
    )
    with site.database.read() as connection:
        found = connection.scalars(
            select(lti_links.c.id).where(IS_GRADED, _is_free(now), has_entries)
        ).all()
    for link_id in found:
        enqueue(site, SEND_GRADES, link_id)


def send_grades(site: Site, stopping: Event, link_id: int) -> None:
    deadline = time.monotonic() + _TURN_SECONDS
    with _leasing(site, link_id) as lease:
        while lease and not stopping.is_set() and _send_next(site, lease):
            if time.monotonic() > deadline:
                break
        else:
            return
    enqueue(site, SEND_GRADES, link_id)


@contextmanager
def _leasing(site: Site, link_id: int) -> Iterator[Lease | None]:
    """One worker at a time sends a link's grades, so that they leave in order.

    A thread renews the lease, since a slow LMS can take longer than its term to answer.
    """
    now = site.clock()
    can_take = _is_free(now) & IS_GRADED
    with site.database.write() as connection:
        lease = take_lease(connection, lti_links, link_id, can_take, free_at=now + _LEASE_TERM)
    if lease is None:
        yield None
        return
    done = Event()
    renewer = Thread(target=_renew, args=[site, lease, done], daemon=True)
    renewer.start()
    try:
        yield lease
    finally:
        done.set()
        renewer.join()
    # After a crash the lease runs out instead, which spaces the tries.
    with site.database.write() as connection:
        lease.write(connection, holder=None, free_at=None)


def _renew(site: Site, lease: Lease, done: Event) -> None:
    while not done.wait(_LEASE_TERM.total_seconds() / 3):
        with suppress(DatabaseUnavailable), site.database.write() as connection:
            lease.write(connection, free_at=site.clock() + _LEASE_TERM)


def _is_free(now: datetime) -> ColumnElement[bool]:
    return lti_links.c.free_at.is_(None) | (lti_links.c.free_at <= now)


def _is_due(now: datetime) -> ColumnElement[bool]:
    sent = lti_scores.c.sent_at
    spaced = sent.is_(None) | (sent <= now - timedelta(seconds=lti.SCORE_SPACING_SECONDS))
    return (lti_scores.c.state == PENDING) & (lti_scores.c.due_at <= now) & spaced


def _send_next(site: Site, lease: Lease) -> bool:
    """Send the next grade that is due. Returns False if there was none."""
    query = (
        select(lti_scores, lti_members.c.subject, lti_links.c.column_url)
        .join_from(lti_scores, lti_links)
        .outerjoin(lti_members, lti_members.c.enrolment_id == lti_scores.c.enrolment_id)
        .where(lti_scores.c.link_id == lease.row.id, lti_links.c.holder == lease.row.holder)
        .where(_is_due(site.clock()))
    )
    with site.database.read() as connection:
        entry = connection.execute(query.order_by(lti_scores.c.due_at).limit(1)).first()
    if entry is None:
        return False
    try:
        score = _send(site, lease, entry)
    except lti.LtiError as error:
        logger.warning("A grade for link %s was not delivered: %s", lease.row.id, error)
        with site.database.write() as connection:
            _record_failure(connection, lease, entry, error, site.clock())
    else:
        with site.database.write() as connection:
            _record_delivery(connection, lease, entry, score, site.clock())
    return True


def _send(site: Site, lease: Lease, entry: Any) -> lti.Score:
    """The grade is read after its outbox entry, so it is at least as new as that entry."""
    link = lease.row
    with site.database.read() as connection:
        platform = find_registration(connection, link.platform_id).platform
        assignment = load_assignment(connection, link.assignment_id)
        record = load_record(connection, assignment.id, entry.enrolment_id)
    grade = released_grade(assignment, record)
    if entry.subject is None:
        raise lti.Refused("not_from_lms", Message("This student was not enrolled by the LMS."))
    if not grade.out_of:
        raise lti.Refused("no_points", Message("An LMS takes no grade out of 0 points."))
    first = record.first_sent_at
    waits = grade.status is GradeStatus.INCOMPLETE
    is_news = (grade.points is not None or waits) and not entry.has_submission
    score = lti.Score(entry.subject, grade.points, grade.out_of, first if is_news else None, waits)
    url = entry.column_url or _add_column(site, lease, platform, assignment)
    try:
        client_of(site).send_score(platform, url, score)
    except lti.Refused as error:
        if error.cause == "not_found":
            _stop_if_deleted(site, lease, platform, url)
        raise
    return score


def _add_column(site: Site, lease: Lease, platform: lti.Platform, assignment: Assignment) -> str:
    """A link that is graded but has no column yet is one whose instructor asked for a column."""
    link = lease.row
    url = client_of(site).ensure_line_item(
        platform, grade_service(link.grades), column_for(assignment), link.resource_link_id
    )
    with site.database.write() as connection:
        lease.write(connection, column_url=url)
    return url


def _stop_if_deleted(site: Site, lease: Lease, platform: lti.Platform, url: str) -> None:
    """A 404 alone is no proof, since Canvas also gives one for a course that has concluded."""
    if is_missing(url, client_of(site).line_item_urls(platform, grade_service(lease.row.grades))):
        with site.database.write() as connection:
            if lease.write(connection, tries=0):
                stop_grading(connection, lease.row.id, Grading.GONE)


def _record_delivery(
    connection: Connection, lease: Lease, entry: Any, score: lti.Score, now: datetime
) -> None:
    if not lease.write(connection, tries=0, reason=None):
        # This grade may have landed after a newer one that the next holder sent.
        queue_again(connection, now, _same(entry))
        return
    sent = update(lti_scores).where(_same(entry)).values(sent_points=score.points, sent_at=now)
    connection.execute(sent.values(has_submission=True) if score.submitted_at else sent)
    connection.execute(_unless_changed(entry).values(state=SENT, reason=None))


def _record_failure(
    connection: Connection, lease: Lease, entry: Any, error: lti.LtiError, now: datetime
) -> None:
    reason = message_to_json(error.message)
    if not isinstance(error, lti.TryLater):
        connection.execute(_unless_changed(entry).values(state=FAILED, reason=reason))
        return
    if error.cause not in _OF_ONE_GRADE:
        # The trouble is the LMS's, so the whole link waits. That also ends this lease.
        tries = connection.scalar(select(lti_links.c.tries).filter_by(id=lease.row.id)) or 0
        pause = _back_off(error, tries, _LONGEST_PAUSE_SECONDS)
        lease.write(connection, holder=None, free_at=now + pause, tries=tries + 1, reason=reason)
    due_at = now + _back_off(error, entry.tries, _LONGEST_DELAY_SECONDS)
    later = {"due_at": due_at, "tries": entry.tries + 1, "reason": reason}
    connection.execute(_unless_changed(entry).values(later))


def _back_off(error: lti.TryLater, tries: int, longest: int) -> timedelta:
    doubled = min(2 ** min(tries, 20), longest)
    return timedelta(seconds=max(doubled, error.retry_after or 0))


def _same(entry: Any) -> ColumnElement[bool]:
    return and_(
        lti_scores.c.link_id == entry.link_id, lti_scores.c.enrolment_id == entry.enrolment_id
    )


def _unless_changed(entry: Any) -> Update:
    return update(lti_scores).where(_same(entry), lti_scores.c.version == entry.version)
