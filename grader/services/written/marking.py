"""The queue in which staff mark answers in words, one question at a time.

A marker claims the next answer, so that two markers are not given the same one. A claim only steers
the queue: any marker may mark any answer, and its version keeps one from overwriting another.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, exists, func, select, tuple_, update

from grader.errors import AuthorError, InputError, Message
from grader.sdk.questions import Question
from grader.services.assignments.model import (
    AssignedProblem,
    Assignment,
    find_assignment,
    load_assignment,
)
from grader.services.base.audit import audit, differences
from grader.services.base.checks import MAX_REASON, choice_fault, refuse, text_fault, tidied
from grader.services.base.paging import FIRST_PAGE, Page, Paging, Query
from grader.services.base.refusals import NotFound
from grader.services.base.rights import Access, Caller, Right, authorize
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.base.versions import Expected, State, require_version, state_of
from grader.services.coursework.worksheets import Worksheet, pose_worksheet
from grader.services.exercises import Posed
from grader.services.grades.changes import announce_grades, lock_standings
from grader.services.grades.records import Record, load_record, load_records
from grader.services.grades.rule import GradeStatus, derive_grade, penalty_at, words_points
from grader.services.grades.words import paper_to_mark
from grader.services.people.roster import IS_CURRENT_STUDENT, find_student
from grader.services.people.sections import in_section
from grader.storage.columns import LARGEST_ID
from grader.storage.tables import enrolments, papers, worksheets, written_answers

CLAIM_TERM = timedelta(minutes=10)
STATUSES = ("waiting", "marked")

_IS_WAITING = written_answers.c.ticked.is_(None)
_IS_MARKED = written_answers.c.marked_at.is_not(None)
_later = written_answers.alias("later")
_HAS_LATER = exists().where(
    *(
        _later.c[name] == written_answers.c[name]
        for name in ("enrolment_id", "assignment_id", "problem_id", "question")
    ),
    tuple_(*_later.c["submitted_at", "id"]) > tuple_(*written_answers.c["submitted_at", "id"]),
)
_UNCLAIMED = {"claimed_by": None, "claimed_until": None}


@dataclass(frozen=True)
class Selection:
    """Some of an assignment's answers. A field that is None selects any."""

    course: str
    assignment: str
    problem: str | None = None
    question: str | None = None
    username: str | None = None
    status: str | None = None
    section: str | None = None


@dataclass(frozen=True)
class Queue:
    problem: AssignedProblem
    question: Question
    waiting: int
    marked: int


@dataclass(frozen=True)
class Answer:
    """`text` is None on paper. `points` is what it earns, after its `penalty` for being late."""

    id: int
    username: str
    name: str | None
    problem: str
    question: Question
    text: str | None
    submitted_at: datetime
    late: bool
    penalty: float
    ticked: Sequence[str] | None
    comment: str | None
    marked_at: datetime | None
    points: float | None
    counts: bool

    @property
    def status(self) -> str:
        return "waiting" if self.ticked is None else "marked"

    @property
    def state(self) -> State:
        """It has the rubric's items, so that a marker cannot overlook one that was just added."""
        rubric = [item.slug for item in self.question.rubric]
        return state_of({"ticked": self.ticked, "comment": self.comment, "rubric": rubric})


@dataclass(frozen=True)
class AnswerDetail:
    """An answer with that student's numbers. `posed` is None if the exercise is broken."""

    answer: Answer
    queue: Queue
    posed: Posed | None
    paper_code: str | None
    attempt_id: int | None
    can_change: bool  # the student still has time
    is_set_by_staff: bool  # an override or an excusal stands in place of their grade
    is_claimed: bool  # by another marker


# Reading


def list_queues(
    site: Site, caller: Caller, course: str, slug: str, section: str | None = None
) -> list[Queue]:
    with site.database.read() as connection:
        _, assignment = _open(site, connection, caller, course, slug, Right.VIEW_WORK)
        among = _queued(connection, assignment, section)
        return [
            _queue(connection, problem, question, among)
            for problem in assignment.problems
            for question in problem.questions
        ]


def list_answers(
    site: Site, caller: Caller, selection: Selection, paging: Paging = FIRST_PAGE
) -> Page[Answer]:
    """Current students' answers, oldest first."""
    with site.database.read() as connection:
        course, slug = selection.course, selection.assignment
        _, assignment = _open(site, connection, caller, course, slug, Right.VIEW_WORK)
        query = _ANSWERS.where(*_conditions(connection, assignment, selection))
        rows = connection.execute(paging.oldest_first(query, written_answers.c.id)).all()
        records = load_records(connection, assignment.id, list({r.enrolment_id for r in rows}))
    return paging.page(rows, lambda row: _answer(assignment, row, records[row.enrolment_id]))


