"""Gives the people whom an LMS names their places in a course, by the LMS's id for them alone."""

import re
import secrets
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, insert, select

from grader import lti
from grader.services.checks import MAX_TEXT
from grader.services.lms.debts import owe_again
from grader.services.rights import Access
from grader.services.roster.model import Member
from grader.services.roster.plan import Change, Person, plan_changes
from grader.services.roster.store import write_changes
from grader.services.rows import from_row
from grader.storage.tables import enrolments, lti_members, lti_scores

# An observer, or someone who only has a role in the institution, gets no place.
ROLES = {lti.Role.INSTRUCTOR: "instructor", lti.Role.ASSISTANT: "ta", lti.Role.STUDENT: "student"}


def known_members(
    connection: Connection, course_id: int, *among: ColumnElement[bool]
) -> dict[str, Member]:
    """By the LMS's id, dropped ones too."""
    query = select(enrolments, lti_members.c.subject).join_from(lti_members, enrolments)
    rows = connection.execute(query.where(lti_members.c.course_id == course_id, *among))
    return {row.subject: from_row(Member, row) for row in rows}


def admit(connection: Connection, access: Access, person: lti.Person, now: datetime) -> Member:
    theirs = lti_members.c.subject == person.id
    enrol(connection, access, [person], known_members(connection, access.course.id, theirs), now)
    return known_members(connection, access.course.id, theirs)[person.id]


def enrol(
    connection: Connection,
    access: Access,
    people: Sequence[lti.Person],
    known: dict[str, Member],
    now: datetime,
) -> list[Change]:
    """Add them or bring them up to date. The caller holds the course's lock."""
    changes = [_change(known.get(person.id), person) for person in people]
    if any(change.action != "unchanged" for change in changes):
        write_changes(connection, access, changes, now)
    for person, change in zip(people, changes, strict=True):
        if change.before is None:
            made = select(enrolments.c.id).filter_by(
                course_id=access.course.id, username=change.after.username
            )
            row = {"course_id": access.course.id, "subject": person.id}
            connection.execute(insert(lti_members).values(enrolment_id=made.scalar_subquery()), row)
        elif change.before.dropped_at:
            # An LMS refuses the grades of someone who has left, and Moodle deletes those it had.
            owe_again(connection, now, lti_scores.c.enrolment_id == change.before.id)
    return changes


def _change(member: Member | None, person: lti.Person) -> Change:
    details = (person.name, person.email, person.student_number)
    name, email, number = (detail and detail[:MAX_TEXT] for detail in details)
    said = Person(
        member.username if member else _new_username(person),
        ROLES[person.role],
        name,
        email,
        number,
        # A roster does not always repeat what a launch said of a test student.
        is_test=person.is_test_user or None,
    )
    return plan_changes([member] if member else [], [said])[0]


def _new_username(person: lti.Person) -> str:
    """Never the email or a login: a roster row joins the operator's account of the same name."""
    words = re.findall(r"\w+", (person.name or "").lower()[:40]) or ["lms"]
    return "-".join([*words, secrets.token_hex(4)])
