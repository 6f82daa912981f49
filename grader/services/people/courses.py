"""Making and finding courses."""

from datetime import datetime
from functools import cache
from zoneinfo import available_timezones

from sqlalchemy import Connection, insert, select

from grader.errors import Message
from grader.services.base.audit import audit
from grader.services.base.checks import refuse, required_text_fault, slug_fault
from grader.services.base.refusals import Forbidden, SlugTaken
from grader.services.base.rights import (
    Access,
    Caller,
    Course,
    Right,
    SiteRole,
    accesses,
    authorize,
    may_create_courses,
)
from grader.services.base.site import Site
from grader.services.base.versions import State
from grader.storage.statements import upsert
from grader.storage.tables import courses, enrolments

_RESERVED = "new"  # /teach/new is the page that makes a course


@cache
def time_zones() -> frozenset[str]:
    # "localtime" is whatever each machine is set to, so nodes could disagree on it.
    return frozenset(available_timezones() - {"localtime"})


def require_course_maker(caller: Caller) -> None:
    if not may_create_courses(caller):
        raise Forbidden(Message("Only instructors and administrators can create a course."))


def create_course(site: Site, caller: Caller, slug: str, title: str, timezone: str) -> Access:
    require_course_maker(caller)
    with site.database.write() as connection:
        return found_course(connection, caller, slug, title, timezone, site.clock())


def found_course(
    connection: Connection, caller: Caller, slug: str, title: str, timezone: str, now: datetime
) -> Access:
    """The caller becomes the course's first instructor."""
    course = insert_course(connection, slug, title, timezone, now)
    if caller.user_id is not None:
        founder = {"user_id": caller.user_id, "username": caller.username, "role": "instructor"}
        connection.execute(insert(enrolments).values(course_id=course.id, created_at=now), founder)
    access = authorize(connection, caller, slug, Right.MANAGE_COURSE)
    audit(connection, access, "course.created", {"title": title, "timezone": timezone}, now)
    return access


def insert_course(
    connection: Connection, slug: str, title: str, timezone: str, now: datetime
) -> Course:
    """For a service that has already decided that the course may be made."""
    refuse({"slug": slug_fault(slug), **course_faults(title, timezone)})
    new = upsert(connection.dialect, courses).on_conflict_do_nothing().returning(courses.c.id)
    course_id = connection.scalar(
        new.values(slug=slug, title=title, timezone=timezone, created_at=now)
    )
    if course_id is None or slug == _RESERVED:
        raise SlugTaken(Message("The name {slug} is taken by another course.", slug=slug))
    return Course(course_id, slug, title, timezone)


def list_courses(site: Site, caller: Caller) -> list[Access]:
    with site.database.read() as connection:
        return accesses(connection, caller)


def open_course(site: Site, caller: Caller, slug: str, right: Right = Right.VIEW_COURSE) -> Access:
    with site.database.read() as connection:
        return authorize(connection, caller, slug, right)


def course_state(course: Course) -> State:
    return {"title": course.title, "timezone": course.timezone}


def lock_course(connection: Connection, course_id: int) -> None:
    """Wait for others who hold this lock. Submissions do not take it, and go on meanwhile."""
    row = select(courses.c.id).where(courses.c.id == course_id)
    connection.execute(row.with_for_update(key_share=True)).all()


def course_faults(title: str, timezone: str) -> dict[str, Message | None]:
    unknown = Message("This is not a known time zone. Give a name such as Asia/Shanghai or UTC.")
    return {
        "title": required_text_fault(title),
        "timezone": None if timezone in time_zones() else unknown,
    }


def is_staff(site: Site, caller: Caller) -> bool:
    """Whether the caller may run a course, or helps to run one."""
    return caller.role is not SiteRole.STUDENT or any(
        access.role != "student" for access in list_courses(site, caller)
    )
