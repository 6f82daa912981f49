"""Takes a student's attempt at a problem of an assignment.

This is the path that deadline night tests. Marking happens before the transaction, which holds
only what must be decided under the student's lock: repeats, limits and the new grade.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from grader.errors import AuthorError, Message
from grader.services.assignments.deadlines import UnacceptedPenalty, terms_of
from grader.services.attempts.marks import Answers, Mark, mark_answers, unmarked
from grader.services.attempts.store import (
    Attempt,
    IdempotencyKey,
    Receipt,
    answers_digest,
    check_answers,
    find_by_key,
    idempotency_key,
    insert_attempt,
    repeat_of,
    store_key,
    typed_digest,
)
from grader.services.base.rate_limit import count_use, person_key
from grader.services.base.refusals import Conflict, StaleRead
from grader.services.base.rights import Caller, require_person
from grader.services.base.site import Site
from grader.services.coursework.practice import as_enrolment, store_practice
from grader.services.coursework.worksheets import (
    ProblemAddress,
    ProblemContext,
    Student,
    Worksheet,
    find_or_draw_worksheet,
    load_context,
    pose_worksheet,
    preview_problem,
    store_worksheet,
)
from grader.services.exercises import find_plugin
from grader.services.grades.changes import announce_grade
from grader.services.grades.rule import ScoredAttempt, lock_record, penalty_at


@dataclass(frozen=True)
class _Submission:
    context: ProblemContext
    student: Student
    owner: str
    answers: Answers
    request_key: IdempotencyKey | None
    received_at: datetime
    accepted_penalty: float


def submit(
    site: Site,
    caller: Caller,
    address: ProblemAddress,
    answers: Answers,
    key: str | None = None,
    arrived_at: datetime | None = None,
    accepted_penalty: float = 1.0,
) -> Receipt:
    """`key` is the client's idempotency key. What staff submit is kept as their practice.

    The attempt is dated `arrived_at`, so that waiting for a worker never makes it late.
    It is refused if it would lose a greater share than `accepted_penalty` for being late.
    """
    now = arrived_at or site.clock()
    with site.database.read() as connection:
        while True:
            with suppress(StaleRead):
                context = load_context(site, connection, caller, address)
                return _submit(site, connection, context, answers, key, now, accepted_penalty)


def _submit(
    site: Site,
    connection: Connection,
    context: ProblemContext,
    answers: Answers,
    key: str | None,
    now: datetime,
    accepted_penalty: float,
) -> Receipt:
    caller, student = context.access.caller, context.student
    check_answers(answers)
    if student is None:
        require_person(caller)
        owner = person_key(caller.user_id, caller.enrolment_id)
    else:
        owner = person_key(student.user_id, student.enrolment_id)
    request_key = idempotency_key(owner, key, context.problem.id, answers)
    if earlier := find_by_key(connection, request_key):
        return earlier
    if student is None:
        posed = preview_problem(site, connection, context).posed
        return store_practice(
            site, connection, as_enrolment(context.access), posed, None, answers, request_key, now
        )
    context.terms.require_open(now)
    worksheet = find_or_draw_worksheet(site, connection, context)
    if context.worksheet is None:
        store_worksheet(site, connection, context, student, worksheet, now)
    mark = _mark(site, context, worksheet, answers, now)
    submission = _Submission(context, student, owner, answers, request_key, now, accepted_penalty)
    with site.database.transaction(connection):
        return _store(site, connection, submission, mark)


def _mark(
    site: Site, context: ProblemContext, worksheet: Worksheet, answers: Answers, now: datetime
) -> Mark:
    try:
        posed = pose_worksheet(site, context.problem, worksheet)
    except AuthorError as error:
        plugin = find_plugin(site, context.problem.exercise, context.problem.own)
        return unmarked(error, plugin.version if plugin else 0, now)
    return mark_answers(posed, answers, now)


def _store(site: Site, connection: Connection, submission: _Submission, mark: Mark) -> Receipt:
    context, now = submission.context, submission.received_at
    record = lock_record(connection, context.assignment, submission.student.enrolment_id)
    digest = answers_digest(submission.answers, mark)
    earlier = record.attempts_at(context.problem.id)
    # Attempts that queued for different workers may have been stored out of order.
    latest = max(earlier, key=lambda attempt: (attempt.submitted_at, attempt.id), default=None)
    if latest and _repeats(latest, digest, submission.answers):
        store_key(connection, submission.request_key, latest.id)
        return repeat_of(connection, latest.id)
    terms = terms_of(context.assignment, record.extension)
    if terms.attempts_left(record.attempts_used(context.problem.id)) == 0:
        if twin := find_by_key(connection, submission.request_key):
            return twin
        raise Conflict(Message("You have no attempt left at this problem."))
    if penalty_at(context.assignment, terms, now) > submission.accepted_penalty:
        raise UnacceptedPenalty(Message("To send these answers late, submit them again."))
    count_use(connection, submission.owner, site.settings.rate_limit, site.clock())
    attempt = _insert(connection, submission, mark, digest, terms.is_late(now))
    store_key(connection, submission.request_key, attempt.id)
    new = ScoredAttempt(attempt.id, context.problem.id, now, digest, mark.score)
    record = replace(record, attempts=(*record.attempts, new))
    # The grade changes now, which may be some time after the attempt arrived.
    announce_grade(connection, context.assignment, record, "attempt", site.clock())
    return Receipt(attempt.with_feedback(context.assignment.feedback), is_new=True)


def _repeats(latest: ScoredAttempt, digest: str, answers: Answers) -> bool:
    """An attempt that only a regrade could mark is still known by its text."""
    return latest.digest == digest or (
        latest.score is not None and latest.digest == typed_digest(answers)
    )


def _insert(
    connection: Connection, submission: _Submission, mark: Mark, digest: str, late: bool
) -> Attempt:
    context, caller = submission.context, submission.context.access.caller
    facts: dict[str, Any] = {
        "exercise": context.problem.exercise,
        "exercise_version": mark.exercise_version,
        "answers": submission.answers,
        "submitted_at": submission.received_at,
        "submitted_by": None if caller.scopes is None else caller.username,
    }
    attempt_id = insert_attempt(
        connection,
        mark,
        enrolment_id=submission.student.enrolment_id,
        course_id=context.assignment.course_id,
        assignment_id=context.assignment.id,
        problem_id=context.problem.id,
        digest=digest,
        **facts,
    )
    return Attempt(
        id=attempt_id,
        username=submission.student.username,
        course=context.access.course.slug,
        assignment=context.assignment.slug,
        problem=context.problem.slug,
        late=late,
        score=mark.score,
        first_error=mark.first_error,
        steps=mark.steps,
        **facts,
    )
