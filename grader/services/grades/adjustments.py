"""What staff decide for one student on one assignment: an extension, an excusal, an override."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from sqlalchemy import select, update

from grader.services.assignments.model import Assignment
from grader.services.assignments.store import find_assignment
from grader.services.assignments.terms import Extension, Terms, order_faults, terms_of
from grader.services.assignments.validation import MAX_ATTEMPTS, MAX_POINTS
from grader.services.audit import audit, differences
from grader.services.callers import Caller
from grader.services.checks import MAX_REASON, in_utc, range_fault, refuse, required_text_fault
from grader.services.grades.changes import Cause, publish_grades
from grader.services.grades.records import Record, ensure_standing, load_record, load_records
from grader.services.grades.rule import Grade, derive_grade
from grader.services.paging import FIRST_PAGE, Page, Paging
from grader.services.rights import Access, Right, authorize
from grader.services.roster.model import IS_CURRENT_STUDENT, find_student
from grader.services.site import Site
from grader.storage.tables import assignments, enrolments, standings


@dataclass(frozen=True)
class Whose:
    course: str
    assignment: str
    username: str


@dataclass(frozen=True)
class Standing:
    """What has been decided for a student, and the terms and grade that follow from it."""

    username: str
    extension: Extension
    excused: bool
    override: float | None
    override_reason: str | None
    terms: Terms
    grade: Grade


def extend(
    site: Site, caller: Caller, whose: Whose, extension: Extension, reason: str | None = None
) -> Standing:
    """Replaces any earlier extension. It also works after the fact, on attempts that were late."""

    def decide(access: Access) -> Mapping[str, object]:
        due = in_utc("due", extension.due, access.course.timezone)
        closes = in_utc("closes", extension.closes, access.course.timezone)
        extra = extension.extra_attempts
        refuse(
            {
                **order_faults(None, due, closes),
                "extra_attempts": range_fault(extra, 0, MAX_ATTEMPTS),
            }
        )
        return {"due": due, "closes": closes, "extra_attempts": extra}

    return _adjust(site, caller, whose, Right.GRANT_EXTENSIONS, "extension", decide, reason)


def excuse(
    site: Site, caller: Caller, whose: Whose, excused: bool, reason: str | None = None
) -> Standing:
    return _adjust(
        site, caller, whose, Right.CHANGE_GRADES, "excusal", lambda _: {"excused": excused}, reason
    )


def override(
    site: Site, caller: Caller, whose: Whose, points: float | None, reason: str | None
) -> Standing:
    """The points stand whatever is submitted or regraded later. None takes the override away."""

    def decide(_: Access) -> Mapping[str, object]:
        if points is None:
            return {"override": None, "override_reason": None}
        refuse(
            {
                "points": range_fault(points, 0, MAX_POINTS),
                "reason": required_text_fault(reason or "", MAX_REASON),
            }
        )
        return {"override": points, "override_reason": reason}

    return _adjust(site, caller, whose, Right.CHANGE_GRADES, "override", decide, reason)


def view_standing(site: Site, caller: Caller, whose: Whose) -> Standing:
    with site.database.read() as connection:
        access = authorize(connection, caller, whose.course, Right.VIEW_WORK)
        assignment = find_assignment(site, connection, access.course.id, whose.assignment)
        student = find_student(connection, access.course.id, whose.username)
        record = load_record(connection, assignment.id, student.id)
    return _standing(assignment, student.username, record)


def list_standings(
    site: Site, caller: Caller, course: str, slug: str, paging: Paging = FIRST_PAGE
) -> Page[Standing]:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_WORK)
        assignment = find_assignment(site, connection, access.course.id, slug)
        students = select(*enrolments.c["id", "username"]).where(
            enrolments.c.course_id == access.course.id, IS_CURRENT_STUDENT
        )
        rows = connection.execute(paging.oldest_first(students, enrolments.c.id)).all()
        records = load_records(connection, assignment.id, [row.id for row in rows])
    return paging.page(rows, lambda row: _standing(assignment, row.username, records[row.id]))


def _adjust(
    site: Site,
    caller: Caller,
    whose: Whose,
    right: Right,
    cause: Cause,
    decide: Callable[[Access], Mapping[str, object]],
    reason: str | None,
) -> Standing:
    now = site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, whose.course, right)
        assignment = find_assignment(site, connection, access.course.id, whose.assignment)
        student = find_student(connection, access.course.id, whose.username)
        values = decide(access)
        # An edit or a new LMS link locks every standing, but cannot see one that is being made.
        connection.execute(
            select(assignments.c.id).filter_by(id=assignment.id).with_for_update(read=True)
        ).all()
        ensure_standing(connection, assignment.id, student.id)
        theirs = (
            standings.c.assignment_id == assignment.id,
            standings.c.enrolment_id == student.id,
        )
        before = connection.execute(
            select(*standings.c[*values]).where(*theirs).with_for_update()
        ).one()
        connection.execute(update(standings).where(*theirs), values)
        audit(
            connection,
            access,
            f"{cause}.changed",
            differences(before._asdict(), values),
            now,
            assignment=assignment.slug,
            enrolment_id=student.id,
            reason=reason,
        )
        publish_grades(connection, assignment.id, cause, now, [student.id])
        return _standing(
            assignment, student.username, load_record(connection, assignment.id, student.id)
        )


def _standing(assignment: Assignment, username: str, record: Record) -> Standing:
    return Standing(
        username,
        record.extension,
        record.excused,
        record.override,
        record.override_reason,
        terms_of(assignment, record.extension),
        derive_grade(assignment, record),
    )
