"""Decides whose data a username means. The same name in two courses may be two people."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, false, select

from grader.errors import Message
from grader.services.callers import Caller
from grader.services.checks import refuse, text_fault
from grader.services.refusals import Conflict, NotFound
from grader.services.rights import require_admin
from grader.storage.tables import attempts, courses, enrolments, users


@dataclass(frozen=True)
class Subject:
    """`namesakes` are roster rows of the same name that nothing ties to this person."""

    username: str
    user_id: int | None
    enrolments: Sequence[Any]
    namesakes: Sequence[Any] = ()

    @property
    def enrolment_ids(self) -> list[int]:
        return [enrolment.id for enrolment in self.enrolments]

    @property
    def attempts(self) -> ColumnElement[bool]:
        practice = false() if self.user_id is None else attempts.c.user_id == self.user_id
        return practice | attempts.c.enrolment_id.in_(self.enrolment_ids)


def find_subject(
    connection: Connection, caller: Caller, username: str, course: str | None
) -> Subject:
    """An account with the enrolments that it has joined; or, with `course`, that one enrolment."""
    require_admin(caller)
    refuse({"username": text_fault(username), "course": text_fault(course)})
    rows = select(enrolments, courses.c.slug.label("course")).join_from(enrolments, courses)
    rows = rows.order_by(enrolments.c.id)
    named = connection.execute(rows.where(enrolments.c.username == username)).all()
    user_id = connection.scalar(select(users.c.id).where(users.c.username == username))
    if course is None and user_id is not None:
        joined = connection.execute(rows.where(enrolments.c.user_id == user_id)).all()
        return Subject(username, user_id, joined, [row for row in named if row.user_id != user_id])
    found = [row for row in named if course in (None, row.course)]
    if not found:
        raise NotFound(Message("Nothing is stored about {username}.", username=username))
    if len(found) > 1:
        raise Conflict(
            Message(
                "{username} may be a different person in each of these courses: {courses}. "
                "Name one course at a time.",
                username=username,
                courses=", ".join(row.course for row in found),
            )
        )
    return Subject(username, None, found)
