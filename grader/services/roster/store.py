"""Writes planned changes to a roster, for a service that holds the course's lock."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime

from sqlalchemy import Connection, bindparam, insert, select, update

from grader.errors import Message
from grader.services.accounts import join_operator_accounts
from grader.services.audit import audit, differences
from grader.services.refusals import Conflict
from grader.services.rights import Access, Right
from grader.services.roster.model import Member
from grader.services.roster.plan import Change, Person, check_person
from grader.services.rows import from_row
from grader.storage.tables import enrolments


def load_members(
    connection: Connection, course_id: int, about: Person | None = None
) -> list[Member]:
    """Dropped members too. With `about`, only those whom a change to that person depends on."""
    query = select(enrolments).where(enrolments.c.course_id == course_id).order_by(enrolments.c.id)
    if about is not None:
        check_person(about)
        query = query.where(
            (enrolments.c.username == about.username)
            | (enrolments.c.lms_id == (about.lms_id or ""))
            | (enrolments.c.role == "instructor")
        )
    return [from_row(Member, row) for row in connection.execute(query)]


def check_changes(access: Access, members: Sequence[Member], changes: Sequence[Change]) -> None:
    if any(change.touches_staff for change in changes):
        access.require(Right.MANAGE_COURSE)
    before = {m.username for m in members if m.role == "instructor" and not m.dropped_at}
    after = before - {change.after.username for change in changes}
    after |= {
        c.after.username for c in changes if c.after.role == "instructor" and c.action != "dropped"
    }
    if before and not after:
        raise Conflict(Message("A course needs an instructor. Add another one first."))


def write_changes(
    connection: Connection, access: Access, changes: Sequence[Change], now: datetime
) -> None:
    course_id = access.course.id
    if new := [asdict(change.after) for change in changes if change.before is None]:
        connection.execute(insert(enrolments).values(course_id=course_id, created_at=now), new)
    for change in changes:
        if change.before is not None and change.action != "unchanged":
            _rewrite(connection, access, change, change.before, now)
    join_operator_accounts(connection, enrolments.c.course_id == course_id)


def _rewrite(
    connection: Connection, access: Access, change: Change, member: Member, now: datetime
) -> None:
    values = asdict(change.after)
    dropped_at = now if change.action == "dropped" else None
    connection.execute(_REWRITE, {**values, "dropped_at": dropped_at, "member": member.id})
    details = differences(asdict(from_row(Person, member)), values)
    audit(connection, access, f"member.{change.action}", details, now, enrolment_id=member.id)


_REWRITE = update(enrolments).where(enrolments.c.id == bindparam("member"))
