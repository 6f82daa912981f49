"""Stores a student's answers in words, as a step in the transaction that changes their grade.

A mark belongs to the words that were read, so marked words are kept when new ones come. Words that
nobody has marked are replaced, unless they were on time and the new ones are late. Those are kept
under any policy, since the instructor may yet change it.
"""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, exists, func, insert, literal, select, update

from grader.errors import Message
from grader.services.assignments.model import AssignedProblem, Assignment
from grader.services.base.checks import refuse, text_fault, tidied
from grader.services.base.refusals import Conflict
from grader.services.grades.records import Record, load_words
from grader.storage.tables import attempts, paper_entries, saved_answers, standings, written_answers

MAX_WORDS = 10_000  # characters in one answer
# A row that is only a paper's place in the queue, or words that were taken back, is not work.
IS_WORK = written_answers.c.marked_at.is_not(None) | (written_answers.c.text != "")


def checked_words(problem: AssignedProblem, words: Mapping[str, str]) -> dict[str, str]:
    """The texts, by question, as they are stored. Raises InputError, for `words.SLUG`."""
    asked = {question.slug for question in problem.questions}
    unknown = Message("This problem has no such question.")
    tidy = {slug: tidied(text) for slug, text in words.items()}
    refuse(
        {
            f"words.{slug}": text_fault(text, MAX_WORDS) if slug in asked else unknown
            for slug, text in tidy.items()
        }
    )
    return tidy


def answers_to(connection: Connection, problem_id: int, enrolment_id: int) -> list[Any]:
    """A student's rows for one problem, oldest first."""
    theirs = select(written_answers).filter_by(enrolment_id=enrolment_id, problem_id=problem_id)
    return list(connection.execute(theirs.order_by(*written_answers.c["submitted_at", "id"])))


def store_words(
    connection: Connection,
    assignment: Assignment,
    problem: AssignedProblem,
    record: Record,
    words: Mapping[str, str],
    sent_at: datetime,
    sent_by: str | None = None,
) -> Record:
    """Store `checked_words`. Lock the record first, and announce the one that this returns.

    Words that are unchanged, or older than those that are stored, change nothing.
    """
    stored = answers_to(connection, problem.id, record.enrolment_id)
    terms = record.terms(assignment)
    theirs = {"enrolment_id": record.enrolment_id, "assignment_id": assignment.id}

    def is_last_on_time(row: Any) -> bool:
        return bool(row.text) and terms.is_late(sent_at) and not terms.is_late(row.submitted_at)

    is_changed = False
    for slug, text in words.items():
        earlier = [row for row in stored if row.question == slug]
        latest = earlier[-1] if earlier else None
        if text == (latest.text if latest else "") or (latest and latest.submitted_at > sent_at):
            continue
        replaced = [row.id for row in earlier if not (row.marked_at or is_last_on_time(row))]
        connection.execute(delete(written_answers).where(written_answers.c.id.in_(replaced)))
        new = insert(written_answers).values(**theirs, problem_id=problem.id, question=slug)
        sent = {"text": text, "submitted_at": sent_at, "submitted_by": sent_by}
        connection.execute(new, sent | {"ticked": None if text else []})
        is_changed = True
    if not is_changed:
        return record
    connection.execute(update(standings).filter_by(**theirs).values(has_words=True))
    return with_stored_words(connection, assignment.id, record)


def expect_words_on_paper(
    connection: Connection, assignment: Assignment, enrolment_id: int | None = None
) -> None:
    """Put each entered paper, or this student's, in the queue of every question that lacks it.

    Lock the standings first, and announce the grades afterwards.
    """
    entered = [attempts.c.assignment_id == assignment.id, attempts.c.course_id.is_not(None)]
    if enrolment_id is not None:
        entered.append(attempts.c.enrolment_id == enrolment_id)
    columns = ["enrolment_id", "assignment_id", "problem_id", "question", "submitted_at"]
    asked = [(problem, each) for problem in assignment.problems for each in problem.questions]
    for problem, question in asked:
        is_queued = exists().where(
            written_answers.c.enrolment_id == attempts.c.enrolment_id,
            written_answers.c.assignment_id == assignment.id,
            written_answers.c.problem_id == problem.id,
            written_answers.c.question == question.slug,
        )
        place = map(literal, (assignment.id, problem.id, question.slug))
        papers = (
            select(attempts.c.enrolment_id, *place, func.min(attempts.c.submitted_at))
            .where(*entered, ~is_queued)
            .group_by(attempts.c.enrolment_id)
        )
        connection.execute(insert(written_answers).from_select(columns, papers))
    if asked:
        owners = standings.c.enrolment_id.in_(select(attempts.c.enrolment_id).where(*entered))
        theirs = update(standings).where(standings.c.assignment_id == assignment.id, owners)
        connection.execute(theirs.values(has_words=True))


def paper_to_mark(connection: Connection, assignment_id: int, enrolment_id: int) -> int | None:
    """The paper on which a student's words are read: the one that was entered last."""
    theirs = select(paper_entries.c.paper_id).join(attempts)
    theirs = theirs.filter_by(assignment_id=assignment_id, enrolment_id=enrolment_id)
    paper_id: int | None = connection.scalar(theirs.order_by(attempts.c.id.desc()).limit(1))
    return paper_id


def with_stored_words(connection: Connection, assignment_id: int, record: Record) -> Record:
    who = record.enrolment_id
    return replace(record, words=tuple(load_words(connection, assignment_id, [who])[who]))


def has_words(connection: Connection, assignment: Assignment) -> bool:
    its = written_answers.c.problem_id.in_([problem.id for problem in assignment.problems])
    return bool(connection.scalar(select(exists().where(its, IS_WORK))))


def keep_answers(connection: Connection, old: Assignment, new: Assignment) -> None:
    """Refuse an edit that removes a question which has answers, or an item which is ticked.

    Lock every standing first, so that no answer or mark is on its way.
    """
    kept = {(p.id, question.slug): question for p in new.problems for question in p.questions}
    for problem, question in ((p, q) for p in old.problems for q in p.questions):
        its = (
            written_answers.c.problem_id == problem.id,
            written_answers.c.question == question.slug,
        )
        is_marked = written_answers.c.marked_at.is_not(None)
        now = kept.get((problem.id, question.slug))
        if now is None:
            on_quiz = select(saved_answers.c.words).filter_by(
                problem_id=problem.id, is_pending=True
            )
            is_typed = any(words.get(question.slug) for words in connection.scalars(on_quiz).all())
            if is_typed or connection.scalar(select(exists().where(*its, IS_WORK))):
                raise Conflict(
                    Message(
                        "Students have answered question {slug}, so it cannot be removed. "
                        "Give it 0 points instead.",
                        slug=question.slug,
                    )
                )
            connection.execute(delete(written_answers).where(*its))
        elif gone := [i for i in question.rubric if all(i.slug != j.slug for j in now.rubric)]:
            marks = select(written_answers.c.ticked).where(*its, is_marked).distinct()
            ticked = {slug for mark in connection.scalars(marks) for slug in mark}
            for item in (each for each in gone if each.slug in ticked):
                raise Conflict(
                    Message(
                        "The item “{text}” has been ticked, so it cannot be removed. "
                        "Give it 0 points instead.",
                        text=item.text,
                    )
                )
