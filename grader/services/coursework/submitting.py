"""Takes a student's attempt at a problem of an assignment.

A whole class may submit in the minute before a deadline, so the transaction is kept short. Marking
happens before it. It holds only what needs the student's lock: repeats, limits and the new grade.
"""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from grader.errors import AuthorError, Message
from grader.services.assignments.deadlines import UnacceptedPenalty
from grader.services.attempts.marks import Answers, Mark, mark_answers, unmarked
from grader.services.attempts.store import (
    Receipt,
    Submission,
    answers_digest,
    find_by_key,
    receive,
    store_attempt,
    store_repeat,
    typed_digest,
)
from grader.services.base.rate_limit import count_try, person_key
from grader.services.base.refusals import Conflict, StaleRead
from grader.services.base.rights import Caller, require_person
from grader.services.base.site import Site
from grader.services.coursework.practice import as_enrolment, store_practice
from grader.services.coursework.worksheets import (
    ProblemAddress,
    ProblemContext,
    Student,
    find_or_draw_worksheet,
    load_context,
    pose_worksheet,
    preview_problem,
    store_worksheet,
)
from grader.services.exercises import find_plugin
from grader.services.grades.changes import announce_grade
from grader.services.grades.records import lock_record, renew_summary
from grader.services.grades.rule import penalty_at
from grader.services.grades.summaries import ScoredAttempt


def submit(
    site: Site,
    caller: Caller,
    address: ProblemAddress,
    answers: Answers,
    key: str | None = None,
    arrived_at: datetime | None = None,
    accepted_penalty: float = 1.0,
) -> Receipt:
    """Mark and store the answers. What staff submit is stored as their practice.

    `key` is the client's idempotency key. The attempt is dated `arrived_at`, so that waiting for a
    worker never makes it late. It is refused if its late penalty is above `accepted_penalty`.
    """
    now = arrived_at or site.clock()
    with site.database.read() as connection:
        while True:
            # If the assignment is edited meanwhile, or the same key is sent twice, start again.
            with suppress(StaleRead):
                context = load_context(site, connection, caller, address)
                request = (context.problem.id, answers)
                submission = receive(_submitter(context), answers, key, now, request)
                if earlier := find_by_key(connection, submission):
                    return earlier
                if context.student is None:
                    return _try_out(site, connection, context, submission)
                context.terms.require_open(now)
                count_try(site, submission.person)
                mark = _mark(site, connection, context, context.student, submission)
                with site.database.transaction(connection):
                    return _store(
                        site,
                        connection,
                        context,
                        context.student,
                        submission,
                        mark,
                        accepted_penalty,
                    )


def _submitter(context: ProblemContext) -> str:
    """An integration that acts for a student uses that student's rate limit and keys."""
    if context.student:
        return person_key(context.student.user_id, context.student.enrolment_id)
    caller = context.access.caller
    require_person(caller)
    return person_key(caller.user_id, caller.enrolment_id)


def _try_out(
    site: Site, connection: Connection, context: ProblemContext, submission: Submission
) -> Receipt:
    posed = preview_problem(site, connection, context).posed
    return store_practice(site, connection, as_enrolment(context.access), posed, None, submission)


def _mark(
    site: Site,
    connection: Connection,
    context: ProblemContext,
    student: Student,
    submission: Submission,
) -> Mark:
    """If the exercise is broken, the mark has no score, and the attempt waits for a regrade."""
    problem, worksheet, now = context.problem, context.worksheet, submission.received_at
    if worksheet is None:
        worksheet = find_or_draw_worksheet(site, connection, context)
        store_worksheet(site, connection, context, student, worksheet, now)
    try:
        posed = pose_worksheet(site, problem, worksheet)
    except AuthorError as error:
        plugin = find_plugin(site, problem.exercise, problem.own)
        return unmarked(error, plugin.version if plugin else 0, now)
    return mark_answers(posed, submission.answers, now)


def _store(
    site: Site,
    connection: Connection,
    context: ProblemContext,
    student: Student,
    submission: Submission,
    mark: Mark,
    accepted_penalty: float,
) -> Receipt:
    """Lock the student's record, check it, store the attempt and announce the new grade."""
    assignment, problem, now = context.assignment, context.problem, submission.received_at
    record = lock_record(connection, assignment, student.enrolment_id)

    digest = answers_digest(submission.answers, mark)
    latest = record.latest_at(problem.id)
    if latest and _has_same_answers(latest, digest, submission.answers):
        return store_repeat(connection, submission, latest.id)

    # An extension may have changed since the context was loaded.
    terms = record.terms(assignment)
    if terms.attempts_left(record.attempts_used(problem.id, now)) == 0:
        # This same request, sent twice at once, may be what used the last attempt.
        if earlier := find_by_key(connection, submission):
            return earlier
        raise Conflict(Message("You have no attempt left at this problem."))
    if penalty_at(assignment, terms, now) > accepted_penalty:
        raise UnacceptedPenalty(Message("To send these answers late, submit them again."))

    caller = context.access.caller
    columns = {
        "enrolment_id": student.enrolment_id,
        "course_id": assignment.course_id,
        "assignment_id": assignment.id,
        "problem_id": problem.id,
        "exercise": problem.exercise,
        "digest": digest,
        "submitted_by": None if caller.scopes is None else caller.username,
    }
    attempt = store_attempt(
        site,
        connection,
        submission,
        mark,
        columns,
        username=student.username,
        course=context.access.course.slug,
        assignment=assignment.slug,
        problem=problem.slug,
        late=terms.is_late(now),
    )

    new = ScoredAttempt(attempt.id, problem.id, now, digest, mark.score)
    record = replace(record, attempts=(*record.attempts, new))
    renew_summary(connection, assignment.id, record)
    # The grade changes now, which may be some time after the attempt arrived.
    announce_grade(connection, assignment, record, "attempt", site.clock())
    return Receipt(attempt.with_feedback(assignment.feedback), is_new=True)


def _has_same_answers(latest: ScoredAttempt, digest: str, answers: Answers) -> bool:
    """An attempt that was first marked by a regrade still has the digest of its typed text."""
    return latest.digest == digest or (
        latest.score is not None and latest.digest == typed_digest(answers)
    )
