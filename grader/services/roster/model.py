"""A person's place in one course."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, bindparam, select

from grader.errors import Message
from grader.services.refusals import NotFound
from grader.services.rows import from_row
from grader.storage.statements import Prebuilt
from grader.storage.tables import enrolments

ROLES = ("instructor", "ta", "student")
IS_CURRENT_STUDENT = (enrolments.c.role == "student") & enrolments.c.dropped_at.is_(None)


@dataclass(frozen=True)
class Member:
    """`id` is the enrolment's. `user_id` is None until an account joins it."""

    id: int
    username: str
    role: str
    name: str | None
    email: str | None
    student_number: str | None
    lms_id: str | None
    canvas_id: str | None
    is_test: bool
    user_id: int | None
    dropped_at: datetime | None

    @property
    def joined(self) -> bool:
        return self.user_id is not None


def find_member(connection: Connection, course_id: int, username: str) -> Member:
    """A dropped member is not found."""
    row = _MEMBER.first(connection, course_id=course_id, username=username)
    if row is None:
        raise NotFound(Message("Nobody called {username} is in this course.", username=username))
    return from_row(Member, row)


def find_student(connection: Connection, course_id: int, username: str) -> Member:
    member = find_member(connection, course_id, username)
    if member.role != "student":
        raise NotFound(Message("{username} is not a student in this course.", username=username))
    return member


_MEMBER = Prebuilt(
    select(enrolments).where(
        enrolments.c.course_id == bindparam("course_id"),
        enrolments.c.username == bindparam("username"),
        enrolments.c.dropped_at.is_(None),
    )
)
