"""An attempt: checking its answers, storing it once, and reading it back with its current mark.

A client may send an idempotency key with a submission. If the reply is lost and the client sends
the submission again, the key leads to the first attempt, and no second one is made.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, and_, bindparam, func, insert, select

from grader.errors import InputError, Message
from grader.services.assignments.deadlines import Dates, extended, extra_minutes, is_past, put_off
from grader.services.assignments.model import Feedback, SectionDates
from grader.services.attempts.marks import (
    IS_CURRENT_MARK,
    Answers,
    AttemptStatus,
    Mark,
    Steps,
    insert_mark,
    mark_columns,
)
from grader.services.base.checks import character_fault, data_fault, refuse, required_text_fault
from grader.services.base.rate_limit import count_stored
from grader.services.base.refusals import StaleRead
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.storage.statements import Prebuilt, upsert
from grader.storage.tables import (
    MARKS_HIDDEN,
    assignments,
    attempts,
    comments,
    courses,
    enrolments,
    idempotency_keys,
    marks,
    problems,
    standings,
    users,
)

KEY_HEADER = "Idempotency-Key"
MAX_KEY = 255
_MOST_LISTED = 5
MAX_CHARACTERS = 40_000
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """An attempt with its current mark. Practice has a `variant`, and no `assignment`."""

    id: int
    username: str
    exercise: str
    exercise_version: int
    course: str | None = None
    assignment: str | None = None
    problem: str | None = None
    variant: str | None = None
    answers: Answers
    submitted_at: datetime
    submitted_by: str | None = None
    late: bool = False
    collected: bool = False  # from a timed quiz, when the time ended
    score: float | None
    first_error: str | None
    steps: Steps | None
    new_comments: int = 0  # that its student has not read

    @property
    def status(self) -> AttemptStatus:
        return AttemptStatus.of(self.score)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"submitted_at": self.submitted_at.isoformat(), "status": self.status}

    def with_feedback(self, feedback: Feedback) -> "Attempt":
        """The attempt without what a student may not see at this level of feedback."""
        if feedback == "mistakes" or self.steps is None:
            return self
        if feedback == "score":
            return replace(self, steps=None, first_error=None)
        return replace(self, steps={name: {**s, "mistake": None} for name, s in self.steps.items()})


@dataclass(frozen=True)
class Receipt:
    """`is_new` is false for a repeat, which gives the earlier attempt and stores nothing."""

    attempt: Attempt
    is_new: bool


# Receiving answers


@dataclass(frozen=True)
class Submission:
    """Answers that have arrived and are not yet stored. `receive` makes one."""

    person: str  # whose rate limit and idempotency keys apply
    answers: Answers
    received_at: datetime
    idempotency_key: str | None
    request_digest: str | None  # tells a request that is sent again from a key that is reused


def receive(
    person: str, answers: Answers, key: str | None, now: datetime, request: Sequence[object]
) -> Submission:
    """Refuse answers that cannot be stored. Whether they can be read is found out in marking.

    `request` is all that must be the same when the idempotency `key` is sent again.
    """
    if not answers:
        raise InputError({"answers": Message("Answer at least one step.")})
    check_answers(answers)
    if key is None:
        return Submission(person, answers, now, None, None)
    refuse({KEY_HEADER: required_text_fault(key, MAX_KEY)})
    return Submission(person, answers, now, key, digest(request))


def check_answers(answers: Answers) -> None:
    """Refuse what is too long to read, or is not fit to store."""
    check_size(answers)
    refuse({step: character_fault(step) or data_fault(value) for step, value in answers.items()})


def check_size(answers: object) -> None:
    """Names count, since errors quote them. A value takes two characters of JSON at least."""
    waiting, characters = [answers], 0
    for value in waiting:
        if isinstance(value, str):
            characters += len(value)
        elif isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            waiting += [*value, *value.values()]
        if max(characters, 2 * len(waiting)) > MAX_CHARACTERS:
            cause = Message(
                "Together, these answers are longer than {longest} characters.",
                longest=MAX_CHARACTERS,
            )
            raise InputError({"answers": cause})


# Recognising a repeat


def find_by_key(connection: Connection, submission: Submission) -> Receipt | None:
    """The attempt that was stored under the submission's idempotency key, if there is one."""
    if submission.idempotency_key is None:
        return None
    row = _FIND_KEY.first(connection, owner=submission.person, key=submission.idempotency_key)
    if row is None:
        return None
    if row.digest != submission.request_digest:
        cause = Message("This idempotency key was already used for a different submission.")
        raise InputError({KEY_HEADER: cause})
    return _receipt_for(connection, row.attempt_id)


