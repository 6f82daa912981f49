"""Keeps what a student has typed on a timed quiz, so that it can be marked when their time ends.

Saving marks nothing, uses no attempt, and takes answers that cannot be read yet.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import Connection, select

from grader.errors import AuthorError, InputError, Message
from grader.marking import Problem
from grader.services.assignments.deadlines import Terms
from grader.services.assignments.model import AssignedProblem
from grader.services.attempts.marks import Answers
from grader.services.attempts.store import check_answers
from grader.services.attempts.unfinished import readable
from grader.services.base.checks import choice_fault, refuse
from grader.services.base.refusals import Conflict, Forbidden, StaleRead
from grader.services.base.rights import Caller
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.base.versions import Expected, State, require_version, state_of
from grader.services.coursework.worksheets import (
    ProblemAddress,
    ProblemContext,
    Student,
    find_or_draw_worksheet,
    load_context,
    pose_worksheet,
    store_worksheet,
)
from grader.services.grades.changes import announce_grade
from grader.services.grades.records import Record, load_record, lock_record
from grader.services.grades.words import answers_to, checked_words, store_words
from grader.storage.statements import upsert
from grader.storage.tables import attempts, saved_answers

NOT_TIMED = Message("This assignment has no time limit.")
# By name: a box's text, and when that was typed, in milliseconds of the server's clock.
Boxes = Mapping[str, tuple[str, int]]


@dataclass(frozen=True)
class Saved:
    """A student's latest answers to one problem. Each time is that of the last change.

    `boxes` holds what was typed on a page, so that later typing can be merged with it.
    """

    answers: Answers = field(default_factory=dict)
    saved_at: datetime | None = None
    words: Mapping[str, str] = field(default_factory=dict)
    words_saved_at: datetime | None = None
    boxes: Boxes = field(default_factory=dict)
    word_boxes: Boxes = field(default_factory=dict)

    @property
    def state(self) -> State:
        return state_of({"answers": self.answers, "words": self.words})


@dataclass(frozen=True)
class SavedView:
    """`problem` holds the answer key. It is None if the exercise is broken."""

    saved: Saved
    terms: Terms
    problem: Problem | None


def view_saved(site: Site, caller: Caller, address: ProblemAddress) -> SavedView:
    with site.database.read() as connection:
        context = load_context(site, connection, caller, address)
        student = _sitter(context)
        context.terms.require_visible(site.clock())
        record = load_record(connection, context.assignment.id, student.enrolment_id)
        saved = load_saved(connection, record, context.problem)
    return SavedView(saved, context.terms, _problem_of(site, context))


def save_answers(
    site: Site,
    caller: Caller,
    address: ProblemAddress,
    answers: Answers | None = None,
    words: Mapping[str, str] | None = None,
    *,
    arrived_at: datetime | None = None,
    expected: Expected = None,
) -> SavedView:
    """Replace the saved answers, the words for these questions, or both."""
    if answers is None and words is None:
        raise InputError({"answers": Message("Answer at least one step.")})

    def edit(old: Saved, problem: Problem | None) -> Saved:
        new = old
        if answers is not None:
            new = with_answers(new, problem, answers, {})
            asked = [step.name for step in problem.asked] if problem else answers
            refuse({name: choice_fault(name, asked) for name in answers})
        if words is not None:
            new = replace(new, words={**old.words, **words}, word_boxes={})
        require_version(expected, old.state, new.state)
        return new

    return edit_saved(site, caller, address, edit, arrived_at)


def with_answers(saved: Saved, problem: Problem | None, answers: Answers, boxes: Boxes) -> Saved:
    """Refuses only what is unfit to store, or too much work to read."""
    check_answers(answers)
    if problem:
        readable(problem, answers)
    return replace(saved, answers=answers, boxes=boxes)


def edit_saved(
    site: Site,
    caller: Caller,
    address: ProblemAddress,
    edit: Callable[[Saved, Problem | None], Saved],
    arrived_at: datetime | None = None,
) -> SavedView:
    """Store what `edit` makes of the saved answers. It runs under the student's lock."""
    now = arrived_at or site.clock()
    with site.database.read() as connection:
        while True:
            with suppress(StaleRead):
                context = load_context(site, connection, caller, address)
                student = _sitter(context)
                context.terms.require_open(now)
                if context.worksheet is None:
                    drawn = find_or_draw_worksheet(site, connection, context)
                    store_worksheet(site, connection, context, student, drawn, now)
                    continue
                problem = _problem_of(site, context)
                with site.database.transaction(connection):
                    record = lock_record(connection, context.assignment, student.enrolment_id)
                    # The quiz may have been handed in since the context was loaded.
                    terms = record.terms(context.assignment)
                    terms.require_open(now)
                    old = load_saved(connection, record, context.problem)
                    new = _dated(context, record, old, edit(old, problem), now)
                    if new != old:
                        _hand_in_timely_words(site, connection, context, record, old, new)
                        _store(connection, context, student, new)
                return SavedView(new, terms, problem)


