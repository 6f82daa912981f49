"""An exam's papers: finding one, and telling which are still to enter.

A paper has a code and numbers of its own, and a sitting says which student wrote on it. So a spare,
or a paper with a neighbour's name, can be given to anyone afterwards.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, func, select

from grader.errors import Message
from grader.services.assignments.model import Assignment, find_assignment
from grader.services.attempts.store import digest
from grader.services.base.audit import audit
from grader.services.base.checks import choice_fault, refuse, text_fault
from grader.services.base.paging import FIRST_PAGE, Page, Paging, Query
from grader.services.base.refusals import Conflict, NotFound, StaleRead
from grader.services.base.rights import Access, Caller, Right, authorize
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.coursework.worksheets import Worksheet
from grader.services.exams.codes import as_code
from grader.services.people.roster import IS_CURRENT_STUDENT, Member, is_mentioned
from grader.services.people.sections import in_section
from grader.storage.tables import (
    assignments,
    attempts,
    enrolments,
    paper_entries,
    paper_sheets,
    papers,
    sittings,
)

# The exam


@dataclass(frozen=True)
class ExamAddress:
    course: str
    assignment: str


@dataclass(frozen=True)
class Exam:
    access: Access
    assignment: Assignment

    @property
    def edition(self) -> str:
        """Changes with every edit that would show on a printed paper."""
        shown = [
            [
                *(p.id, p.title, p.introduction, p.points, p.decimals, p.own and p.own.id),
                [(question.prompt, question.points) for question in p.questions],
            ]
            for p in self.assignment.problems
        ]
        return digest([self.assignment.title, shown])


def open_exam(site: Site, connection: Connection, caller: Caller, address: ExamAddress) -> Exam:
    access = authorize(connection, caller, address.course, Right.ENTER_PAPERS)
    assignment = find_assignment(site, connection, access.course.id, address.assignment)
    if not assignment.on_paper:
        raise Conflict(Message("This assignment is not an exam on paper."))
    return Exam(access, assignment)


def lock_exam(connection: Connection, exam: Exam) -> None:
    """Keep out edits, entries and other changes to papers. Raises StaleRead after an edit."""
    query = select(assignments.c.revision).filter_by(id=exam.assignment.id)
    if connection.scalar(query.with_for_update(key_share=True)) != exam.assignment.revision:
        raise StaleRead


def audit_exam(
    site: Site,
    connection: Connection,
    exam: Exam,
    action: str,
    details: Mapping[str, object],
    enrolment_id: int | None = None,
) -> None:
    slug, now = exam.assignment.slug, site.clock()
    audit(connection, exam.access, action, details, now, assignment=slug, enrolment_id=enrolment_id)


# One paper


@dataclass(frozen=True)
class Paper:
    """`student` is who wrote on it. A spare has none at first."""

    id: int
    code: str
    is_spare: bool
    edition: str
    student: Member | None
    absent: bool


PAPERS = (
    select(
        papers.c.id.label("paper_id"),
        *papers.c["code", "is_spare", "edition"],
        sittings.c.absent,
        enrolments,
    )
    .outerjoin_from(papers, sittings, sittings.c.paper_id == papers.c.id)
    .outerjoin(enrolments, enrolments.c.id == sittings.c.enrolment_id)
)


def papers_where(connection: Connection, exam: Exam, *among: ColumnElement[bool]) -> list[Paper]:
    query = PAPERS.where(papers.c.assignment_id == exam.assignment.id, *among)
    return [
        Paper(
            row.paper_id,
            row.code,
            row.is_spare,
            row.edition,
            from_row(Member, row) if row.id else None,
            bool(row.absent),
        )
        for row in connection.execute(query.order_by(papers.c.id))
    ]


def find_paper(connection: Connection, exam: Exam, code: str) -> Paper:
    for paper in papers_where(connection, exam, papers.c.code == as_code(code)):
        return paper
    raise NotFound(Message("No paper of this exam has that code. Check each character."))


def paper_of(connection: Connection, exam: Exam, student: Member) -> Paper | None:
    return next(iter(papers_where(connection, exam, sittings.c.enrolment_id == student.id)), None)


def has_code(site: Site, caller: Caller, address: ExamAddress, typed: str) -> bool:
    with site.database.read() as connection:
        exam = open_exam(site, connection, caller, address)
        return bool(papers_where(connection, exam, papers.c.code == as_code(typed)))


def sheets_of(connection: Connection, paper_ids: Sequence[int]) -> dict[int, dict[int, Worksheet]]:
    """The numbers on each paper, by problem. A problem that was added since printing has none."""
    found: dict[int, dict[int, Worksheet]] = {each: {} for each in paper_ids}
    query = select(paper_sheets).where(paper_sheets.c.paper_id.in_(paper_ids))
    for row in connection.execute(query):
        found[row.paper_id][row.problem_id] = from_row(Worksheet, row)
    return found


# The class


class PaperState(StrEnum):
    NO_PAPER = "no_paper"
    TO_ENTER = "to_enter"  # which includes a paper of which only some problems are entered
    ENTERED = "entered"
    ABSENT = "absent"


@dataclass(frozen=True)
class Sitting:
    """One student at the exam. `entered` counts the problems of their paper that have an entry."""

    student: Member
    code: str | None
    is_spare: bool
    entered: int
    state: PaperState


@dataclass(frozen=True)
class Overview:
    """`outdated` counts the papers that were prepared before the exam was last edited."""

    states: Mapping[PaperState, int]
    free_spares: int
    outdated: int
    has_papers: bool


def exam_overview(site: Site, caller: Caller, address: ExamAddress) -> Overview:
    with site.database.read() as connection:
        exam = open_exam(site, connection, caller, address)
        everyone = _sittings(exam).subquery()
        states = connection.execute(
            select(everyone.c.state, func.count()).group_by(everyone.c.state)
        )
        is_free = papers.c.is_spare & sittings.c.paper_id.is_(None)
        is_in_use = papers.c.is_spare | sittings.c.paper_id.is_not(None)
        is_outdated = is_in_use & papers.c.edition.not_in([exam.edition, ""])
        counts = PAPERS.with_only_columns(
            func.count().filter(is_free), func.count().filter(is_outdated), func.count()
        ).where(papers.c.assignment_id == exam.assignment.id)
        by_state = Counter({PaperState(state): count for state, count in states})
        free, outdated, total = connection.execute(counts).one()
    return Overview(by_state, free, outdated, total > 0)


def list_sittings(
    site: Site,
    caller: Caller,
    address: ExamAddress,
    paging: Paging = FIRST_PAGE,
    *,
    state: str | None = None,
    section: str | None = None,
    search: str | None = None,
) -> Page[Sitting]:
    """`search` is a part of a name, an email or a student number."""
    refuse({"state": choice_fault(state, PaperState), "search": text_fault(search)})
    with site.database.read() as connection:
        exam = open_exam(site, connection, caller, address)
        query = _sittings(exam).where(in_section(connection, exam.access.course.id, section))
        if state:
            query = query.where(query.selected_columns.state == state)
        if not search:
            rows = connection.execute(paging.oldest_first(query, enrolments.c.id)).all()
            return paging.page(rows, _sitting)
        query = query.where(is_mentioned(search)).order_by(enrolments.c.id)
        fitting = [_sitting(row) for row in connection.execute(query)]
    # Whoever is called exactly that comes first, so that Enter opens Li Wei and not Li Weiming.
    fitting.sort(key=lambda each: not _is_called(each.student, search))
    return paging.page_of_list(fitting)


def _is_called(student: Member, search: str) -> bool:
    names = filter(None, (student.username, student.name, student.student_number))
    return search.strip().casefold() in map(str.casefold, names)


def _sittings(exam: Exam) -> Query:
    entered = (
        select(func.count(attempts.c.problem_id.distinct()))
        .join_from(paper_entries, attempts)
        .where(paper_entries.c.paper_id == papers.c.id)
        .scalar_subquery()
    )
    printed = select(func.count()).where(paper_sheets.c.paper_id == papers.c.id).scalar_subquery()
    state = case(
        (papers.c.id.is_(None), PaperState.NO_PAPER.value),
        (sittings.c.absent, PaperState.ABSENT.value),
        ((entered > 0) & (entered >= printed), PaperState.ENTERED.value),
        else_=PaperState.TO_ENTER.value,
    )
    sits = sittings.c.assignment_id == exam.assignment.id
    return (
        select(enrolments, *papers.c["code", "is_spare"])
        .add_columns(entered.label("entered"), state.label("state"))
        .outerjoin_from(enrolments, sittings, sits & (sittings.c.enrolment_id == enrolments.c.id))
        .outerjoin(papers, papers.c.id == sittings.c.paper_id)
        .where(enrolments.c.course_id == exam.access.course.id, IS_CURRENT_STUDENT)
        .where(~enrolments.c.is_test | papers.c.id.is_not(None))
    )


def _sitting(row: Any) -> Sitting:
    student = from_row(Member, row)
    return Sitting(student, row.code, bool(row.is_spare), row.entered, PaperState(row.state))
