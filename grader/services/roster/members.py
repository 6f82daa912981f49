"""Listing a roster, and adding, changing or dropping one member."""

from dataclasses import asdict

from sqlalchemy import select

from grader.services.audit import audit
from grader.services.callers import Caller
from grader.services.courses import lock_course
from grader.services.paging import FIRST_PAGE, Page, Paging
from grader.services.rights import Right, authorize
from grader.services.roster.model import Member, find_member
from grader.services.roster.plan import Person, dropping, plan_changes
from grader.services.roster.store import check_changes, load_members, write_changes
from grader.services.rows import from_row
from grader.services.site import Site
from grader.services.versions import Expected, State, require_version
from grader.storage.tables import enrolments


def list_members(
    site: Site, caller: Caller, course: str, paging: Paging = FIRST_PAGE, dropped: bool = False
) -> Page[Member]:
    """The current members, or else those who were dropped."""
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_ROSTER)
        gone = enrolments.c.dropped_at.is_not(None)
        query = select(enrolments).where(
            enrolments.c.course_id == access.course.id, gone if dropped else ~gone
        )
        rows = connection.execute(paging.oldest_first(query, enrolments.c.id)).all()
    return paging.page(rows, lambda row: from_row(Member, row))


def set_member(
    site: Site, caller: Caller, course: str, person: Person, *, expected: Expected = None
) -> Member:
    now = site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.EDIT_ROSTER)
        lock_course(connection, access.course.id)
        members = load_members(connection, access.course.id, about=person)
        [change] = plan_changes(members, [person])
        current = member_state(change.before) if change.before else {}
        require_version(expected, current, asdict(change.after) | {"dropped": False})
        check_changes(access, members, [change])
        write_changes(connection, access, [change], now)
        member = find_member(connection, access.course.id, change.after.username)
        if change.before is None:
            details = {"role": member.role}
            audit(connection, access, "member.added", details, now, enrolment_id=member.id)
    return member


def member_state(member: Member) -> State:
    return asdict(from_row(Person, member)) | {"dropped": member.dropped_at is not None}


def drop_member(site: Site, caller: Caller, course: str, username: str) -> None:
    """Their work is kept, and is theirs again if they are added again."""
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.EDIT_ROSTER)
        lock_course(connection, access.course.id)
        change = dropping(find_member(connection, access.course.id, username))
        check_changes(access, load_members(connection, access.course.id, change.after), [change])
        write_changes(connection, access, [change], site.clock())
