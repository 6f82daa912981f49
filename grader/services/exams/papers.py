"""Opens an exam, and finds its papers.

A paper has a code and numbers of its own, and a sitting says which student wrote on it. So a spare,
or a paper with a neighbour's name, can be given to anyone afterwards.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, select

from grader.errors import Message
from grader.services.assignments.model import Assignment, find_assignment
from grader.services.attempts.store import digest
from grader.services.base.audit import audit
from grader.services.base.refusals import Conflict, NotFound, StaleRead
from grader.services.base.rights import Access, Caller, Right, authorize
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.coursework.worksheets import Worksheet
from grader.services.exams.codes import as_code
from grader.services.people.roster import Member
from grader.storage.tables import assignments, enrolments, paper_sheets, papers, sittings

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