def store_repeat(connection: Connection, submission: Submission, attempt_id: int) -> Receipt:
    """Answer with an earlier attempt that has the same values, and store only the new key."""
    store_key(connection, submission, attempt_id)
    return _receipt_for(connection, attempt_id)


def digest(value: object) -> str:
    return hashlib.blake2b(_canonical(value).encode(), digest_size=16).hexdigest()


def answers_digest(answers: Answers, mark: Mark) -> str:
    """A digest of the values that were read, so `0.5` and `1/2` give the same one."""
    if mark.steps is None:
        return typed_digest(answers)
    return digest({name: step["read"] for name, step in mark.steps.items()})


def typed_digest(answers: Answers) -> str:
    """A digest of the text as typed, for an attempt that could not be marked when it came."""
    return digest(["as typed", answers])


def _receipt_for(connection: Connection, attempt_id: int) -> Receipt:
    return Receipt(students_attempt(connection, attempt_id), is_new=False)


# Storing and loading


def store_attempt(
    site: Site,
    connection: Connection,
    submission: Submission,
    mark: Mark,
    columns: Mapping[str, Any],
    **labels: Any,
) -> Attempt:
    """Count the submission towards the rate limit, and store it with its mark and its key.

    Call it in a transaction. `columns` fill the rest of the row, and `labels` are the fields of
    Attempt that the row does not hold, such as `username`.
    """
    count_stored(site, connection, submission.person)
    sent: dict[str, Any] = {
        "answers": submission.answers,
        "submitted_at": submission.received_at,
        "exercise_version": mark.exercise_version,
    }
    attempt_id = insert_attempt(connection, mark, **sent, **columns)
    store_key(connection, submission, attempt_id)
    return Attempt(
        id=attempt_id,
        exercise=columns["exercise"],
        variant=columns.get("variant"),
        submitted_by=columns.get("submitted_by"),
        score=mark.score,
        first_error=mark.first_error,
        steps=mark.steps,
        **sent,
        **labels,
    )


def insert_attempt(connection: Connection, mark: Mark, **values: object) -> int:
    """Insert a row of `attempts` with its first mark. Columns that are left out are null."""
    given = {f"new_{name}": values.get(name) for name in _COLUMNS}
    if connection.dialect.name == "postgresql":
        return int(_INSERT_WITH_MARK.first(connection, **given, **mark_columns(mark)).attempt_id)
    attempt_id: int = _INSERT.first(connection, **given).id
    insert_mark(connection, attempt_id, mark)
    return attempt_id


def store_key(connection: Connection, submission: Submission, attempt_id: int) -> None:
    """Raises StaleRead if another request has just stored the same idempotency key."""
    if submission.idempotency_key is None:
        return
    key = {"owner": submission.person, "key": submission.idempotency_key}
    if not _STORE_KEY.all(
        connection, attempt_id=attempt_id, digest=submission.request_digest, **key
    ):
        raise StaleRead


def load_attempts(connection: Connection, ids: Sequence[int]) -> list[Any]:
    """Rows for `as_attempt`, newest first. Rights are the caller's to check."""
    return list(
        connection.execute(_WHOLE.where(attempts.c.id.in_(ids)).order_by(attempts.c.id.desc()))
    )


def students_attempt(connection: Connection, attempt_id: int) -> Attempt:
    """The attempt as its owner may see it. Rights are the caller's to check."""
    return as_attempt(_ONE.first(connection, attempt_id=attempt_id), as_staff=False)


class ListedAttempt(NamedTuple):
    id: int
    submitted_at: datetime
    score: float | None
    new_comments: int


