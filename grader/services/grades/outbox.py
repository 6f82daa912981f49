"""The outbox of grades to send to an LMS, which is the table `lti_scores`.

Call these functions in the transaction that changes the grade. `lms/passback.py` does the sending.
"""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, delete, literal, select, update

from grader.storage.columns import Moment
from grader.storage.statements import upsert
from grader.storage.tables import lti_links, lti_scores, standings

PENDING, SENT, FAILED = DELIVERY_STATES = ("pending", "sent", "failed")


class Grading(StrEnum):
    """Whether a link is sent grades, or else why not."""

    GRADED = "graded"
    NO_COLUMN = "no_column"
    # It has a column, and so has another link to its assignment. An instructor has yet to say why.
    UNDECIDED = "undecided"
    DUPLICATE = "duplicate"  # they said that the other link gets the grades
    GONE = "gone"  # the link or its column was deleted in the LMS


IS_GRADED = lti_links.c.grading == Grading.GRADED.value
# `announce_grade` adds this to its update, so a course with no LMS needs no outbox query.
HAS_LINKS = (
    select(lti_links.c.id).where(lti_links.c.assignment_id == bindparam("assignment")).exists()
)


def queue_grade(
    connection: Connection, assignment_id: int, enrolment_id: int, now: datetime
) -> None:
    _queue(
        connection,
        now,
        lti_links.c.assignment_id == assignment_id,
        standings.c.enrolment_id == enrolment_id,
    )


def queue_every_grade(connection: Connection, link_id: int, now: datetime) -> None:
    """Queue the whole class, including students who were sent a grade and no longer have one."""
    queue_again(connection, now, lti_scores.c.link_id == link_id)
    _queue(connection, now, lti_links.c.id == link_id, standings.c.announced_out_of.is_not(None))


def queue_again(connection: Connection, now: datetime, *among: ColumnElement[bool]) -> int:
    is_graded = select(lti_links).where(lti_links.c.id == lti_scores.c.link_id, IS_GRADED).exists()
    those = update(lti_scores).where(is_graded, *among)
    return connection.execute(those.values(_reopened(now))).rowcount


def cancel_queued(connection: Connection, link_id: int) -> None:
    """What was sent stays on record, so that it is put right if the link is graded again."""
    connection.execute(delete(lti_scores).filter_by(link_id=link_id, sent_at=None))
    settled = {"version": lti_scores.c.version + 1, "state": SENT, "reason": None}
    connection.execute(update(lti_scores).filter_by(link_id=link_id).values(settled))


def _queue(connection: Connection, now: datetime, *among: ColumnElement[bool]) -> None:
    fresh = literal(1), literal(PENDING), literal(now, Moment), literal(0)
    entries = (
        select(lti_links.c.id, standings.c.enrolment_id, *fresh)
        .join_from(lti_links, standings, standings.c.assignment_id == lti_links.c.assignment_id)
        .where(IS_GRADED, *among)
    )
    keys = ["link_id", "enrolment_id"]
    new = upsert(connection.dialect, lti_scores)
    new = new.from_select([*keys, "version", "state", "due_at", "tries"], entries)
    connection.execute(new.on_conflict_do_update(index_elements=keys, set_=_reopened(now)))


def _reopened(now: datetime) -> dict[str, Any]:
    version = lti_scores.c.version + 1
    return {"version": version, "state": PENDING, "due_at": now, "tries": 0, "reason": None}
