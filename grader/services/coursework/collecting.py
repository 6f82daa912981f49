"""Marks what was saved on a timed quiz, once the student's time has ended.

The worker does this within seconds, so nobody need be there. Saved answers stop being pending in
the transaction that stores their attempt, so they are marked once, however many workers try.
"""

import logging
import random
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from threading import Event

from sqlalchemy import Connection, select, update

from grader.errors import AuthorError
from grader.services.assignments.model import (
    AssignedProblem,
    Assignment,
    assignment_at,
    load_assignment,
)
from grader.services.attempts.marks import Answers, Mark, unmarked
from grader.services.attempts.store import answers_digest, insert_attempt
from grader.services.attempts.unfinished import mark_unfinished
from grader.services.base.jobs import enqueue
from grader.services.base.paging import batches
from grader.services.base.refusals import StaleRead
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.coursework.saving import Saved, load_saved
from grader.services.coursework.worksheets import Worksheet, pose_worksheet
from grader.services.exercises import find_plugin
from grader.services.grades.changes import announce_grade
from grader.services.grades.records import Record, load_record, load_records, lock_record
from grader.services.grades.summaries import ScoredAttempt
from grader.services.grades.words import store_words
from grader.storage.tables import assignments, saved_answers, worksheets

logger = logging.getLogger(__name__)

COLLECT_QUIZ = "collect_quiz"


def sweep_quizzes(site: Site) -> None:
    pending = select(saved_answers.c.assignment_id).where(saved_answers.c.is_pending)
    quizzes = select(*assignments.c["id", "revision"]).where(assignments.c.id.in_(pending))
    with site.database.read() as connection:
        found = [assignment_at(site, connection, *row) for row in connection.execute(quizzes).all()]
        due = [quiz.id for quiz in found if any(_out_of_time(connection, quiz, site.clock()))]
    for assignment_id in due:
        enqueue(site, COLLECT_QUIZ, assignment_id)


def collect_quiz(site: Site, stopping: Event, assignment_id: int) -> None:
    with site.database.read() as connection:
        assignment = load_assignment(connection, assignment_id)
        waiting = list(_out_of_time(connection, assignment, site.clock()))
        # A later sweep may start a second task, which then shares the work and seldom repeats it.
        random.shuffle(waiting)
        for enrolment_id in waiting:
            if stopping.is_set():
                return
            try:
                collect(site, connection, assignment, enrolment_id)
            except Exception:
                # The next sweep tries again. The rest of the class must not wait for that.
                logger.exception("Saved answers could not be collected.")


def _out_of_time(connection: Connection, quiz: Assignment, now: datetime) -> Iterator[int]:
    """The enrolments that have answers to collect."""
    pending = select(saved_answers.c.enrolment_id).distinct()
    pending = pending.filter_by(is_pending=True, assignment_id=quiz.id)
    for batch in batches(connection.scalars(pending).all()):
        for record in load_records(connection, quiz.id, batch).values():
            if not record.terms(quiz).is_running(now):
                yield record.enrolment_id


def collect(site: Site, connection: Connection, quiz: Assignment, enrolment_id: int) -> None:
    """Does nothing while the student's time is running. Runs its own transactions."""
    pending = select(saved_answers.c.problem_id).filter_by(
        is_pending=True, assignment_id=quiz.id, enrolment_id=enrolment_id
    )
    while waiting := connection.scalars(pending).all():
        with suppress(StaleRead):
            record = load_record(connection, quiz.id, enrolment_id)
            if record.terms(quiz).is_running(site.clock()):
                return
            problems = [problem for problem in quiz.problems if problem.id in waiting]
            saved = [load_saved(connection, record, problem) for problem in problems]
            marks = [
                _mark(site, connection, problem, enrolment_id, each.answers)
                for problem, each in zip(problems, saved, strict=True)
            ]
            with site.database.transaction(connection):
                record, now = lock_record(connection, quiz, enrolment_id), site.clock()
                if record.terms(quiz).is_running(now) or len(problems) != len(waiting):
                    raise StaleRead
                for problem, each, mark in zip(problems, saved, marks, strict=True):
                    record = _hand_in(connection, quiz, problem, record, each, mark, now)
                # All problems are announced together, so that an LMS never gets part of a grade.
                announce_grade(connection, quiz, record, "attempt", now)
            continue
        quiz = load_assignment(connection, quiz.id)


def _mark(
    site: Site,
    connection: Connection,
    problem: AssignedProblem,
    enrolment_id: int,
    answers: Answers,
) -> Mark | None:
    """None if nothing was typed. If the exercise is broken, the mark waits for a regrade."""
    if _is_blank(list(answers.values())):
        return None
    theirs = select(worksheets).filter_by(problem_id=problem.id, enrolment_id=enrolment_id)
    worksheet = from_row(Worksheet, connection.execute(theirs).one())
    try:
        return mark_unfinished(pose_worksheet(site, problem, worksheet), answers, site.clock())
    except AuthorError as error:
        plugin = find_plugin(site, problem.exercise, problem.own)
        return unmarked(error, plugin.version if plugin else 0, site.clock())


def _is_blank(answer: object) -> bool:
    if isinstance(answer, list):
        return all(map(_is_blank, answer))
    return answer is None or (isinstance(answer, str) and not answer.strip())


def _hand_in(
    connection: Connection,
    quiz: Assignment,
    problem: AssignedProblem,
    record: Record,
    saved: Saved,
    mark: Mark | None,
    now: datetime,
) -> Record:
    """Raises StaleRead if someone else has collected these answers, or newer ones have come."""
    theirs = {"enrolment_id": record.enrolment_id, "problem_id": problem.id}
    claim = update(saved_answers).filter_by(**theirs, is_pending=True).values(is_pending=False)
    if not connection.execute(claim).rowcount or load_saved(connection, record, problem) != saved:
        raise StaleRead
    if saved.words_saved_at:
        record = store_words(connection, quiz, problem, record, saved.words, saved.words_saved_at)
    if mark is None or saved.saved_at is None:
        return record
    digest, latest = answers_digest(saved.answers, mark), record.latest_at(problem.id)
    is_repeat = latest is not None and latest.digest == digest
    used = record.attempts_used(problem.id, saved.saved_at)
    if is_repeat or record.terms(quiz).attempts_left(used) == 0:
        return record
    attempt_id = insert_attempt(
        connection,
        mark,
        **theirs,
        course_id=quiz.course_id,
        assignment_id=quiz.id,
        exercise=problem.exercise,
        exercise_version=mark.exercise_version,
        digest=digest,
        answers=saved.answers,
        # Answers that were there before the due time are not late, however long the quiz ran on.
        submitted_at=saved.saved_at,
        collected_at=now,
    )
    new = ScoredAttempt(attempt_id, problem.id, saved.saved_at, digest, mark.score, now)
    return replace(record, attempts=(*record.attempts, new))