def list_latest(
    connection: Connection, assignment_id: int, problem_id: int, enrolment_id: int
) -> list[ListedAttempt]:
    """A student's last few attempts at a problem, newest first, whether or not marks are hidden."""
    rows = _LATEST.all(connection, assignment=assignment_id, problem=problem_id, who=enrolment_id)
    return list(map(ListedAttempt._make, rows))


def as_attempt(row: Any, *, as_staff: bool) -> Attempt:
    extra = extra_minutes(row.time_limit, row.extra_minutes or 0, row.extra_time or 0)
    section_dates = [SectionDates.from_json(each) for each in row.section_dates or ()]
    dates = Dates(None, row.due, None).for_member(section_dates, row.section)
    due = put_off(extended(dates.due, row.extended_due), extra)
    late = not row.on_paper and is_past(due, row.submitted_at)
    attempt = from_row(Attempt, row, late=late, collected=row.collected_at is not None)
    if row.marks_hidden and not as_staff:
        return replace(
            attempt, answers={}, score=None, first_error=None, steps=None, new_comments=0
        )
    return attempt if as_staff or row.feedback is None else attempt.with_feedback(row.feedback)


_COLUMNS = [column.name for column in attempts.c if column.name != "id"]
_NEW = insert(attempts).values({name: bindparam(f"new_{name}") for name in _COLUMNS})
_INSERT = Prebuilt(_NEW.returning(attempts.c.id))
# On PostgreSQL, one statement stores the attempt and its mark, which saves a round trip.
_INSERT_WITH_MARK = Prebuilt(
    insert(marks)
    .values(attempt_id=select(_NEW.returning(attempts.c.id).cte()).scalar_subquery())
    .returning(marks.c.attempt_id)
)
_NEW_COMMENTS = (
    select(func.count())
    .where(comments.c.attempt_id == attempts.c.id, comments.c.read_at.is_(None))
    .scalar_subquery()
    .label("new_comments")
)
_WHOLE = (
    select(
        attempts,
        *marks.c["score", "first_error", "steps"],
        func.coalesce(enrolments.c.username, users.c.username).label("username"),
        courses.c.slug.label("course"),
        assignments.c.slug.label("assignment"),
        *assignments.c["feedback", "due", "section_dates", "time_limit"],
        standings.c.extra_minutes,
        *enrolments.c["extra_time", "section"],
        assignments.c.on_paper,
        MARKS_HIDDEN.label("marks_hidden"),
        standings.c.due.label("extended_due"),
        problems.c.slug.label("problem"),
        _NEW_COMMENTS,
    )
    .join_from(attempts, marks, IS_CURRENT_MARK)
    .outerjoin(users, users.c.id == attempts.c.user_id)
    .outerjoin(enrolments, enrolments.c.id == attempts.c.enrolment_id)
    .outerjoin(courses, courses.c.id == attempts.c.course_id)
    .outerjoin(assignments, assignments.c.id == attempts.c.assignment_id)
    .outerjoin(problems, problems.c.id == attempts.c.problem_id)
    .outerjoin(
        standings,
        and_(
            standings.c.assignment_id == attempts.c.assignment_id,
            standings.c.enrolment_id == attempts.c.enrolment_id,
        ),
    )
)
_ONE = Prebuilt(_WHOLE.where(attempts.c.id == bindparam("attempt_id")))
_LATEST = Prebuilt(
    select(*attempts.c["id", "submitted_at"], marks.c.score, _NEW_COMMENTS)
    .join_from(attempts, marks, IS_CURRENT_MARK)
    .where(
        attempts.c.enrolment_id == bindparam("who"),
        attempts.c.assignment_id == bindparam("assignment"),
        attempts.c.problem_id == bindparam("problem"),
    )
    .order_by(attempts.c.id.desc())
    .limit(_MOST_LISTED)
)
_FIND_KEY = Prebuilt(
    select(*idempotency_keys.c["digest", "attempt_id"]).where(
        idempotency_keys.c.owner == bindparam("owner"), idempotency_keys.c.key == bindparam("key")
    )
)
_STORE_KEY = Prebuilt(
    lambda dialect: (
        upsert(dialect, idempotency_keys)
        .on_conflict_do_nothing()
        .returning(idempotency_keys.c.attempt_id)
    )
)