def view_answer(
    site: Site, caller: Caller, course: str, slug: str, answer_id: int, section: str | None = None
) -> AnswerDetail:
    """The counts of its queue are for `section`."""
    now = site.clock()
    with site.database.read() as connection:
        _, assignment = _open(site, connection, caller, course, slug, Right.VIEW_WORK)
        row = _find(connection, assignment, answer_id)
        record = load_record(connection, assignment.id, row.enrolment_id)
        answer = _answer(assignment, row, record)
        problem = assignment.problem(answer.problem)
        among = _queued(connection, assignment, section)
        queue = _queue(connection, problem, answer.question, among)
        code = _paper_code(connection, row) if assignment.on_paper else None
        theirs = select(worksheets).filter_by(problem_id=problem.id, enrolment_id=row.enrolment_id)
        worksheet, posed = connection.execute(theirs).first(), None
    with suppress(AuthorError):
        posed = pose_worksheet(site, problem, from_row(Worksheet, worksheet)) if worksheet else None
    grade = derive_grade(assignment, record)
    return AnswerDetail(
        answer,
        queue,
        posed,
        paper_code=code,
        attempt_id=grade.problems[assignment.problems.index(problem)].attempt_id,
        can_change=not (assignment.on_paper or record.terms(assignment).is_over(now)),
        is_set_by_staff=grade.status in (GradeStatus.OVERRIDDEN, GradeStatus.EXCUSED),
        is_claimed=row.claimed_by not in (None, caller.key) and row.claimed_until > now,
    )


def _paper_code(connection: Connection, answer: Any) -> str | None:
    paper_id = paper_to_mark(connection, answer.assignment_id, answer.enrolment_id)
    code: str | None = connection.scalar(select(papers.c.code).filter_by(id=paper_id))
    return code


# Marking


def claim_next(site: Site, caller: Caller, selection: Selection, after: int = 0) -> int | None:
    """The id of a waiting answer that no other marker has open. The caller's last one is freed.

    It is the first one after `after`, or else the first of all, so skipped ones come round again.
    """
    now = site.clock()
    with site.database.write() as connection:
        course, slug = selection.course, selection.assignment
        _, assignment = _open(site, connection, caller, course, slug, Right.MARK_WORDS)
        waiting = [*_conditions(connection, assignment, selection), _IS_WAITING]
        mine = update(written_answers).where(
            written_answers.c.problem_id.in_([problem.id for problem in assignment.problems]),
            written_answers.c.claimed_by == caller.key,
            _IS_WAITING,
        )
        connection.execute(mine.values(_UNCLAIMED))
        until, number = written_answers.c.claimed_until, written_answers.c.id
        free = _ANSWERS.with_only_columns(number).where(*waiting, until.is_(None) | (until <= now))
        first = free.order_by(number).limit(1).with_for_update(of=written_answers, skip_locked=True)
        found = connection.scalar(first.where(number > min(max(after, 0), LARGEST_ID)))
        answer_id: int | None = found or connection.scalar(first)
        claim = {"claimed_by": caller.key, "claimed_until": now + CLAIM_TERM}
        connection.execute(update(written_answers).filter_by(id=answer_id).values(claim))
    return answer_id


def mark_answer(
    site: Site,
    caller: Caller,
    course: str,
    slug: str,
    answer_id: int,
    ticked: Sequence[str] | None,
    comment: str | None = None,
    *,
    expected: Expected = None,
) -> Answer:
    """An empty `ticked` is a mark of no points. None puts the answer back into the queue.

    Raises NotFound if the student has replaced these words meanwhile.
    """
    now, comment = site.clock(), tidied(comment or "") or None
    with site.database.write() as connection:
        access, assignment = _open(site, connection, caller, course, slug, Right.MARK_WORDS)
        who = _find(connection, assignment, answer_id).enrolment_id
        lock_standings(connection, assignment.id, [who])
        # The rubric or the words may have changed while this waited for the lock.
        assignment = load_assignment(connection, assignment.id)
        before = _reload(connection, assignment, answer_id)
        require_version(expected, before.state, {})
        refuse({"comment": text_fault(comment, MAX_REASON)})
        in_order = None if ticked is None else _in_order(before.question, ticked)
        mark = {"ticked": in_order, "comment": comment}
        if changed := differences({"ticked": before.ticked, "comment": before.comment}, mark):
            row = update(written_answers).filter_by(id=answer_id).values(mark | _UNCLAIMED)
            connection.execute(row.values(marked_at=None if ticked is None else now))
            details = {"problem": before.problem, "question": before.question.slug, **changed}
            audit(
                connection, access, "words.marked", details, now, assignment=slug, enrolment_id=who
            )
            announce_grades(connection, assignment.id, "marking", now, [who])
        return _reload(connection, assignment, answer_id)


