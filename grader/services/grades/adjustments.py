"""What staff decide for one student on one assignment: an extension, an excusal, an override."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

from sqlalchemy import or_, select, update

from grader.errors import Message
from grader.services.assignments.deadlines import (
    Extension,
    Situation,
    Terms,
    order_faults,
    terms_of,
)
from grader.services.assignments.model import Assignment, Policy, find_assignment
from grader.services.assignments.validation import MAX_ATTEMPTS, MAX_MINUTES, MAX_POINTS
from grader.services.base.audit import audit, differences
from grader.services.base.checks import MAX_REASON, in_utc, range_fault, refuse, required_text_fault
from grader.services.base.paging import FIRST_PAGE, Page, Paging
from grader.services.base.rights import Access, Caller, Right, authorize
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.base.versions import Expected, State, require_version, state_of
from grader.services.grades.changes import Cause, announce_grades
from grader.services.grades.records import Record, ensure_standing, load_record, load_records
from grader.services.grades.rule import Grade, derive_grade, released_grade
from grader.services.people.roster import IS_CURRENT_STUDENT, Member, find_student, is_mentioned
from grader.services.people.sections import in_section
from grader.storage.tables import assignments, enrolments, standings


@dataclass(frozen=True)
class StandingAddress:
    course: str
    assignment: str
    username: str


@dataclass(frozen=True)
class Standing:
    """What has been decided for a student, and the terms and grade that follow from it."""

    username: str
    section: str | None
    extension: Extension
    excused: bool
    override: float | None
    override_reason: str | None
    terms: Terms
    grade: Grade
    warnings: tuple[Message, ...]

    @property
    def decisions(self) -> dict[str, object]:
        others = {name: getattr(self, name) for name in ("excused", "override", "override_reason")}
        return asdict(self.extension) | others

    @property
    def state(self) -> State:
        return state_of(self.decisions)


def extend(
    site: Site,
    caller: Caller,
    address: StandingAddress,
    extension: Extension,
    reason: str | None = None,
    *,
    expected: Expected = None,
    strict: bool = False,
) -> Standing:
    """Replaces any earlier extension. It also works after the fact, on attempts that were late."""
    changes = asdict(extension)
    return change_extension(
        site, caller, address, changes, reason, expected=expected, strict=strict
    )


def change_extension(
    site: Site,
    caller: Caller,
    address: StandingAddress,
    changes: Mapping[str, Any],
    reason: str | None = None,
    *,
    expected: Expected = None,
    strict: bool = False,
) -> Standing:
    """`changes` holds fields of Extension, and the others stay as they are.

    With `strict`, a change that can have no effect is refused, not only warned of.
    """

    def decide(access: Access, policy: Policy, before: Standing) -> Mapping[str, object]:
        old, zone = before.extension, access.course.timezone
        new = replace(old, **changes)
        due, closes = in_utc("due", new.due, zone), in_utc("closes", new.closes, zone)
        new = replace(new, due=due, closes=closes)
        refuse(
            {
                **order_faults(None, due, closes),
                "extra_attempts": range_fault(new.extra_attempts, 0, MAX_ATTEMPTS),
                "extra_minutes": range_fault(new.extra_minutes, 0, MAX_MINUTES),
            }
        )
        if strict:
            idle = _idle_parts(policy, new, before.section, site.clock())
            refuse({name: idle[name] for name in idle if getattr(new, name) != getattr(old, name)})
        return asdict(new)

    return _adjust(site, caller, address, "extension", decide, reason, expected)


def excuse(
    site: Site,
    caller: Caller,
    address: StandingAddress,
    excused: bool,
    reason: str | None = None,
    *,
    expected: Expected = None,
) -> Standing:
    return _adjust(
        site, caller, address, "excusal", lambda *_: {"excused": excused}, reason, expected
    )


def override(
    site: Site,
    caller: Caller,
    address: StandingAddress,
    points: float | None,
    reason: str | None,
    *,
    expected: Expected = None,
) -> Standing:
    """Set points that no later attempt or regrade changes. None removes the override."""

    def decide(*_: object) -> Mapping[str, object]:
        if points is None:
            return {"override": None, "override_reason": None}
        refuse(
            {
                "points": range_fault(points, 0, MAX_POINTS),
                "reason": required_text_fault(reason or "", MAX_REASON),
            }
        )
        return {"override": points, "override_reason": reason}

    return _adjust(site, caller, address, "override", decide, reason, expected)


def above_maximum(points: float | None, out_of: float) -> Message | None:
    """A warning for an override above the maximum. It may be a bonus, but is often a typo."""
    # The maximum is a sum of decimal fractions, such as 0.1 + 0.7, and may fall a hair short.
    if points is None or points <= round(out_of, 9):
        return None
    return Message(
        "An override of {points} points is above the maximum of {most}.",
        points=f"{points:.10g}",
        most=f"{out_of:.10g}",
    )


def view_standing(site: Site, caller: Caller, address: StandingAddress) -> Standing:
    with site.database.read() as connection:
        access = authorize(connection, caller, address.course, Right.VIEW_WORK)
        assignment = find_assignment(site, connection, access.course.id, address.assignment)
        student = find_student(connection, access.course.id, address.username)
        record = load_record(connection, assignment.id, student.id)
    return _shown(caller, assignment, student.username, record, site.clock())


def list_standings(
    site: Site,
    caller: Caller,
    course: str,
    slug: str,
    paging: Paging = FIRST_PAGE,
    section: str | None = None,
) -> Page[Standing]:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_WORK)
        assignment = find_assignment(site, connection, access.course.id, slug)
        students = select(*enrolments.c["id", "username"]).where(
            enrolments.c.course_id == access.course.id,
            IS_CURRENT_STUDENT,
            in_section(connection, access.course.id, section),
        )
        rows = connection.execute(paging.oldest_first(students, enrolments.c.id)).all()
        records = load_records(connection, assignment.id, [row.id for row in rows])
    now = site.clock()
    return paging.page(
        rows, lambda row: _shown(caller, assignment, row.username, records[row.id], now)
    )


def search_standings(
    site: Site,
    caller: Caller,
    course: str,
    slug: str,
    paging: Paging,
    section: str | None,
    search: str,
) -> Page[tuple[Member, Standing]]:
    """The students who match, starting with those for whom something has been decided."""
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_WORK)
        assignment = find_assignment(site, connection, access.course.id, slug)
        decided = select(standings.c.enrolment_id).filter_by(assignment_id=assignment.id)
        query = select(enrolments).where(
            enrolments.c.course_id == access.course.id,
            IS_CURRENT_STUDENT,
            in_section(connection, access.course.id, section),
            is_mentioned(search),
        )
        query = query.order_by(enrolments.c.id.not_in(decided.where(_HAS_DECISION)), "id")
        found = [from_row(Member, row) for row in connection.execute(paging.by_offset(query))]
        records = load_records(connection, assignment.id, [member.id for member in found])
    now = site.clock()
    return paging.page_by_offset(
        [(each, _standing(assignment, each.username, records[each.id], now)) for each in found]
    )


_HAS_DECISION = or_(
    standings.c.excused,
    *(column.is_not(None) for column in standings.c["override", "due", "closes"]),
    *(column > 0 for column in standings.c["extra_attempts", "extra_minutes"]),
)


def _adjust(
    site: Site,
    caller: Caller,
    address: StandingAddress,
    cause: Cause,
    decide: Callable[[Access, Policy, Standing], Mapping[str, object]],
    reason: str | None,
    expected: Expected,
) -> Standing:
    now = site.clock()
    right = Right.GRANT_EXTENSIONS if cause == "extension" else Right.CHANGE_GRADES
    with site.database.write() as connection:
        access = authorize(connection, caller, address.course, right)
        assignment = find_assignment(site, connection, access.course.id, address.assignment)
        student = find_student(connection, access.course.id, address.username)
        # An edit or a new LMS link locks every standing, but cannot see one that is being made.
        connection.execute(
            select(assignments.c.id).filter_by(id=assignment.id).with_for_update(read=True)
        ).all()
        ensure_standing(connection, assignment.id, student.id)
        theirs = (
            standings.c.assignment_id == assignment.id,
            standings.c.enrolment_id == student.id,
        )
        connection.execute(select(standings).where(*theirs).with_for_update()).one()
        record = load_record(connection, assignment.id, student.id)
        before = _standing(assignment, student.username, record, now)
        values = decide(access, assignment, before)
        after = before.decisions | dict(values)
        seen = _shown(caller, assignment, student.username, record, now)
        require_version(expected, seen.state, state_of(after))
        connection.execute(update(standings).where(*theirs), values)
        audit(
            connection,
            access,
            f"{cause}.changed",
            differences(before.decisions, after),
            now,
            assignment=assignment.slug,
            enrolment_id=student.id,
            reason=reason,
        )
        announce_grades(connection, assignment.id, cause, now, [student.id])
        record = load_record(connection, assignment.id, student.id)
    return _shown(caller, assignment, student.username, record, now)


def _shown(
    caller: Caller, assignment: Assignment, username: str, record: Record, now: datetime
) -> Standing:
    """An integration is not told of marks that wait for their release."""
    if not (caller.is_integration and assignment.marks_hidden):
        return _standing(assignment, username, record, now)
    undecided = replace(record, override=None, override_reason=None)
    standing = _standing(assignment, username, undecided, now)
    return replace(standing, grade=released_grade(assignment, record))


def _standing(assignment: Assignment, username: str, record: Record, now: datetime) -> Standing:
    idle = _idle_parts(assignment, record.extension, record.situation.section, now).values()
    return Standing(
        username,
        record.situation.section,
        record.extension,
        record.excused,
        record.override,
        record.override_reason,
        record.terms(assignment),
        derive_grade(assignment, record),
        tuple(
            filter(
                None,
                [
                    *idle,
                    above_maximum(record.override, assignment.points),
                    _spent(assignment, record, now),
                ],
            )
        ),
    )


def _spent(assignment: Assignment, record: Record, now: datetime) -> Message | None:
    """A warning for a quiz that was opened again after its saved answers took the last attempt."""
    terms = record.terms(assignment)
    collected = {attempt.problem_id for attempt in record.attempts if attempt.collected_at}
    if terms.is_over(now) or all(
        terms.attempts_left(record.attempts_used(each)) != 0 for each in collected
    ):
        return None
    return Message(
        "The answers that were collected used this student's last attempt. "
        "Give an extra attempt too."
    )


def _idle_parts(
    policy: Policy, extension: Extension, section: str | None, now: datetime
) -> dict[str, Message]:
    """The parts of an extension that can have no effect, with the reason for each."""
    terms = partial(terms_of, policy, situation=Situation(section=section))
    usual, theirs, idle = terms(), terms(extension), {}
    if extension.due and terms(Extension(due=extension.due)) == usual:
        idle["due"] = Message("This due time has no effect: the class has at least as long.")
    # Repeating the class's closing time along with a later due time deserves no warning.
    is_restated = extension.closes == usual.closes and theirs.due != usual.due
    if extension.closes and theirs.closes == usual.closes and not is_restated:
        idle["closes"] = Message("This closing time has no effect: the class has at least as long.")
    if extension.extra_attempts and usual.max_attempts is None:
        idle["extra_attempts"] = Message("Extra attempts have no effect: there is no limit.")
    elif extension.extra_attempts and theirs.has_closed(now):
        idle["extra_attempts"] = Message(
            "Extra attempts have no effect: the assignment has closed for this student. "
            "Give a later closing time too."
        )
    if extension.extra_minutes and policy.time_limit is None:
        idle["extra_minutes"] = Message("Extra minutes have no effect: there is no time limit.")
    return idle
