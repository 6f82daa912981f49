"""Erases one person. Their rows go by cascade; where they acted on others, only the name goes."""

from dataclasses import dataclass

from sqlalchemy import Column, Connection, and_, delete, false, func, or_, select, update

from grader.errors import Message
from grader.services.attempts.idempotency import owner_key
from grader.services.audit import audit
from grader.services.callers import Caller
from grader.services.people.subject import Subject, find_subject
from grader.services.refusals import Conflict
from grader.services.rights import Right, authorize
from grader.services.site import Site
from grader.storage.tables import attempts, audit_entries, enrolments, jobs, rate_windows, users

ERASED = "(erased)"


@dataclass(frozen=True)
class Erasure:
    """`same_name_in` lists the courses where a roster row of this name was left alone."""

    dry_run: bool
    account: bool
    courses: tuple[str, ...]
    attempts: int
    same_name_in: tuple[str, ...]


def erase_person(
    site: Site, caller: Caller, username: str, course: str | None = None, *, dry_run: bool = False
) -> Erasure:
    with site.database.read() if dry_run else site.database.write() as connection:
        subject = find_subject(connection, caller, username, course)
        if subject.user_id is not None and subject.user_id == caller.user_id:
            raise Conflict(Message("Ask another administrator to erase your own account."))
        erasure = Erasure(
            dry_run,
            account=subject.user_id is not None,
            courses=tuple(row.course for row in subject.enrolments),
            attempts=connection.execute(select(func.count()).where(subject.attempts)).scalar_one(),
            same_name_in=tuple(row.course for row in subject.namesakes),
        )
        if not dry_run:
            _erase(connection, subject)
            for slug in erasure.courses:
                access = authorize(connection, caller, slug, Right.MANAGE_COURSE)
                audit(connection, access, "person.erased", {}, site.clock())
    return erasure


def _erase(connection: Connection, subject: Subject) -> None:
    for column in (audit_entries.c.actor, jobs.c.actor, attempts.c.submitted_by):
        _forget_name(connection, subject, column)
    owners = [owner_key(None, each) for each in subject.enrolment_ids]
    if subject.user_id is not None:
        owners.append(owner_key(subject.user_id, None))
    connection.execute(delete(rate_windows).where(rate_windows.c.key.in_(owners)))
    connection.execute(delete(enrolments).where(enrolments.c.id.in_(subject.enrolment_ids)))
    connection.execute(delete(users).where(users.c.id == subject.user_id))


def _forget_name(connection: Connection, subject: Subject, column: Column[str]) -> None:
    course_id = column.table.c.course_id
    places = [
        and_(course_id == row.course_id, column == row.username) for row in subject.enrolments
    ]
    if subject.user_id is not None:
        others = [row.course_id for row in subject.namesakes]
        places.append(and_(column == subject.username, course_id.not_in(others)))
    named = update(column.table).where(or_(false(), *places))
    connection.execute(named.values({column: ERASED}))
