"""A student sends their answers in words, and sees how they were marked.

Words use no attempt, and can be changed for as long as the student may work on the assignment.
A question is the same for everyone, so its key stays hidden until nobody can write any more.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection

from grader.errors import InputError, Message
from grader.plugins import Plugin
from grader.sdk.questions import Question
from grader.services.assignments.deadlines import UnacceptedPenalty
from grader.services.assignments.model import course_assignments
from grader.services.assignments.questions import in_language
from grader.services.attempts.store import digest
from grader.services.base.checks import tidied
from grader.services.base.rate_limit import count_use, person_key, words_key
from grader.services.base.refusals import Conflict, Forbidden, StaleRead
from grader.services.base.rights import Caller, Right, accesses
from grader.services.base.site import Site
from grader.services.coursework.solutions import anyone_has_time, may_see_solution
from grader.services.coursework.worksheets import (
    ProblemAddress,
    ProblemContext,
    Student,
    find_or_draw_worksheet,
    load_context,
    require_shown,
    store_worksheet,
)
from grader.services.exercises import find_plugin
from grader.services.grades.changes import announce_grade
from grader.services.grades.records import load_record, lock_record
from grader.services.grades.rule import QuestionGrade, derive_grade, penalty_at
from grader.services.grades.words import answers_to, checked_words, store_words


class WordsStatus(StrEnum):
    UNANSWERED = "unanswered"
    WAITING = "waiting"
    MARKED = "marked"


@dataclass(frozen=True)
class OwnWords:
    """One question as a student sees it. Without `key_visible`, it has no rubric or model answer.

    `text` is their latest words, or None on paper. `counted_text` is set if earlier words count.
    """

    question: Question
    key_visible: bool
    can_write: bool
    status: WordsStatus = WordsStatus.UNANSWERED
    text: str | None = ""
    submitted_at: datetime | None = None
    late: bool = False
    points: float | None = None
    ticked: Sequence[str] | None = None
    comment: str | None = None
    counted_text: str | None = None


class WordsChanged(Conflict):
    """Other words were stored after the page was drawn, and these would have replaced them."""


def text_version(text: str | None) -> str:
    return digest(tidied(text or ""))


def view_words(
    site: Site, caller: Caller, address: ProblemAddress, language: str = "en"
) -> list[OwnWords]:
    """Staff get the questions alone, and the key if they may see solutions."""
    now = site.clock()
    with site.database.read() as connection:
        context = load_context(site, connection, caller, address)
        assignment, problem, student = context.assignment, context.problem, context.student
        plugin = find_plugin(site, problem.exercise, problem.own)
        questions = [in_language(each, plugin, language) for each in problem.questions]
        if student is None:
            has_key = context.access.may(Right.VIEW_ASSIGNMENTS)
            return [OwnWords(_shown(each, has_key), has_key, False) for each in questions]
        require_shown(connection, context, student, now)
        record = load_record(connection, assignment.id, student.enrolment_id)
        rows = answers_to(connection, problem.id, student.enrolment_id)
        can_write = not (assignment.on_paper or context.terms.is_over(now))
        has_key = (
            not can_write
            and may_see_solution(connection, assignment, problem, record, now)
            and (assignment.on_paper or not anyone_has_time(connection, assignment, now))
        )
    grades = derive_grade(assignment, record).problems[assignment.problems.index(problem)]
    return [
        _with_answers(OwnWords(_shown(question, has_key), has_key, can_write), grade, rows, context)
        for question, grade in zip(questions, grades.questions, strict=True)
    ]


def practice_questions(
    site: Site, caller: Caller, plugin: Plugin, language: str = "en"
) -> list[OwnWords]:
    """An exercise's own questions. Nothing is stored, and the student compares with the key."""
    offered = plugin.questions(language)
    asked = set(_asked_now(site, caller, plugin)) if offered else set()
    return [
        OwnWords(_shown(each, each.slug not in asked), each.slug not in asked, can_write=True)
        for each in offered
    ]


