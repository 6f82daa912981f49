"""An administrator exports or erases all that is stored about one person.

An export holds no secret and no answer key, so it can be handed to the person. Erasing deletes
their rows by cascade. Where they acted on other people, only their name is removed.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Table,
    delete,
    func,
    or_,
    select,
    update,
)

from grader.errors import Message
from grader.services.base.audit import audit
from grader.services.base.paging import Query
from grader.services.base.rate_limit import help_key, person_key, words_key
from grader.services.base.refusals import Conflict
from grader.services.base.rights import Caller, Right, authorize, require_admin
from grader.services.base.site import Site
from grader.services.people.directory import Place, Profile, find_person, same_name_in
from grader.services.people.issuers import NOTHING, Ending, end, of_account, preview_end
from grader.services.people.roster import DETAILS
from grader.storage.columns import tables_with
from grader.storage.tables import (
    DECISIONS,
    MARKS_HIDDEN,
    assignments,
    attempts,
    audit_entries,
    comments,
    courses,
    credentials,
    enrolments,
    grade_changes,
    idempotency_keys,
    jobs,
    links,
    lti_links,
    lti_members,
    lti_scores,
    marks,
    paper_entries,
    problems,
    rate_windows,
    second_looks,
    sign_ins,
    standings,
    tokens,
    users,
    worksheets,
    written_answers,
)


def _rows_of(person: Profile, table: Table) -> ColumnElement[bool]:
    accounts = [person.account.id] if person.account else []
    owners = {"user_id": accounts, "enrolment_id": [place.id for place in person.places]}
    return or_(*(table.c[name].in_(ids) for name, ids in owners.items() if name in table.c))


# Exporting


_ATTEMPT = (
    "id",
    "submitted_at",
    "submitted_by",
    "exercise",
    "variant",
    "config",
    "worksheet",
    "answers",
    "collected_at",
)
_WORDS = ("question", "text", "submitted_at", "submitted_by", "ticked", "comment", "marked_at")


# These hold only hashes of secrets.
_WITHHELD = (credentials, idempotency_keys, links, sign_ins)
_LISTED = (
    tokens,
    worksheets,
    attempts,
    written_answers,
    standings,
    grade_changes,
    lti_members,
    lti_scores,
    audit_entries,
)


def export_person(
    site: Site,
    caller: Caller,
    username: str | None,
    course: str | None = None,
    person_id: str | None = None,
) -> dict[str, Any]:
    require_admin(caller)
    with site.database.read() as connection:
        person = find_person(connection, username, course, person_id)
        data = {name: _rows(connection, query) for name, query in _sections(person).items()}
        data = _without_unreleased(connection, person, data)
        # So a table that is added later is exported even if nobody remembers it here.
        other = {
            table.name: _rows(connection, select(table).where(_rows_of(person, table)))
            for table in (*tables_with("user_id"), *tables_with("enrolment_id"))
            if table not in (*_LISTED, *_WITHHELD)
        }
        namesakes = same_name_in(connection, person, username or person.username)
    account = next(iter(data.pop("account")), None)
    whole: dict[str, Any] = {
        "id": person.id,
        "username": person.username,
        "account": account,
        **data,
    }
    whole |= {"other": other, "same_name_in": namesakes}
    plain: dict[str, Any] = json.loads(json.dumps(whole, default=datetime.isoformat))
    return plain


def _sections(person: Profile) -> dict[str, Query]:
    theirs = partial(_rows_of, person)
    course = courses.c.slug.label("course")
    assignment = assignments.c.slug.label("assignment")
    problem = problems.c.slug.label("problem")
    in_course = courses.c.id == assignments.c.course_id
    return {
        "account": select(*users.c["username", "role", "created_at", "disabled_at"]).where(
            users.c.id == person.user_id
        ),
        "tokens": select(*tokens.c["name", "scopes", "created_at", "revoked_at"]).where(
            tokens.c.user_id == person.user_id
        ),
        "enrolments": select(
            course,
            *enrolments.c["username", "role", *DETAILS, "extra_time", "created_at", "dropped_at"],
        )
        .join_from(enrolments, courses)
        .where(enrolments.c.id.in_([place.id for place in person.places])),
        "worksheets": select(course, assignment, problem, *worksheets.c["config", "shown_at"])
        .select_from(worksheets.join(problems).join(assignments).join(courses, in_course))
        .where(theirs(worksheets)),
        "attempts": select(course, assignment, problem, *attempts.c[*_ATTEMPT])
        .outerjoin_from(attempts, courses, courses.c.id == attempts.c.course_id)
        .outerjoin(assignments, assignments.c.id == attempts.c.assignment_id)
        .outerjoin(problems, problems.c.id == attempts.c.problem_id)
        .where(theirs(attempts))
        .order_by(attempts.c.id),
        "marks": select(*marks.c["attempt_id", "marked_at", "score", "first_error", "steps"])
        .join_from(attempts, marks)
        .where(theirs(attempts))
        .order_by(marks.c.id),
        "written_answers": select(course, assignment, problem, *written_answers.c[*_WORDS])
        .join_from(written_answers, problems)
        .join(assignments, assignments.c.id == problems.c.assignment_id)
        .join(courses, in_course)
        .where(theirs(written_answers))
        .order_by(written_answers.c.id),
        "comments": select(*comments.c["attempt_id", "kind", "step", "score", "text", "created_at"])
        .join_from(attempts, comments)
        .where(theirs(attempts))
        .order_by(comments.c.id),
        "second_looks": select(
            *second_looks.c["attempt_id", "step", "text", "asked_at", "answered_at"]
        )
        .join_from(attempts, second_looks)
        .where(theirs(attempts))
        .order_by(second_looks.c.id),
        "standings": select(
            course, assignment, *standings.c[*DECISIONS, "started_at", "finished_at"]
        )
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


def _without_unreleased(
    connection: Connection, person: Profile, data: Mapping[str, Sequence[dict[str, Any]]]
) -> dict[str, Sequence[dict[str, Any]]]:
    """An exam's numbers and marks wait for their release. The export says which exams those are."""
    query = select(courses.c.slug.label("course"), assignments.c.slug.label("assignment"))
    in_theirs = courses.c.id.in_([place.course_id for place in person.places])
    exams = _rows(connection, query.join_from(courses, assignments).where(in_theirs, MARKS_HIDDEN))

    def is_of_exam(row: Mapping[str, Any]) -> bool:
        return {"course": row.get("course"), "assignment": row.get("assignment")} in exams

    entries = {row["id"] for row in data["attempts"] if is_of_exam(row)}
    return {
        name: [row for row in rows if not is_of_exam(row) and row.get("attempt_id") not in entries]
        for name, rows in data.items()
    } | {"unreleased_exams": exams}