def _in_order(question: Question, ticked: Sequence[str]) -> list[str]:
    known = [item.slug for item in question.rubric]
    for slug in ticked:
        if fault := choice_fault(slug, known):
            raise InputError({"ticked": fault})
    return [slug for slug in known if slug in ticked]


# What they share


# Words that a student has taken back leave an empty row, which there is no need to read.
_ANSWERS: Query = (
    select(written_answers, *enrolments.c["username", "name"])
    .join_from(written_answers, enrolments)
    .where(written_answers.c.text.is_distinct_from(""), IS_CURRENT_STUDENT)
)


def _open(
    site: Site, connection: Connection, caller: Caller, course: str, slug: str, right: Right
) -> tuple[Access, Assignment]:
    access = authorize(connection, caller, course, right)
    assignment = find_assignment(site, connection, access.course.id, slug)
    if caller.is_integration:
        assignment.require_released()
    return access, assignment


def _conditions(
    connection: Connection, assignment: Assignment, selection: Selection
) -> list[ColumnElement[bool]]:
    refuse({"status": choice_fault(selection.status, STATUSES)})
    problems = [assignment.problem(selection.problem)] if selection.problem else assignment.problems
    found: list[ColumnElement[bool]] = [written_answers.c.problem_id.in_([p.id for p in problems])]
    if selection.question is not None:
        if not any(q.slug == selection.question for p in problems for q in p.questions):
            raise NotFound(Message("This problem has no such question."))
        found.append(written_answers.c.question == selection.question)
    if selection.username is not None:
        student = find_student(connection, assignment.course_id, selection.username)
        found.append(written_answers.c.enrolment_id == student.id)
    found.append(_queued(connection, assignment, selection.section))
    if selection.status is not None:
        found.append(_IS_WAITING if selection.status == "waiting" else _IS_MARKED)
    return found


def _queued(
    connection: Connection, assignment: Assignment, section: str | None
) -> ColumnElement[bool]:
    """Where only the last words count, nobody need mark those that later ones have followed."""
    among = in_section(connection, assignment.course_id, section)
    return among if assignment.keeps_best else among & (_IS_MARKED | ~_HAS_LATER)


def _queue(
    connection: Connection, problem: AssignedProblem, question: Question, among: ColumnElement[bool]
) -> Queue:
    counts = _ANSWERS.with_only_columns(func.count(), func.count(written_answers.c.ticked)).where(
        written_answers.c.problem_id == problem.id, written_answers.c.question == question.slug
    )
    everyone, marked = connection.execute(counts.where(among)).one()
    return Queue(problem, question, everyone - marked, marked)


def _find(connection: Connection, assignment: Assignment, answer_id: int) -> Any:
    query = _ANSWERS.where(
        written_answers.c.id == answer_id, written_answers.c.assignment_id == assignment.id
    )
    if 0 < answer_id <= LARGEST_ID and (row := connection.execute(query).first()):
        return row
    raise NotFound(Message("There is no such answer. The student may have sent new words."))


def _reload(connection: Connection, assignment: Assignment, answer_id: int) -> Answer:
    row = _find(connection, assignment, answer_id)
    return _answer(assignment, row, load_record(connection, assignment.id, row.enrolment_id))


def _answer(assignment: Assignment, row: Any, record: Record) -> Answer:
    place, problem = next(p for p in enumerate(assignment.problems) if p[1].id == row.problem_id)
    question = next(each for each in problem.questions if each.slug == row.question)
    terms = record.terms(assignment)
    penalty = penalty_at(assignment, terms, row.submitted_at)
    counted = derive_grade(assignment, record).problems[place].questions
    return from_row(
        Answer,
        row,
        problem=problem.slug,
        question=question,
        late=terms.is_late(row.submitted_at),
        penalty=penalty,
        points=None if row.ticked is None else words_points(question, row.ticked, penalty),
        counts=any(each.answer_id == row.id for each in counted),
    )
