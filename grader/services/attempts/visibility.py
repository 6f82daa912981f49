"""Whose attempts a caller may see, and whether as staff or as their owner."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, or_, select, true

from grader.services.callers import Caller
from grader.services.paging import Query
from grader.services.rights import Right, accesses
from grader.storage.tables import attempts, enrolments, users


@dataclass(frozen=True)
class Sight:
    everything: bool
    # The caller's own practice and enrolments.
    user_id: int | None
    enrolment_ids: tuple[int, ...]
    # Where the caller is staff, and whether that also shows the practice of those who joined.
    course_ids: tuple[int, ...]
    members_practice: bool

    def accounts(self) -> Query:
        """The ids of the accounts whose practice is in sight."""
        if self.everything:
            return select(users.c.id)
        joined = select(enrolments.c.user_id).where(
            enrolments.c.course_id.in_(self.course_ids if self.members_practice else ()),
            enrolments.c.dropped_at.is_(None),
        )
        own = select(users.c.id).where(users.c.id == self.user_id)
        return select(users.c.id).where(users.c.id.in_(own.union_all(joined)))

    def accounts_called(self, username: str) -> Query:
        """Also by their name on a roster in sight, since an invited account has another."""
        listed = select(enrolments.c.user_id).where(enrolments.c.username == username)
        if not self.everything:
            listed = listed.where(
                enrolments.c.course_id.in_(self.course_ids)
                | enrolments.c.id.in_(self.enrolment_ids)
            )
        return self.accounts().where((users.c.username == username) | users.c.id.in_(listed))

    def practice_of(self, accounts: Query) -> ColumnElement[bool]:
        # Implied by the IN, but without it PostgreSQL walks every attempt, not the partial index.
        theirs = attempts.c.user_id.is_not(None) & attempts.c.user_id.in_(accounts)
        if self.everything:
            return theirs
        # With no variant it is an administrator's try at some course's problem, and holds its key.
        return theirs & (attempts.c.variant.is_not(None) | (attempts.c.user_id == self.user_id))

    def condition(self) -> ColumnElement[bool]:
        """Whether a row of `attempts` is in sight. For one row: no index can search by it."""
        if self.everything:
            return true()
        return or_(
            attempts.c.course_id.in_(self.course_ids),
            attempts.c.enrolment_id.in_(self.enrolment_ids),
            self.practice_of(self.accounts()),
        )

    def is_staff_for(self, attempt: Any) -> bool:
        """For a row of `attempts` that is known to be visible."""
        if self.everything or attempt.course_id in self.course_ids:
            return True
        return attempt.user_id not in (None, self.user_id)


def sight_of(connection: Connection, caller: Caller) -> Sight:
    if caller.is_admin:
        return Sight(True, None, (), (), True)
    seen = accesses(connection, caller)
    taught = tuple(access.course.id for access in seen if access.may(Right.VIEW_WORK))
    if caller.is_confined:
        own = (a.enrolment_id for a in seen if a.enrolment_id and caller.scopes is None)
        return Sight(False, None, tuple(own), taught, False)
    # A student who is dropped keeps sight of their own work.
    ever = select(enrolments.c.id).where(enrolments.c.user_id == bindparam("who", caller.user_id))
    return Sight(False, caller.user_id, tuple(connection.scalars(ever)), taught, True)
