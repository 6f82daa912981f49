"""Says who wrote on which paper, and who was absent.

A paper's entries, and the marks for its words, go with it to the student who really wrote them.
"""

from collections.abc import Mapping
from contextlib import suppress

from sqlalchemy import Connection, delete, exists, insert, select, update

from grader.errors import Message
from grader.services.base.refusals import Conflict, StaleRead
from grader.services.base.rights import Caller
from grader.services.base.site import Site
from grader.services.coursework.worksheets import Worksheet
from grader.services.exams.entries import entries_on
from grader.services.exams.papers import (
    Exam,
    ExamAddress,
    Paper,
    audit_exam,
    find_paper,
    lock_exam,
    open_exam,
    paper_of,
)
from grader.services.exams.printing import add_papers, copy_to_worksheets, set_worksheet
from grader.services.grades.changes import announce_grades, lock_standings
from grader.services.grades.records import ensure_standing
from grader.services.grades.words import expect_words_on_paper, paper_to_mark
from grader.services.people.roster import Member, find_student
from grader.storage.tables import (
    attempts,
    comments,
    paper_entries,
    second_looks,
    sittings,
    worksheets,
    written_answers,
)


def give_paper(
    site: Site,
    caller: Caller,
    address: ExamAddress,
    code: str,
    username: str,
    *,
    seen: str | None = None,
) -> Paper:
    """Record that this student wrote on this paper.

    Whoever had it goes back to the paper with their name, or else changes papers with the student.
    `seen` is the username of whom the caller takes to have it, or "" for nobody.
    """
    while True:
        with suppress(StaleRead), site.database.write() as connection:
            exam = open_exam(site, connection, caller, address)
            lock_exam(connection, exam)
            paper = find_paper(connection, exam, code)
            student = find_student(connection, exam.access.course.id, username)
            if paper.student == student:
                return paper
            if seen not in (None, paper.student.username if paper.student else ""):
                raise Conflict(Message("This paper has been given to someone else meanwhile."))
            _give(site, connection, exam, paper, student)
            return find_paper(connection, exam, code)


def mark_absent(
    site: Site, caller: Caller, address: ExamAddress, username: str, *, absent: bool = True
) -> None:
    """This only takes their paper off the list of those to enter. Their grade stays missing."""
    while True:
        with suppress(StaleRead), site.database.write() as connection:
            exam = open_exam(site, connection, caller, address)
            lock_exam(connection, exam)
            student = find_student(connection, exam.access.course.id, username)
            paper = paper_of(connection, exam, student)
            if absent == bool(paper and paper.absent):
                return
            if paper is None:
                add_papers(connection, exam, [student.id])
            elif entries_on(connection, paper):
                raise Conflict(Message("This student's paper has been entered."))
            theirs = update(sittings).filter_by(**_key(exam, student.id))
            connection.execute(theirs.values(absent=absent))
            audit_exam(site, connection, exam, "absence.changed", {"absent": absent}, student.id)
            return


def _give(site: Site, connection: Connection, exam: Exam, paper: Paper, student: Member) -> None:
    assignment, own = exam.assignment, paper_of(connection, exam, student)
    entered = entries_on(connection, paper)
    # A paper that was put aside has no student, but its entries are still somebody's.
    owner = entered[0].enrolment_id if entered else None
    holder = paper.student.id if paper.student else None
    both_entered = bool(entered and own and entries_on(connection, own))
    if both_entered and holder is None:
        raise Conflict(
            Message(
                "Paper {code} has been entered for this student. Give it to its writer first.",
                code=own and own.code,
            )
        )
    people = sorted({student.id, *filter(None, (owner, holder))})
    for who in people:
        ensure_standing(connection, assignment.id, who)
    lock_standings(connection, assignment.id, people)

    named = {who: _unseat(connection, exam, who) for who in filter(None, (student.id, holder))}
    _seat(connection, exam, student.id, paper.id, named[student.id])
    if holder:
        is_taken = select(exists().where(sittings.c.paper_id == named[holder]))
        is_free = named[holder] and not connection.scalar(is_taken)
        instead = named[holder] if is_free and not both_entered else own and own.id
        if instead:
            _seat(connection, exam, holder, instead, named[holder])

    read_on = {who: paper_to_mark(connection, assignment.id, who) for who in people}
    for who in people:
        _follow_paper(connection, exam, who)
    _move_words(connection, exam, read_on)
    for who in people:
        _renew_worksheets(site, connection, exam, who)
        expect_words_on_paper(connection, assignment, who)
    audit_exam(site, connection, exam, "paper.given", {"code": paper.code}, student.id)
    if holder:
        audit_exam(site, connection, exam, "paper.taken", {"code": paper.code}, holder)
    announce_grades(connection, assignment.id, "attempt", site.clock(), people)