def _asked_now(site: Site, caller: Caller, plugin: Plugin) -> Iterator[str]:
    """The questions that the caller can answer for a grade, whose keys practice must not show.

    Those that they cannot see yet are left out, since a hidden key would tell what will be asked.
    """
    with site.database.read() as connection:
        for access in accesses(connection, caller):
            if access.enrolment_id is None or not access.may(Right.SUBMIT):
                continue
            for assignment in course_assignments(site, connection, access.course.id):
                on_it = [each for each in assignment.problems if each.exercise == plugin.id]
                if slugs := [question.slug for each in on_it for question in each.questions]:
                    record = load_record(connection, assignment.id, access.enrolment_id)
                    with suppress(Forbidden):
                        record.terms(assignment).require_open(site.clock())
                        yield from slugs


def _shown(question: Question, has_key: bool) -> Question:
    return question if has_key else replace(question, rubric=(), model_answer="")


def _with_answers(
    own: OwnWords, grade: QuestionGrade, rows: Sequence[Any], context: ProblemContext
) -> OwnWords:
    theirs = [row for row in rows if row.question == grade.slug]
    if not theirs:
        return own
    latest = theirs[-1]
    late = context.terms.is_late(latest.submitted_at)
    own = replace(own, text=latest.text, submitted_at=latest.submitted_at, late=late)
    counted = next((row for row in theirs if row.id == grade.answer_id), None)
    if counted is None:
        return replace(own, status=WordsStatus.WAITING) if grade.waits or latest.text != "" else own
    return replace(
        own,
        status=WordsStatus.MARKED,
        points=grade.points,
        late=grade.late,
        ticked=counted.ticked if own.key_visible else None,
        comment=counted.comment,
        counted_text=None if counted is latest else counted.text,
    )


def submit_words(
    site: Site,
    caller: Caller,
    address: ProblemAddress,
    words: Mapping[str, str],
    arrived_at: datetime | None = None,
    accepted_penalty: float = 1.0,
    seen: Mapping[str, str] | None = None,
) -> None:
    """Store the texts, by question. Sending the same words again changes nothing.

    `seen` has the `text_version` of what each text was meant to replace.
    """
    now = arrived_at or site.clock()
    if not words:
        raise InputError({"words": Message("Answer at least one question.")})
    with site.database.read() as connection:
        while True:
            with suppress(StaleRead):
                context = load_context(site, connection, caller, address)
                student = context.student
                if student is None:
                    raise Forbidden(Message("Only a student's words are stored."))
                context.terms.require_open(now)
                texts = checked_words(context.problem, words)
                if context.worksheet is None:
                    drawn = find_or_draw_worksheet(site, connection, context)
                    store_worksheet(site, connection, context, student, drawn, now)
                with site.database.transaction(connection):
                    sent = _Sent(texts, now, accepted_penalty, seen or {})
                    return _store(site, connection, context, student, sent)


@dataclass(frozen=True)
class _Sent:
    texts: Mapping[str, str]
    at: datetime
    accepted_penalty: float
    seen: Mapping[str, str]


def _store(
    site: Site, connection: Connection, context: ProblemContext, student: Student, sent: _Sent
) -> None:
    assignment, problem, caller = context.assignment, context.problem, context.access.caller
    record = lock_record(connection, assignment, student.enrolment_id)
    rows = answers_to(connection, problem.id, student.enrolment_id)
    stored = {row.question: row.text for row in rows}
    new = {slug: text for slug, text in sent.texts.items() if text != stored.get(slug, "")}
    if not new:
        return
    # A quiz may have been handed in since the context was loaded.
    terms = record.terms(assignment)
    terms.require_open(sent.at)
    if any(sent.seen[slug] != text_version(stored.get(slug)) for slug in new if slug in sent.seen):
        raise WordsChanged(
            Message(
                "You have saved other words since this page was opened. They are shown below the "
                "box. Save again to replace them."
            )
        )
    if penalty_at(assignment, terms, sent.at) > sent.accepted_penalty:
        raise UnacceptedPenalty(Message("To send these answers late, submit them again."))
    # A limit of their own, so that saving words never keeps anyone from submitting numbers.
    person = person_key(student.user_id, student.enrolment_id)
    count_use(connection, words_key(person), site.settings.rate_limit, site.clock())
    sent_by = None if caller.scopes is None else caller.username
    record = store_words(connection, assignment, problem, record, new, sent.at, sent_by)
    announce_grade(connection, assignment, record, "words", site.clock())
