"""A person's own attempts, without those of others that they may see as staff."""

from sqlalchemy import Connection, select

from grader.services.attempts.filters import Filters, matching
from grader.services.attempts.log import page_in_sight
from grader.services.attempts.marks import AttemptStatus
from grader.services.attempts.model import Attempt
from grader.services.attempts.visibility import Sight
from grader.services.callers import Caller
from grader.services.paging import FIRST_PAGE, Page, Paging
from grader.services.rights import require_person
from grader.services.site import Site
from grader.storage.tables import attempts, enrolments


def own_attempts(
    site: Site, caller: Caller, filters: Filters, paging: Paging = FIRST_PAGE
) -> Page[Attempt]:
    """Newest first, each with as much feedback as a student gets."""
    require_person(caller)
    with site.database.read() as connection:
        return page_in_sight(connection, caller, _own_sight(connection, caller), filters, paging)


def solved_in_practice(site: Site, caller: Caller, course: str | None = None) -> set[str]:
    """The exercises on which the caller's practice has earned full marks, there or anywhere."""
    require_person(caller)
    filters, solved = Filters(course=course, status=AttemptStatus.CORRECT.value), set[str]()
    with site.database.read() as connection:
        for query in matching(connection, caller, _own_sight(connection, caller), filters):
            practice = query.where(attempts.c.assignment_id.is_(None)).distinct()
            solved.update(connection.scalars(practice.with_only_columns(attempts.c.exercise)))
    return solved


def _own_sight(connection: Connection, caller: Caller) -> Sight:
    if caller.enrolment_id is not None:
        return Sight(False, None, (caller.enrolment_id,), (), False)
    ever = select(enrolments.c.id).where(enrolments.c.user_id.in_([caller.user_id]))
    return Sight(False, caller.user_id, tuple(connection.scalars(ever)), (), False)
