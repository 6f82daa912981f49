"""What a launch opens. An LMS may hide or close any link, so a student gets only their link's.

Each launch is a sign-in of its own, and a browser may hold several. An instructor can also open
assignments to whoever has come in by any link.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, select, update

from grader.errors import Message
from grader.services.assignments.model import find_assignment
from grader.services.base.audit import audit, differences
from grader.services.base.checks import refuse, slug_fault
from grader.services.base.refusals import Conflict
from grader.services.base.rights import PREVIEW, Caller, Right, authorize
from grader.services.base.site import Site
from grader.services.base.versions import Expected, State, require_version
from grader.services.people.courses import lock_course
from grader.services.people.sessions import caller_of
from grader.storage.tables import assignments, lti_courses


@dataclass(frozen=True)
class Admission:
    """What students may open besides their link's assignment: all, or those with these slugs."""

    opens_all: bool
    open_assignments: list[str]

    @property
    def state(self) -> State:
        return dict(vars(self))


def caller_of_launches(site: Site, secrets: Iterable[str]) -> Caller | None:
    """Join the sign-ins that one browser holds for one course."""
    found = [caller for secret in secrets if (caller := caller_of(site, secret))]
    if not found:
        return None
    # A teacher's preview in one tab takes nothing from their other tabs.
    caller = next((each for each in found if each.launched_as != PREVIEW), found[0])
    if caller.opened is None:
        return caller
    with site.database.read() as connection:
        query = select(*lti_courses.c["opens_all", "open_assignments"])
        course = connection.execute(query.filter_by(course_id=caller.course_id)).first()
    if course is None:  # it has been disconnected from its LMS
        return None
    if course.opens_all:
        return replace(caller, opened=None)
    theirs = (each.opened or () for each in found if each.enrolment_id == caller.enrolment_id)
    return replace(caller, opened=frozenset(course.open_assignments or ()).union(*theirs))


def load_admission(connection: Connection, course_id: int) -> Admission:
    row = connection.execute(select(lti_courses).filter_by(course_id=course_id)).first()
    if row is None:
        raise Conflict(Message("This course does not come from an LMS."))
    slugs = select(assignments.c.slug).where(assignments.c.id.in_(row.open_assignments or ()))
    return Admission(row.opens_all, sorted(connection.scalars(slugs)))


def change_admission(
    site: Site,
    caller: Caller,
    course: str,
    opens_all: bool | None = None,
    open_assignments: Sequence[str] | None = None,
    *,
    expected: Expected = None,
) -> None:
    """It holds at once, also for students who are signed in. None leaves a setting as it is."""
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.MANAGE_COURSE)
        course_id = access.course.id
        lock_course(connection, course_id)
        old = load_admission(connection, course_id)
        slugs = old.open_assignments if open_assignments is None else sorted(set(open_assignments))
        refuse({"open_assignments": next(filter(None, map(slug_fault, slugs)), None)})
        new = Admission(old.opens_all if opens_all is None else opens_all, slugs)
        require_version(expected, old.state, new.state)
        ids = [find_assignment(site, connection, course_id, slug).id for slug in slugs]
        that = update(lti_courses).filter_by(course_id=course_id)
        connection.execute(that.values(opens_all=new.opens_all, open_assignments=ids))
        if changes := differences(old.state, new.state):
            audit(connection, access, "lms.changed", changes, site.clock())
