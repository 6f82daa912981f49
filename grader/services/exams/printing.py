"""Makes an exam's papers, and draws their numbers.

Giving out codes is quick, and is done for a whole class at once. Drawing numbers is slow, so it is
done for a few papers at a time, as they are asked for. Both are safe to repeat.
"""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, exists, false, insert, select, update

from grader.errors import Message
from grader.services.assignments.model import AssignedProblem
from grader.services.attempts.marks import on_assignment
from grader.services.base.checks import range_fault, refuse
from grader.services.base.paging import batches
from grader.services.base.refusals import Conflict, StaleRead
from grader.services.base.rights import Caller, Right
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.coursework.worksheets import Worksheet, draw_worksheet, pose_worksheet
from grader.services.exams.codes import code_of
from grader.services.exams.papers import (
    Exam,
    ExamAddress,
    Paper,
    audit_exam,
    find_paper,
    lock_exam,
    open_exam,
    papers_where,
    sheets_of,
)
from grader.services.exercises import Posed
from grader.services.people.roster import IS_CURRENT_STUDENT
from grader.services.people.sections import in_section
from grader.storage.columns import LARGEST_ID
from grader.storage.statements import upsert
from grader.storage.tables import (
    attempts,
    enrolments,
    paper_sheets,
    papers,
    problems,
    sittings,
    standings,
    worksheets,
)

MAX_SPARES = 200  # at a time
PAPERS_A_BATCH = 10

# Giving out codes


@dataclass(frozen=True)
class Issue:
    """The papers that one action made, as the range of their ids. It is empty by default."""

    first: int = 1
    last: int = 0

    def __post_init__(self) -> None:
        refuse({name: range_fault(bound, 0, LARGEST_ID) for name, bound in vars(self).items()})


def issue_papers(
    site: Site,
    caller: Caller,
    address: ExamAddress,
    *,
    named: bool = True,
    section: str | None = None,
    spares: int = 0,
) -> Issue:
    """Make `spares` spare papers and, if `named`, one for each student who has none."""
    refuse({"spares": range_fault(spares, 0, MAX_SPARES)})
    while True:
        with suppress(StaleRead), site.database.write() as connection:
            exam = open_exam(site, connection, caller, address)
            lock_exam(connection, exam)
            students = _without_paper(connection, exam, section) if named else []
            made = add_papers(connection, exam, students, spares)
            if not made:
                return Issue()
            counts = {"papers": len(students), "spares": spares}
            audit_exam(site, connection, exam, "papers.made", counts)
            return Issue(made[0], made[-1])


def add_papers(
    connection: Connection, exam: Exam, enrolment_ids: Sequence[int], spares: int = 0
) -> list[int]:
    """Lock the exam first. Returns the ids of the new papers, in order."""
    of_exam = {"assignment_id": exam.assignment.id}
    kinds = [False] * len(enrolment_ids) + [True] * spares
    if not kinds:
        return []
    # A code follows from the id, which is known only once the row is there.
    rows = [{"code": secrets.token_hex(), "is_spare": is_spare} for is_spare in kinds]
    new = insert(papers).values(**of_exam, edition="").returning(*papers.c["id", "is_spare"])
    made = sorted(connection.execute(new, rows).all())
    connection.execute(
        update(papers).where(papers.c.id == bindparam("paper")),
        [{"paper": row.id, "code": code_of(row.id)} for row in made],
    )
    if enrolment_ids:
        named = zip(enrolment_ids, (row.id for row in made if not row.is_spare), strict=True)
        connection.execute(
            insert(sittings).values(of_exam),
            [{"enrolment_id": who, "paper_id": own, "named_paper_id": own} for who, own in named],
        )
        connection.execute(
            upsert(connection.dialect, standings).on_conflict_do_nothing(),
            [{**of_exam, "enrolment_id": who} for who in enrolment_ids],
        )
    return [row.id for row in made]


def _without_paper(connection: Connection, exam: Exam, section: str | None) -> Sequence[int]:
    course_id = exam.access.course.id
    has_one = exists().where(
        sittings.c.assignment_id == exam.assignment.id, sittings.c.enrolment_id == enrolments.c.id
    )
    query = select(enrolments.c.id).filter_by(course_id=course_id, is_test=False)
    query = query.where(IS_CURRENT_STUDENT, ~has_one, in_section(connection, course_id, section))
    return connection.scalars(query.order_by(enrolments.c.id)).all()


def discard_papers(site: Site, caller: Caller, address: ExamAddress) -> None:
    """Their codes stop working, and the problems can be edited freely again."""
    while True:
        with suppress(StaleRead), site.database.write() as connection:
            exam = open_exam(site, connection, caller, address)
            exam.access.require(Right.EDIT_ASSIGNMENTS)
            lock_exam(connection, exam)
            assignment = exam.assignment
            if connection.scalar(select(exists().where(on_assignment(assignment.id)))):
                raise Conflict(Message("Some papers have been entered, so none can be discarded."))
            its_own = select(problems.c.id).filter_by(assignment_id=assignment.id)
            connection.execute(delete(worksheets).where(worksheets.c.problem_id.in_(its_own)))
            gone = connection.execute(delete(papers).filter_by(assignment_id=assignment.id))
            if gone.rowcount:
                audit_exam(site, connection, exam, "papers.discarded", {"papers": gone.rowcount})
            return