def _rows(connection: Connection, query: Query) -> Sequence[dict[str, Any]]:
    return [row._asdict() for row in connection.execute(query)]


# Erasing


ERASED = "(erased)"


@dataclass(frozen=True)
class Erasure:
    """`same_name_in` lists the courses where someone else of this name was left alone."""

    dry_run: bool
    person: Profile
    attempts: int
    ending: Ending
    left_without_instructor: tuple[str, ...]
    same_name_in: tuple[str, ...]

    @property
    def has_account(self) -> bool:
        return self.person.account is not None


def erase_person(
    site: Site,
    caller: Caller,
    username: str | None,
    course: str | None = None,
    person_id: str | None = None,
    *,
    dry_run: bool = False,
) -> Erasure:
    require_admin(caller)
    now = site.clock()
    with site.database.read() if dry_run else site.database.write() as connection:
        person = find_person(connection, username, course, person_id)
        if person.user_id is not None and person.user_id == caller.user_id:
            raise Conflict(Message("Ask another administrator to erase your own account."))
        dependents = NOTHING if person.user_id is None else of_account(person.user_id)
        for place in person.places:
            dependents |= place.dependents
        count = select(func.count()).where(_rows_of(person, attempts))
        erasure = Erasure(
            dry_run,
            person,
            connection.execute(count).scalar_one(),
            preview_end(connection, dependents, now),
            tuple(p.course for p in person.places if _is_last_instructor(connection, p)),
            tuple(same_name_in(connection, person, username or person.username)),
        )
        if not dry_run:
            end(connection, dependents, now)
            _erase(connection, person)
            for slug in person.courses:
                access = authorize(connection, caller, slug, Right.MANAGE_COURSE)
                audit(connection, access, "person.erased", {}, now)
    return erasure


def _is_last_instructor(connection: Connection, place: Place) -> bool:
    current = select(enrolments.c.id).filter_by(
        course_id=place.course_id, role="instructor", dropped_at=None
    )
    return connection.scalars(current).all() == [place.id]


def _erase(connection: Connection, person: Profile) -> None:
    keys = [person_key(None, place.id) for place in person.places]
    if person.account:
        keys.append(person.id)
        # Only an account can hold a token, and so submit for someone else.
        for work in (attempts, written_answers):
            sent = update(work).where(work.c.submitted_by == person.account.username)
            connection.execute(sent.values(submitted_by=ERASED))
    claimed = update(written_answers).where(written_answers.c.claimed_by.in_(keys))
    connection.execute(claimed.values(claimed_by=None, claimed_until=None))
    typed = paper_entries.c.actor_key.in_(keys)
    entered = attempts.c.id.in_(select(paper_entries.c.attempt_id).where(typed))
    connection.execute(update(attempts).where(entered).values(submitted_by=ERASED))
    connection.execute(update(paper_entries).where(typed).values(actor_key=None))
    for log in (audit_entries, comments, jobs):
        acted: ColumnElement[bool] = log.c.actor_key.in_(keys)
        for place in person.places:
            if place.user_id is not None:
                as_account = log.c.actor_key == person_key(place.user_id, None)
                acted |= (
                    as_account
                    & (log.c.course_id == place.course_id)
                    & (log.c.actor == place.username)
                )
        connection.execute(update(log).where(acted).values(actor=ERASED, actor_key=None))
    limits = [*keys, *map(help_key, keys), *map(words_key, keys)]
    connection.execute(delete(rate_windows).where(rate_windows.c.key.in_(limits)))
    connection.execute(delete(enrolments).where(enrolments.c.id.in_([p.id for p in person.places])))
    connection.execute(delete(users).where(users.c.id == person.user_id))
