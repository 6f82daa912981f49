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
from grader.services.assignments.showing import preview
from grader.services.assignments.store import Overtaken
from grader.services.assignments.terms import UnacceptedPenalty, terms_of
from grader.services.assignments.worksheets import (
    Address,
    Seat,
    Student,
    Worksheet,
    keep_worksheet,
    pose_worksheet,
    take_seat,
    worksheet_at,
)
from grader.services.attempts.idempotency import Claim, claim, owner_key, repeat_of, replay, settle
from grader.services.attempts.marks import Answers, Mark, mark_answers, unmarked
from grader.services.attempts.model import Attempt, Receipt
from grader.services.attempts.practice import store_practice, within
from grader.services.attempts.store import (
    answers_digest,
    check_answers,
    insert_attempt,
    typed_digest,
)
from grader.services.callers import Caller
from grader.services.exercises import find_plugin
from grader.services.grades.changes import announce
from grader.services.grades.records import Scored, lock_record
from grader.services.grades.rule import penalty_at
from grader.services.rate_limit import spend
from grader.services.refusals import Conflict
from grader.services.rights import require_person
from grader.services.site import Site


@dataclass(frozen=True)
class _Submission:
    seat: Seat
    student: Student
    owner: str
    answers: Answers
    claimed: Claim | None
    received_at: datetime
    accepted_penalty: float


def submit(
    site: Site,
    caller: Caller,
    address: Address,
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
            with suppress(Overtaken):
                seat = take_seat(site, connection, caller, address)
                return _submit(site, connection, seat, answers, key, now, accepted_penalty)


def _submit(
    site: Site,
    connection: Connection,
    seat: Seat,
    answers: Answers,
    key: str | None,
    now: datetime,
    accepted_penalty: float,
) -> Receipt:
    caller, student = seat.access.caller, seat.student
    check_answers(answers)
    if student is None:
        require_person(caller)
        owner = owner_key(caller.user_id, caller.enrolment_id)
    else:
        owner = owner_key(student.user_id, student.enrolment_id)
    claimed = claim(owner, key, seat.problem.id, answers)
    if earlier := replay(connection, claimed):
        return earlier
    if student is None:
        posed = preview(site, connection, seat).posed
        return store_practice(
            site, connection, within(seat.access), posed, None, answers, claimed, now
        )
    seat.terms.require_open(now)
    worksheet = worksheet_at(site, connection, seat)
    if seat.worksheet is None:
        keep_worksheet(site, connection, seat, student, worksheet, now)
    mark = _mark(site, seat, worksheet, answers, now)
    submission = _Submission(seat, student, owner, answers, claimed, now, accepted_penalty)
    with site.database.transaction(connection):
        return _store(site, connection, submission, mark)


def _mark(site: Site, seat: Seat, worksheet: Worksheet, answers: Answers, now: datetime) -> Mark:
    try:
        posed = pose_worksheet(site, seat.problem, worksheet)
    except AuthorError as error:
        plugin = find_plugin(site, seat.problem.exercise, seat.problem.own)
        return unmarked(error, plugin.version if plugin else 0, now)
    return mark_answers(posed, answers, now)


def _store(site: Site, connection: Connection, submission: _Submission, mark: Mark) -> Receipt:
    seat, now = submission.seat, submission.received_at
    record = lock_record(connection, seat.assignment, submission.student.enrolment_id)
    digest = answers_digest(submission.answers, mark)
    earlier = record.attempts_at(seat.problem.id)
    # Attempts that queued for different workers may have been stored out of order.
    latest = max(earlier, key=lambda attempt: (attempt.submitted_at, attempt.id), default=None)
    if latest and _repeats(latest, digest, submission.answers):
        settle(connection, submission.claimed, latest.id)
        return repeat_of(connection, latest.id)
    terms = terms_of(seat.assignment, record.extension)
    if terms.attempts_left(record.attempts_used(seat.problem.id)) == 0:
        if twin := replay(connection, submission.claimed):
            return twin
        raise Conflict(Message("You have no attempt left at this problem."))
    if penalty_at(seat.assignment, terms, now) > submission.accepted_penalty:
        raise UnacceptedPenalty(Message("To send these answers late, submit them again."))
    spend(connection, submission.owner, site.settings.rate_limit, site.clock())
    attempt = _insert(connection, submission, mark, digest, terms.is_late(now))
    settle(connection, submission.claimed, attempt.id)
    new = Scored(attempt.id, seat.problem.id, now, digest, mark.score)
    record = replace(record, attempts=(*record.attempts, new))
    # The grade changes now, which may be some time after the attempt arrived.
    announce(connection, seat.assignment, record, "attempt", site.clock())
    return Receipt(attempt.with_feedback(seat.assignment.feedback), is_new=True)


def _repeats(latest: Scored, digest: str, answers: Answers) -> bool:
    """An attempt that only a regrade could mark is still known by its text."""
    return latest.digest == digest or (
        latest.score is not None and latest.digest == typed_digest(answers)
    )


def _insert(
    connection: Connection, submission: _Submission, mark: Mark, digest: str, late: bool
) -> Attempt:
    seat, caller = submission.seat, submission.seat.access.caller
    facts: dict[str, Any] = {
        "exercise": seat.problem.exercise,
        "exercise_version": mark.exercise_version,
        "answers": submission.answers,
        "submitted_at": submission.received_at,
        "submitted_by": None if caller.scopes is None else caller.username,
    }
    attempt_id = insert_attempt(
        connection,
        mark,
        enrolment_id=submission.student.enrolment_id,
        course_id=seat.assignment.course_id,
        assignment_id=seat.assignment.id,
        problem_id=seat.problem.id,
        digest=digest,
        **facts,
    )
    return Attempt(
        id=attempt_id,
        username=submission.student.username,
        course=seat.access.course.slug,
        assignment=seat.assignment.slug,
        problem=seat.problem.slug,
        late=late,
        score=mark.score,
        first_error=mark.first_error,
        steps=mark.steps,
        **facts,
    )
