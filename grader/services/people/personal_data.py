"""An administrator exports or erases all that is stored about one person.

An export holds no secret and no answer key, so it can be handed to the person. Erasing deletes
their rows by cascade. Where they acted on other people, only their name is removed.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Table,
    and_,
    delete,
    false,
    func,
    or_,
    select,
    update,
)

from grader.errors import Message
from grader.services.base.audit import audit
from grader.services.base.checks import refuse, text_fault
from grader.services.base.paging import Query
from grader.services.base.rate_limit import person_key
from grader.services.base.refusals import Conflict, NotFound
from grader.services.base.rights import Caller, Right, authorize, require_admin
from grader.services.base.site import Site
from grader.storage.tables import (
    assignments,
    attempts,
    audit_entries,
    courses,
    enrolments,
    grade_changes,
    jobs,
    lti_links,
    lti_members,
    lti_scores,
    marks,
    problems,
    rate_windows,
    standings,
    tokens,
    users,
    worksheets,
)

# Finding the person. The same username in two courses may be two people


@dataclass(frozen=True)
class PersonalData:
    """One person's rows. `namesakes` are enrolments of the same name that may be someone else's."""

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


def find_personal_data(
    connection: Connection, caller: Caller, username: str, course: str | None
) -> PersonalData:
    """An account with the enrolments that it has joined; or, with `course`, that one enrolment."""
    require_admin(caller)
    refuse({"username": text_fault(username), "course": text_fault(course)})
    rows = select(enrolments, courses.c.slug.label("course")).join_from(enrolments, courses)
    rows = rows.order_by(enrolments.c.id)
    named = connection.execute(rows.where(enrolments.c.username == username)).all()
    user_id = connection.scalar(select(users.c.id).where(users.c.username == username))
    if course is None and user_id is not None:
        joined = connection.execute(rows.where(enrolments.c.user_id == user_id)).all()
        return PersonalData(
            username, user_id, joined, [row for row in named if row.user_id != user_id]
        )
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
    return PersonalData(username, None, found)


# Exporting


_DETAILS = ("username", "role", "name", "email", "student_number", "lms_id", "canvas_id")
_ATTEMPT = ("id", "submitted_at", "submitted_by", "exercise", "variant", "config", "answers")
_DECISIONS = ("due", "closes", "extra_attempts", "excused", "override", "override_reason")


def export_person(
    site: Site, caller: Caller, username: str, course: str | None = None
) -> dict[str, Any]:
    with site.database.read() as connection:
        person = find_personal_data(connection, caller, username, course)
        data = {name: _rows(connection, query) for name, query in _sections(person).items()}
    account = next(iter(data.pop("account")), None)
    namesakes = [row.course for row in person.namesakes]
    whole = {"username": username, "account": account, **data, "same_name_in": namesakes}
    plain: dict[str, Any] = json.loads(json.dumps(whole, default=datetime.isoformat))
    return plain


def _sections(person: PersonalData) -> dict[str, Query]:
    def theirs(table: Table) -> ColumnElement[bool]:
        return table.c.enrolment_id.in_(person.enrolment_ids)

    course = courses.c.slug.label("course")
    assignment = assignments.c.slug.label("assignment")
    problem = problems.c.slug.label("problem")
    in_course = courses.c.id == assignments.c.course_id
    return {
        "account": select(*users.c["username", "role", "created_at"]).where(
            users.c.id == person.user_id
        ),
        "tokens": select(*tokens.c["name", "scopes", "created_at", "revoked_at"]).where(
            tokens.c.user_id == person.user_id
        ),
        "enrolments": select(course, *enrolments.c[*_DETAILS, "created_at", "dropped_at"])
        .join_from(enrolments, courses)
        .where(enrolments.c.id.in_(person.enrolment_ids)),
        "worksheets": select(course, assignment, problem, *worksheets.c["config", "shown_at"])
        .select_from(worksheets.join(problems).join(assignments).join(courses, in_course))
        .where(theirs(worksheets)),
        "attempts": select(course, assignment, problem, *attempts.c[*_ATTEMPT])
        .outerjoin_from(attempts, courses, courses.c.id == attempts.c.course_id)
        .outerjoin(assignments, assignments.c.id == attempts.c.assignment_id)
        .outerjoin(problems, problems.c.id == attempts.c.problem_id)
        .where(person.attempts)
        .order_by(attempts.c.id),
        "marks": select(*marks.c["attempt_id", "marked_at", "score", "first_error", "steps"])
        .join_from(attempts, marks)
        .where(person.attempts)
        .order_by(marks.c.id),
        "standings": select(course, assignment, *standings.c[*_DECISIONS])
        .select_from(standings.join(assignments).join(courses, in_course))
        .where(theirs(standings)),
        "grade_changes": select(
            course, assignment, *grade_changes.c["points", "out_of", "cause", "changed_at"]
        )
        .select_from(grade_changes.join(assignments).join(courses, in_course))
        .where(theirs(grade_changes))
        .order_by(grade_changes.c.id),
        "lms_identities": select(
            course, *lti_members.c["subject", "launched_at", "given_name", "family_name", "login"]
        )
        .join_from(lti_members, courses)
        .where(theirs(lti_members)),
        "lms_grades": select(course, assignment, *lti_scores.c["state", "sent_points", "sent_at"])
        .select_from(lti_scores.join(lti_links).join(assignments).join(courses, in_course))
        .where(theirs(lti_scores)),
        "audit_entries": select(
            course, *audit_entries.c["assignment", "action", "details", "reason", "created_at"]
        )
        .join_from(audit_entries, courses)
        .where(theirs(audit_entries))
        .order_by(audit_entries.c.id),
    }


def _rows(connection: Connection, query: Query) -> Sequence[dict[str, Any]]:
    return [row._asdict() for row in connection.execute(query)]


# Erasing


ERASED = "(erased)"


@dataclass(frozen=True)
class Erasure:
    """`same_name_in` lists the courses where a roster row of this name was left alone."""

    dry_run: bool
    account: bool
    courses: tuple[str, ...]
    attempts: int
    same_name_in: tuple[str, ...]


def erase_person(
    site: Site, caller: Caller, username: str, course: str | None = None, *, dry_run: bool = False
) -> Erasure:
    with site.database.read() if dry_run else site.database.write() as connection:
        person = find_personal_data(connection, caller, username, course)
        if person.user_id is not None and person.user_id == caller.user_id:
            raise Conflict(Message("Ask another administrator to erase your own account."))
        erasure = Erasure(
            dry_run,
            account=person.user_id is not None,
            courses=tuple(row.course for row in person.enrolments),
            attempts=connection.execute(select(func.count()).where(person.attempts)).scalar_one(),
            same_name_in=tuple(row.course for row in person.namesakes),
        )
        if not dry_run:
            _erase(connection, person)
            for slug in erasure.courses:
                access = authorize(connection, caller, slug, Right.MANAGE_COURSE)
                audit(connection, access, "person.erased", {}, site.clock())
    return erasure


def _erase(connection: Connection, person: PersonalData) -> None:
    for column in (audit_entries.c.actor, jobs.c.actor, attempts.c.submitted_by):
        _forget_name(connection, person, column)
    owners = [person_key(None, each) for each in person.enrolment_ids]
    if person.user_id is not None:
        owners.append(person_key(person.user_id, None))
    connection.execute(delete(rate_windows).where(rate_windows.c.key.in_(owners)))
    connection.execute(delete(enrolments).where(enrolments.c.id.in_(person.enrolment_ids)))
    connection.execute(delete(users).where(users.c.id == person.user_id))


def _forget_name(connection: Connection, person: PersonalData, column: Column[str]) -> None:
    course_id = column.table.c.course_id
    places = [and_(course_id == row.course_id, column == row.username) for row in person.enrolments]
    if person.user_id is not None:
        others = [row.course_id for row in person.namesakes]
        places.append(and_(column == person.username, course_id.not_in(others)))
    named = update(column.table).where(or_(false(), *places))
    connection.execute(named.values({column: ERASED}))
