"""One person's data as JSON. It holds no secret and no key, so it can be handed to them."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, select

from grader.services.callers import Caller
from grader.services.paging import Query
from grader.services.people.subject import Subject, find_subject
from grader.services.site import Site
from grader.storage.tables import (
    assignments,
    attempts,
    audit_entries,
    courses,
    enrolments,
    grade_changes,
    lti_links,
    lti_members,
    lti_scores,
    marks,
    problems,
    standings,
    tokens,
    users,
    worksheets,
)

_DETAILS = ("username", "role", "name", "email", "student_number", "lms_id", "canvas_id")
_ATTEMPT = ("id", "submitted_at", "submitted_by", "exercise", "variant", "config", "answers")
_DECISIONS = ("due", "closes", "extra_attempts", "excused", "override", "override_reason")


def export_person(
    site: Site, caller: Caller, username: str, course: str | None = None
) -> dict[str, Any]:
    with site.database.read() as connection:
        subject = find_subject(connection, caller, username, course)
        data = {name: _rows(connection, query) for name, query in _sections(subject).items()}
    account = next(iter(data.pop("account")), None)
    namesakes = [row.course for row in subject.namesakes]
    whole = {"username": username, "account": account, **data, "same_name_in": namesakes}
    plain: dict[str, Any] = json.loads(json.dumps(whole, default=datetime.isoformat))
    return plain


def _sections(subject: Subject) -> dict[str, Query]:
    def theirs(table: Table) -> ColumnElement[bool]:
        return table.c.enrolment_id.in_(subject.enrolment_ids)

    course = courses.c.slug.label("course")
    assignment = assignments.c.slug.label("assignment")
    problem = problems.c.slug.label("problem")
    in_course = courses.c.id == assignments.c.course_id
    return {
        "account": select(*users.c["username", "role", "created_at"]).where(
            users.c.id == subject.user_id
        ),
        "tokens": select(*tokens.c["name", "scopes", "created_at", "revoked_at"]).where(
            tokens.c.user_id == subject.user_id
        ),
        "enrolments": select(course, *enrolments.c[*_DETAILS, "created_at", "dropped_at"])
        .join_from(enrolments, courses)
        .where(enrolments.c.id.in_(subject.enrolment_ids)),
        "worksheets": select(course, assignment, problem, *worksheets.c["config", "shown_at"])
        .select_from(worksheets.join(problems).join(assignments).join(courses, in_course))
        .where(theirs(worksheets)),
        "attempts": select(course, assignment, problem, *attempts.c[*_ATTEMPT])
        .outerjoin_from(attempts, courses, courses.c.id == attempts.c.course_id)
        .outerjoin(assignments, assignments.c.id == attempts.c.assignment_id)
        .outerjoin(problems, problems.c.id == attempts.c.problem_id)
        .where(subject.attempts)
        .order_by(attempts.c.id),
        "marks": select(*marks.c["attempt_id", "marked_at", "score", "first_error", "steps"])
        .join_from(attempts, marks)
        .where(subject.attempts)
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
        "lms_identities": select(course, *lti_members.c["subject", "launched_at"])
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