# Choosing what to print


def choose_papers(
    site: Site,
    caller: Caller,
    address: ExamAddress,
    *,
    named: bool = True,
    section: str | None = None,
    issue: Issue | None = None,
) -> list[Paper]:
    """The students' papers if `named`, and those of `issue`. None stands for every free spare.

    They come in the order of the names, and then the spares.
    """
    with site.database.read() as connection:
        exam = open_exam(site, connection, caller, address)
        listed = IS_CURRENT_STUDENT & in_section(connection, exam.access.course.id, section)
        is_free = papers.c.is_spare & enrolments.c.id.is_(None)
        is_issued = papers.c.id.between(issue.first, issue.last) if issue else is_free
        chosen = (listed if named else false()) | (is_issued & (listed | is_free))
        found = papers_where(connection, exam, chosen)
    return sorted(found, key=_place_in_pile)


def _place_in_pile(paper: Paper) -> tuple[bool, str]:
    student = paper.student
    return student is None, (student.name or student.username).casefold() if student else ""


# Drawing numbers


@dataclass(frozen=True)
class PosedPaper:
    """A paper's problems on its own numbers, with their answer keys."""

    paper: Paper
    problems: Sequence[tuple[AssignedProblem, Posed]]


def prepare_papers(
    site: Site, caller: Caller, address: ExamAddress, codes: Sequence[str], *, renew: bool = True
) -> list[PosedPaper]:
    """Fix the numbers that these papers still lack, and give the papers ready to print.

    A key must match the paper in the TA's hand. So without `renew`, a paper that has numbers gains
    no problem that was added since.
    """
    with site.database.read() as connection:
        return [
            paper
            for batch in batches(codes, PAPERS_A_BATCH)
            for paper in _prepare(site, connection, caller, address, batch, renew)
        ]


def pose_paper(site: Site, exam: Exam, paper: Paper, sheets: Mapping[int, Worksheet]) -> PosedPaper:
    on_it = (problem for problem in exam.assignment.problems if problem.id in sheets)
    return PosedPaper(paper, [(p, pose_worksheet(site, p, sheets[p.id])) for p in on_it])


def _prepare(
    site: Site,
    connection: Connection,
    caller: Caller,
    address: ExamAddress,
    codes: Sequence[str],
    renew: bool,
) -> list[PosedPaper]:
    while True:
        with suppress(StaleRead):
            exam = open_exam(site, connection, caller, address)
            found = [find_paper(connection, exam, code) for code in codes]
            draw_sheets(site, connection, exam, [p for p in found if renew or not p.edition])
            sheets = sheets_of(connection, [paper.id for paper in found])
            return [pose_paper(site, exam, paper, sheets[paper.id]) for paper in found]


def draw_sheets(site: Site, connection: Connection, exam: Exam, found: Sequence[Paper]) -> None:
    """Runs its own transaction. Raises StaleRead if the exam was edited meanwhile."""
    ids = list({paper.id for paper in found})
    stored = sheets_of(connection, ids)
    drawn = [
        {"paper_id": paper_id, "problem_id": problem.id, **vars(_draw(site, problem, paper_id))}
        for paper_id in ids
        for problem in exam.assignment.problems
        if problem.id not in stored[paper_id]
    ]
    if not drawn and all(paper.edition == exam.edition for paper in found):
        return
    with site.database.transaction(connection):
        lock_exam(connection, exam)
        marked = update(papers).where(papers.c.id.in_(ids)).values(edition=exam.edition)
        if connection.execute(marked).rowcount < len(ids):
            raise StaleRead  # They have just been discarded.
        if drawn:
            new = upsert(connection.dialect, paper_sheets).on_conflict_do_nothing()
            connection.execute(new, drawn)
        copy_to_worksheets(site, connection, ids)


def copy_to_worksheets(site: Site, connection: Connection, paper_ids: Sequence[int]) -> None:
    """Give these papers' numbers to the students who have them, except where work is entered."""
    is_entered = exists().where(
        attempts.c.enrolment_id == sittings.c.enrolment_id,
        attempts.c.assignment_id == sittings.c.assignment_id,
        attempts.c.problem_id == paper_sheets.c.problem_id,
    )
    query = (
        select(sittings.c.enrolment_id, paper_sheets)
        .join_from(sittings, paper_sheets, paper_sheets.c.paper_id == sittings.c.paper_id)
        .where(sittings.c.paper_id.in_(paper_ids), ~is_entered)
    )
    for row in connection.execute(query).all():
        set_worksheet(site, connection, row.enrolment_id, row.problem_id, from_row(Worksheet, row))


def set_worksheet(
    site: Site, connection: Connection, enrolment_id: int, problem_id: int, sheet: Worksheet
) -> None:
    key = {"problem_id": problem_id, "enrolment_id": enrolment_id}
    new = upsert(connection.dialect, worksheets).values(**key, **vars(sheet), shown_at=site.clock())
    connection.execute(new.on_conflict_do_update(index_elements=list(key), set_=vars(sheet)))


def _draw(site: Site, problem: AssignedProblem, paper_id: int) -> Worksheet:
    """No enrolment has a negative id, so nobody can have seen these numbers online."""
    sheet = draw_worksheet(site, problem, -paper_id)
    pose_worksheet(site, problem, sheet)  # A broken exercise stops the printing here.
    return sheet
