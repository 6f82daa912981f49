"""Copies of an assignment or a whole course: what staff set, with new dates and without people."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, select

from grader.errors import InputError, Message
from grader.services.assignments.deadlines import at_same_clock_time, usual_terms, with_times_moved
from grader.services.assignments.model import (
    TIMES,
    Assignment,
    AssignmentDraft,
    Policy,
    course_assignments,
    draft_of,
    find_assignment,
    load_assignment,
)
from grader.services.authoring.copying import carry_all_over, carry_over
from grader.services.base.audit import audit
from grader.services.base.checks import (
    in_utc,
    numbered_names,
    range_fault,
    refuse,
    required_text_fault,
    slug_fault,
)
from grader.services.base.rights import Access, Caller, Right, authorize
from grader.services.base.site import Site
from grader.services.coursework.assignments import AssignmentView, insert_assignment, staff_view
from grader.services.exercises import ExerciseVersion
from grader.services.people.courses import found_course, lock_course, require_course_maker
from grader.storage.tables import assignments

MAX_SHIFT = 36_500


@dataclass(frozen=True)
class Shift:
    """A move by whole days that keeps the time on the clock, across zones and clock changes."""

    days: int
    old_zone: str
    new_zone: str

    def __post_init__(self) -> None:
        refuse({"shift_days": range_fault(self.days, -MAX_SHIFT, MAX_SHIFT)})

    def of(self, moment: datetime | None) -> datetime | None:
        moved = at_same_clock_time(moment, self.old_zone, self.new_zone, self.days)
        return in_utc("shift_days", moved, self.new_zone)


def copy_assignment(
    site: Site,
    caller: Caller,
    course: str,
    assignment: str,
    slug: str,
    *,
    target: str | None = None,
    title: str | None = None,
    shift_days: int = 0,
) -> AssignmentView:
    """Make the assignment `slug` in the course `target`, which by default is the same course."""
    target, now = course if target is None else target, site.clock()
    with site.database.write() as connection:
        here = authorize(connection, caller, course, Right.EDIT_ASSIGNMENTS)
        source = find_assignment(site, connection, here.course.id, assignment)
        title = source.title if title is None else title
        refuse(
            {
                "course": slug_fault(target),
                "slug": slug_fault(slug),
                "title": required_text_fault(title),
            }
        )
        there = authorize(connection, caller, target, Right.EDIT_ASSIGNMENTS)
        shift = Shift(shift_days, here.course.timezone, there.course.timezone)
        draft = replace(_shifted(source, shift), slug=slug, title=title)
        if any(terms.has_closed(now) for terms in usual_terms(draft)):
            cause = Message(
                "The copy would be closed already, so students could not work on it and might "
                "see its solutions. Move it to a later date."
            )
            raise InputError({"shift_days": cause})
        versions = _versions_in(connection, there, source, now)
        made = load_assignment(connection, _insert(connection, there, draft, versions, now))
    return staff_view(site, made)


def copy_course(
    site: Site,
    caller: Caller,
    course: str,
    slug: str,
    title: str,
    *,
    shift_days: int,
    timezone: str | None = None,
) -> Access:
    """Make a course with the same assignments and exercises. The caller is its only member."""
    now = site.clock()
    with site.database.write() as connection:
        here = authorize(connection, caller, course, Right.MANAGE_COURSE)
        require_course_maker(caller)
        # No exercise gets a new version between our reading the versions and the problems.
        lock_course(connection, here.course.id)
        timezone = here.course.timezone if timezone is None else timezone
        there = found_course(connection, caller, slug, title, timezone, now)
        shift = Shift(shift_days, here.course.timezone, timezone)
        copied = carry_all_over(connection, here.course.id, there.course.id, now)
        for source in course_assignments(site, connection, here.course.id):
            versions = [problem.own and copied[problem.own.id] for problem in source.problems]
            _insert(connection, there, _shifted(source, shift), versions, now)
        audit(connection, there, "course.copied", {"source": course, "days": shift_days}, now)
    return there


def copy_without_dates(
    connection: Connection, access: Access, source_id: int, now: datetime, title: str | None = None
) -> int:
    """For an LMS, which does not say how far its own copy has moved the dates."""
    source = load_assignment(connection, source_id)
    slug = free_slug(connection, access.course.id, source.slug)
    draft = replace(_draft(source), slug=slug, title=title or source.title)
    draft = replace(draft, opens=None, due=None, closes=None, section_dates=())
    return _insert(connection, access, draft, _versions_in(connection, access, source, now), now)


def free_slug(connection: Connection, course_id: int, wanted: str) -> str:
    taken = set(connection.scalars(select(assignments.c.slug).filter_by(course_id=course_id)))
    return next(slug for slug in numbered_names(wanted) if slug not in taken)


def first_day(policies: Iterable[Policy], zone: str) -> date | None:
    """The day of the earliest time that these assignments name."""
    dated = [each for policy in policies for each in (policy, *policy.section_dates)]
    times = [getattr(each, name) for each in dated for name in TIMES]
    first: datetime | None = min(filter(None, times), default=None)
    return first and first.astimezone(ZoneInfo(zone)).date()


def _draft(source: Assignment) -> AssignmentDraft:
    return replace(draft_of(source, source.problems), released=False)


def _shifted(source: Assignment, shift: Shift) -> AssignmentDraft:
    draft, faults = with_times_moved(_draft(source), shift.of)
    if faults:
        cause = Message(
            "A clock change would put the times of {title} out of order. Choose another day.",
            title=source.title,
        )
        raise InputError({"shift_days": cause})
    return draft


def _versions_in(
    connection: Connection, access: Access, source: Assignment, now: datetime
) -> list[ExerciseVersion | None]:
    """Each problem's own exercise, as the course of `access` has it."""
    if source.course_id == access.course.id:
        return [problem.own for problem in source.problems]
    return [each.own and carry_over(connection, access, each.own, now) for each in source.problems]


def _insert(
    connection: Connection,
    access: Access,
    draft: AssignmentDraft,
    versions: list[ExerciseVersion | None],
    now: datetime,
) -> int:
    # An exercise gets another id where the course already has one of that name.
    problems = [
        replace(problem, exercise=own.slug if own else problem.exercise)
        for problem, own in zip(draft.problems, versions, strict=True)
    ]
    return insert_assignment(connection, access, replace(draft, problems=problems), versions, now)