def load_saved(connection: Connection, record: Record, problem: AssignedProblem) -> Saved:
    """Whatever the student has submitted since they last saved takes its place.

    `words` has exactly the questions that the problem asks now.
    """
    who, problem_id = record.enrolment_id, problem.id
    query = select(saved_answers).filter_by(enrolment_id=who, problem_id=problem_id)
    row = connection.execute(query).first()
    saved = Saved() if row is None else from_row(Saved, row)
    latest = record.latest_at(problem_id)
    if latest and _is_after(latest.submitted_at, saved.saved_at):
        sent = connection.execute(select(attempts.c.answers).filter_by(id=latest.id)).scalar_one()
        saved = replace(saved, answers=sent, saved_at=latest.submitted_at, boxes={})
    for each in answers_to(connection, problem_id, who) if record.words else ():
        is_newer = _is_after(each.submitted_at, saved.words_saved_at)
        if is_newer and each.text != saved.words.get(each.question):
            saved = replace(saved, words={**saved.words, each.question: each.text}, word_boxes={})
    words = {each.slug: saved.words.get(each.slug, "") for each in problem.questions}
    return replace(saved, words=words)


def _is_after(moment: datetime, other: datetime | None) -> bool:
    return other is None or moment > other


def _sitter(context: ProblemContext) -> Student:
    if context.assignment.time_limit is None:
        raise Conflict(NOT_TIMED)
    if context.student is None:
        raise Forbidden(Message("Only a student's answers are saved."))
    return context.student


def _problem_of(site: Site, context: ProblemContext) -> Problem | None:
    with suppress(AuthorError):
        if context.worksheet:
            return pose_worksheet(site, context.problem, context.worksheet).problem
    return None


def _dated(context: ProblemContext, record: Record, old: Saved, new: Saved, now: datetime) -> Saved:
    """Check what has changed, and give it its time."""
    if (new.answers, new.boxes) != (old.answers, old.boxes):
        if context.terms.attempts_left(record.attempts_used(context.problem.id, now)) == 0:
            raise Conflict(Message("You have no attempt left at this problem."))
        new = replace(new, saved_at=max(now, old.saved_at or now))
    if changed := {slug: text for slug, text in new.words.items() if text != old.words.get(slug)}:
        words = {**old.words, **checked_words(context.problem, changed)}
        new = replace(new, words=words, words_saved_at=max(now, old.words_saved_at or now))
    return new


def _hand_in_timely_words(
    site: Site,
    connection: Connection,
    context: ProblemContext,
    record: Record,
    old: Saved,
    new: Saved,
) -> None:
    """Saved words share one time, so the first late change must not make the others late too."""
    quiz, before, after = context.assignment, old.words_saved_at, new.words_saved_at
    terms = record.terms(quiz)
    if before and after and terms.is_late(after) and not terms.is_late(before):
        record = store_words(connection, quiz, context.problem, record, old.words, before)
        announce_grade(connection, quiz, record, "words", site.clock())


def _store(connection: Connection, context: ProblemContext, student: Student, new: Saved) -> None:
    key = {"problem_id": context.problem.id, "enrolment_id": student.enrolment_id}
    place = {"assignment_id": context.assignment.id, "course_id": context.assignment.course_id}
    values = vars(new) | {"is_pending": True}
    row = upsert(connection.dialect, saved_answers).values(**key, **place, **values)
    connection.execute(row.on_conflict_do_update(index_elements=list(key), set_=values))
