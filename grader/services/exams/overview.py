"""The class at an exam: who has which paper, and which are still to enter."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import case, func, select

from grader.services.base.checks import choice_fault, refuse, text_fault
from grader.services.base.paging import FIRST_PAGE, Page, Paging, Query
from grader.services.base.rights import Caller
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.exams.papers import PAPERS, Exam, ExamAddress, open_exam
from grader.services.people.roster import IS_CURRENT_STUDENT, Member, is_mentioned
from grader.services.people.sections import in_section
from grader.storage.tables import (
    attempts,
    enrolments,
    paper_entries,
    paper_sheets,
    papers,
    sittings,
)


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