def _key(exam: Exam, enrolment_id: int) -> dict[str, int]:
    return {"assignment_id": exam.assignment.id, "enrolment_id": enrolment_id}


def _unseat(connection: Connection, exam: Exam, enrolment_id: int) -> int | None:
    """Returns the paper that was printed with their name."""
    theirs = delete(sittings).filter_by(**_key(exam, enrolment_id))
    named: int | None = connection.scalar(theirs.returning(sittings.c.named_paper_id))
    return named


def _seat(
    connection: Connection, exam: Exam, enrolment_id: int, paper_id: int, named: int | None
) -> None:
    row = {**_key(exam, enrolment_id), "paper_id": paper_id, "named_paper_id": named}
    connection.execute(insert(sittings), row)


def _move_words(connection: Connection, exam: Exam, read_on: Mapping[int, int | None]) -> None:
    """Marks for words follow the paper that they were read on, which `read_on` has by student."""
    writers = {paper_to_mark(connection, exam.assignment.id, who): who for who in read_on}
    query = select(*written_answers.c["id", "enrolment_id"]).where(
        written_answers.c.assignment_id == exam.assignment.id,
        written_answers.c.enrolment_id.in_(read_on),
    )
    for row in connection.execute(query).all():
        if writer := writers.get(read_on[row.enrolment_id]):
            moved = update(written_answers).values(enrolment_id=writer)
            connection.execute(moved.filter_by(id=row.id))
        else:
            connection.execute(delete(written_answers).filter_by(id=row.id))


def _follow_paper(connection: Connection, exam: Exam, enrolment_id: int) -> None:
    theirs = select(sittings.c.paper_id).filter_by(**_key(exam, enrolment_id))
    on_it = select(paper_entries.c.attempt_id).where(paper_entries.c.paper_id.in_(theirs))
    moving = (attempts.c.id.in_(on_it), attempts.c.enrolment_id != enrolment_id)
    # What one student has asked is not for another to read. The reason for a changed mark stays.
    moved = select(attempts.c.id).where(*moving)
    reasons = update(comments).where(comments.c.attempt_id.in_(moved))
    connection.execute(reasons.where(comments.c.score.is_not(None)).values(second_look_id=None))
    connection.execute(delete(second_looks).where(second_looks.c.attempt_id.in_(moved)))
    connection.execute(update(attempts).where(*moving).values(enrolment_id=enrolment_id))


def _renew_worksheets(site: Site, connection: Connection, exam: Exam, enrolment_id: int) -> None:
    """A student's worksheet has the numbers of their latest entry, or else of their paper."""
    key = _key(exam, enrolment_id)
    of_exam = worksheets.c.problem_id.in_([problem.id for problem in exam.assignment.problems])
    connection.execute(delete(worksheets).filter_by(enrolment_id=enrolment_id).where(of_exam))
    held = connection.scalars(select(sittings.c.paper_id).filter_by(**key)).all()
    copy_to_worksheets(site, connection, held)
    entered = select(*attempts.c["problem_id", "worksheet"]).filter_by(**key)
    for row in connection.execute(entered.order_by(*attempts.c["submitted_at", "id"])).all():
        set_worksheet(site, connection, enrolment_id, row.problem_id, Worksheet(**row.worksheet))
