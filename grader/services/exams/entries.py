"""Staff enter what a student wrote on a paper.

Each entry is an attempt, and the latest counts. It keeps its paper's numbers, and follows that
paper if it turns out to be somebody else's.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, update

from grader.errors import InputError, Message
from grader.services.assignments.model import PER_STUDENT, AssignedProblem, hold_revision
from grader.services.attempts.comments import pass_discussion_on
from grader.services.attempts.marks import (
    Answers,
    Mark,
    mark_answers,
    of_current_mark,
    on_assignment,
    with_earlier_voids,
)
from grader.services.attempts.store import (
    Attempt,
    Receipt,
    answers_digest,
    as_attempt,
    check_answers,
    find_by_key,
    insert_attempt,
    load_attempts,
    receive,
    store_key,
)
from grader.services.base.rate_limit import person_key
from grader.services.base.refusals import Conflict, StaleRead
from grader.services.base.rights import Caller, Right, authorize
from grader.services.base.site import Site
from grader.services.coursework.worksheets import ProblemAddress, Worksheet, pose_worksheet
from grader.services.exams.papers import (
    Exam,
    ExamAddress,
    Paper,
    audit_exam,
    find_paper,
    lock_exam,
    open_exam,
    paper_of,
    sheets_of,
)
from grader.services.exams.printing import (
    PosedPaper,
    add_papers,
    draw_sheets,
    pose_paper,
    set_worksheet,
)
from grader.services.grades.changes import announce_grade
from grader.services.grades.records import ensure_standing, load_record, lock_record
from grader.services.grades.rule import Grade, derive_grade
from grader.services.grades.words import expect_words_on_paper, paper_to_mark
from grader.services.people.roster import Member, find_student
from grader.storage.tables import (
    assignments,
    attempts,
    enrolments,
    paper_entries,
    sittings,
    written_answers,
)

# Reading


@dataclass(frozen=True)
class PaperView:
    """`entries` has those of each problem, by slug, newest first.

    `named_for` is whose name was printed on the paper, if they wrote on another. `grade` is that of
    whoever has the paper.
    """

    posed: PosedPaper
    entries: Mapping[str, Sequence[Attempt]]
    named_for: str | None
    grade: Grade | None


def view_paper(site: Site, caller: Caller, address: ExamAddress, code: str) -> PaperView:
    with site.database.read() as connection:
        exam = open_exam(site, connection, caller, address)
        paper = find_paper(connection, exam, code)
        sheets = sheets_of(connection, [paper.id])[paper.id]
        rows = load_attempts(connection, [entry.id for entry in entries_on(connection, paper)])
        named = select(func.coalesce(*enrolments.c["name", "username"]))
        named = named.join_from(enrolments, sittings).filter_by(named_paper_id=paper.id)
        named_for = connection.scalar(named.where(sittings.c.paper_id != paper.id))
        record = paper.student and load_record(connection, exam.assignment.id, paper.student.id)
    grade = derive_grade(exam.assignment, record) if record else None
    entries = {
        problem.slug: [as_attempt(r, as_staff=True) for r in rows if r.problem_id == problem.id]
        for problem in exam.assignment.problems
    }
    return PaperView(pose_paper(site, exam, paper, sheets), entries, named_for, grade)


def entries_on(connection: Connection, paper: Paper) -> Sequence[Any]:
    """Oldest first."""
    query = select(*attempts.c["id", "enrolment_id", "problem_id", "digest"])
    query = query.join(paper_entries).where(paper_entries.c.paper_id == paper.id)
    return connection.execute(query.order_by(attempts.c.id)).all()


# Entering


@dataclass(frozen=True)
class Entry:
    """What was written for one problem. Any of it may be blank.

    `seen` is the entry that the typist was looking at, or 0 if there was none. With None, it
    replaces whatever is there.
    """

    answers: Answers
    seen: int | None = None


class EnteredMeanwhile(Conflict):
    """Someone else has entered other values for these problems."""

    def __init__(self, slugs: Sequence[str]) -> None:
        super().__init__(
            Message("Nothing was saved, because someone has entered other values meanwhile.")
        )
        self.slugs = slugs


def enter_paper(
    site: Site, caller: Caller, address: ExamAddress, code: str, entries: Mapping[str, Entry]
) -> dict[str, Receipt]:
    """Mark and store the entries, by problem: all or none. An error is named `PROBLEM/STEP`."""
    with site.database.read() as connection:
        while True:
            with suppress(StaleRead):
                exam = open_exam(site, connection, caller, address)
                paper = find_paper(connection, exam, code)
                marked, errors = [], dict[str, Message]()
                for slug, entry in entries.items():
                    problem = exam.assignment.problem(slug)
                    try:
                        marked.append(_mark(site, connection, paper, problem, entry))
                    except InputError as error:
                        errors |= {f"{slug}/{name}": cause for name, cause in error.errors.items()}
                if errors:
                    raise InputError(errors)
                with site.database.transaction(connection):
                    return _store(site, connection, exam, paper, marked)


def takes_entries(site: Site, caller: Caller, address: ProblemAddress) -> bool:
    """Whether answers that this caller sends for a student are an entry from paper."""
    if address.username is None or caller.is_integration:
        return False
    with site.database.read() as connection:
        access = authorize(connection, caller, address.course, Right.VIEW_COURSE)
        query = select(assignments.c.on_paper)
        query = query.filter_by(course_id=access.course.id, slug=address.assignment)
        return access.may(Right.ENTER_PAPERS) and bool(connection.scalar(query))


def enter_problem(
    site: Site, caller: Caller, address: ProblemAddress, entry: Entry, key: str | None = None
) -> Receipt:
    """Enter one problem from the paper of the student whom the address names."""
    place = ExamAddress(address.course, address.assignment)
    typist = person_key(caller.user_id, caller.enrolment_id)
    with site.database.read() as connection:
        while True:
            with suppress(StaleRead):
                exam = open_exam(site, connection, caller, place)
                problem = exam.assignment.problem(address.problem)
                student = find_student(connection, exam.access.course.id, address.username or "")
                request = (problem.id, student.id, entry.answers)
                submission = receive(typist, entry.answers, key, site.clock(), request)
                if earlier := find_by_key(connection, submission):
                    return _receipt(connection, earlier.attempt.id, is_new=False)
                paper = _paper_to_enter(site, connection, exam, student, problem)
                marked = _mark(site, connection, paper, problem, entry)
                with site.database.transaction(connection):
                    receipt = _store(site, connection, exam, paper, [marked])[problem.slug]
                    store_key(connection, submission, receipt.attempt.id)
                return receipt


def _paper_to_enter(
    site: Site, connection: Connection, exam: Exam, student: Member, problem: AssignedProblem
) -> Paper:
    """An exam on which everyone has the same numbers may have been printed somewhere else."""
    paper = paper_of(connection, exam, student)
    is_shared = problem.variant != PER_STUDENT
    if paper is None and is_shared:
        with site.database.transaction(connection):
            lock_exam(connection, exam)
            if paper_of(connection, exam, student) is None:
                add_papers(connection, exam, [student.id])
        raise StaleRead
    if paper is None:
        raise Conflict(Message("This student has no paper. Print one, or give them a spare."))
    if is_shared and problem.id not in sheets_of(connection, [paper.id])[paper.id]:
        draw_sheets(site, connection, exam, [paper])
    return paper


@dataclass(frozen=True)
class _Marked:
    problem: AssignedProblem
    sheet: Worksheet
    entry: Entry
    mark: Mark

    @property
    def digest(self) -> str:
        return answers_digest(self.entry.answers, self.mark)


def _mark(
    site: Site, connection: Connection, paper: Paper, problem: AssignedProblem, entry: Entry
) -> _Marked:
    sheet = sheets_of(connection, [paper.id])[paper.id].get(problem.id)
    if sheet is None:
        raise Conflict(Message("Problem {slug} was not printed on this paper.", slug=problem.slug))
    check_answers(entry.answers)
    posed = pose_worksheet(site, problem, sheet)
    mark = mark_answers(posed, entry.answers, site.clock(), may_be_blank=True)
    return _Marked(problem, sheet, entry, mark)


def _store(
    site: Site, connection: Connection, exam: Exam, paper: Paper, marked: Sequence[_Marked]
) -> dict[str, Receipt]:
    assignment, student = exam.assignment, paper.student
    if student is None:
        raise Conflict(Message("Say who wrote on this paper first."))
    hold_revision(connection, assignment)
    if find_paper(connection, exam, paper.code).student != student:
        raise StaleRead
    ensure_standing(connection, assignment.id, student.id)
    record = lock_record(connection, assignment, student.id)
    stored = entries_on(connection, paper)
    digests = {row.id: row.digest for row in stored}
    latest = {row.problem_id: row.id for row in stored}

    # A problem that the typist left as they saw it replaces nothing.
    new = [
        each
        for each in marked
        if each.digest not in map(digests.get, (latest.get(each.problem.id), each.entry.seen))
    ]
    stale = [m.problem.slug for m in new if m.entry.seen not in (None, latest.get(m.problem.id, 0))]
    if stale:
        raise EnteredMeanwhile(stale)

    # The latest entry is the one with the latest time, even if two servers' clocks differ.
    now = max([site.clock(), *(attempt.submitted_at for attempt in record.attempts)])
    if new and paper_to_mark(connection, assignment.id, student.id) != paper.id:
        # Any marks for words were given to another paper, from an earlier sitting.
        theirs = {"assignment_id": assignment.id, "enrolment_id": student.id}
        connection.execute(delete(written_answers).filter_by(**theirs))
    for each in new:
        corrected = latest.get(each.problem.id)
        latest[each.problem.id] = _insert(connection, exam, paper, student, each, now)
        set_worksheet(site, connection, student.id, each.problem.id, each.sheet)
        if corrected:
            pass_discussion_on(connection, exam.access, corrected, latest[each.problem.id], now)
            details = {"code": paper.code, "problem": each.problem.slug}
            audit_exam(site, connection, exam, "entry.corrected", details, student.id)
    if new:
        connection.execute(update(sittings).filter_by(paper_id=paper.id).values(absent=False))
        expect_words_on_paper(connection, assignment, student.id)
        record = load_record(connection, assignment.id, student.id)
        announce_grade(connection, assignment, record, "attempt", site.clock())
    return {
        each.problem.slug: _receipt(connection, latest[each.problem.id], is_new=each in new)
        for each in marked
    }


def _insert(
    connection: Connection, exam: Exam, paper: Paper, student: Member, new: _Marked, now: datetime
) -> int:
    caller = exam.access.caller
    # Every paper was written before any void, so none may earn less for being typed in later.
    first = select(of_current_mark("voids")).select_from(attempts).order_by(attempts.c.id).limit(1)
    first = first.where(on_assignment(exam.assignment.id), attempts.c.problem_id == new.problem.id)
    attempt_id = insert_attempt(
        connection,
        with_earlier_voids(new.mark, connection.scalar(first)),
        enrolment_id=student.id,
        course_id=exam.assignment.course_id,
        assignment_id=exam.assignment.id,
        problem_id=new.problem.id,
        exercise=new.problem.exercise,
        exercise_version=new.mark.exercise_version,
        digest=new.digest,
        answers=new.entry.answers,
        worksheet=vars(new.sheet),
        submitted_at=now,
        submitted_by=caller.username,
    )
    entry = {"attempt_id": attempt_id, "paper_id": paper.id, "actor_key": caller.key}
    connection.execute(insert(paper_entries), entry)
    return attempt_id


def _receipt(connection: Connection, attempt_id: int, *, is_new: bool) -> Receipt:
    [row] = load_attempts(connection, [attempt_id])
    return Receipt(as_attempt(row, as_staff=True), is_new)
