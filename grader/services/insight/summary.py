"""For each problem: where students go wrong, how they score, and who needs help."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import Any

from sqlalchemy import Connection, select

from grader.services.assignments.model import AssignedProblem, Assignment, find_assignment
from grader.services.attempts.marks import final_status, first_error, of_current_mark
from grader.services.base.paging import batches
from grader.services.base.rights import Caller, Right, authorize
from grader.services.base.site import Site
from grader.services.grades.records import Record, load_records
from grader.services.grades.rule import derive_grade
from grader.services.people.roster import IS_CURRENT_STUDENT
from grader.services.people.sections import in_section
from grader.storage.tables import attempts, enrolments, worksheets

Usernames = Mapping[int, str]
# How many students' whole attempts or worksheets are in memory at a time.
STUDENTS_HELD = 100


# Reading a class's work


def real_students(connection: Connection, course_id: int, section: str | None = None) -> Usernames:
    """Usernames by enrolment, without dropped students or an LMS's test student."""
    query = select(*enrolments.c["id", "username"]).where(
        enrolments.c.course_id == course_id,
        IS_CURRENT_STUDENT,
        ~enrolments.c.is_test,
        in_section(connection, course_id, section),
    )
    return {row.id: row.username for row in connection.execute(query.order_by(enrolments.c.id))}


def marked_attempts(
    connection: Connection, assignment: Assignment, problem_id: int, students: Usernames
) -> Iterator[list[Any]]:
    """Each student's marked attempts, oldest first.

    An entry from paper that has been corrected is a typing error, and not the student's work.
    """
    of_mark = map(of_current_mark, ("score", "first_error", "steps"))
    query = (
        select(*attempts.c["id", "enrolment_id", "digest"], *of_mark)
        .where(attempts.c.assignment_id == assignment.id, attempts.c.problem_id == problem_id)
        .order_by(*attempts.c["enrolment_id", "assignment_id", "id"])
    )
    for batch in batches(list(students), STUDENTS_HELD):
        theirs: dict[int, list[Any]] = {}
        for row in connection.execute(query.where(attempts.c.enrolment_id.in_(batch))):
            if row.score is not None:
                theirs.setdefault(row.enrolment_id, []).append(row)
        yield from (rows[-1:] if assignment.on_paper else rows for rows in theirs.values())


# The summary


STUCK_AFTER = 3  # attempts without full marks
BANDS = 10


@dataclass(frozen=True)
class StepCounts:
    """How students did on a step at their first attempt, before any feedback."""

    name: str
    voided: bool
    first_errors: int
    correct: int
    original_errors: int
    inherited_errors: int
    missing: int


@dataclass(frozen=True)
class ScoreDistribution:
    """The scores of the attempts that count, before any late penalty.

    `bands` counts them by tenths, and the last band includes full marks.
    """

    mean: float | None
    median: float | None
    full_marks: int
    bands: tuple[int, ...]


@dataclass(frozen=True)
class Stuck:
    username: str
    attempts: int
    best_score: float
    attempt_id: int
    first_error: str | None


@dataclass(frozen=True)
class NotStarted:
    username: str
    opened: bool


@dataclass(frozen=True)
class ProblemInsight:
    slug: str
    exercise: str
    students: int
    attempted: int
    attempts: int
    unmarked: int
    steps: tuple[StepCounts, ...]
    # How many students made each mistake in any attempt, commonest first.
    mistakes: Mapping[str, int]
    scores: ScoreDistribution
    stuck: tuple[Stuck, ...]
    not_started: tuple[NotStarted, ...]


def assignment_insight(
    site: Site, caller: Caller, course: str, slug: str, section: str | None = None
) -> list[ProblemInsight]:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_WORK)
        assignment = find_assignment(site, connection, access.course.id, slug)
        if caller.is_integration:
            assignment.require_released()
        students = real_students(connection, access.course.id, section)
        records: dict[int, Record] = {}
        for batch in batches(list(students), STUDENTS_HELD):
            records |= load_records(connection, assignment.id, batch)
        counted = _counted_scores(assignment, records.values())
        return [
            _insight(connection, assignment, problem, students, records, counted[problem.id])
            for problem in assignment.problems
        ]


def _insight(
    connection: Connection,
    assignment: Assignment,
    problem: AssignedProblem,
    students: Usernames,
    records: Mapping[int, Record],
    scores: Sequence[float],
) -> ProblemInsight:
    statuses = defaultdict[str, Counter[str]](Counter)
    first_errors, mistakes, stuck = Counter[str | None](), Counter[str](), []
    for theirs in marked_attempts(connection, assignment, problem.id, students):
        first, who = theirs[0], theirs[0].enrolment_id
        first_errors[first_error(first.steps, problem.voided)] += 1
        for name, step in first.steps.items():
            statuses[name][final_status(step)] += 1
        counted = (
            s for row in theirs for name, s in row.steps.items() if name not in problem.voided
        )
        mistakes.update({step["mistake"] for step in counted} - {None})
        if _is_stuck(assignment, records[who], theirs):
            best, last = max(row.score for row in theirs), theirs[-1]
            error = first_error(last.steps, problem.voided)
            stuck.append(Stuck(students[who], len(theirs), best, last.id, error))
    tried = [record.attempts_at(problem.id) for record in records.values()]
    return ProblemInsight(
        slug=problem.slug,
        exercise=problem.exercise,
        students=len(students),
        attempted=sum(map(bool, tried)),
        attempts=sum(map(len, tried)),
        unmarked=sum(attempt.score is None for each in tried for attempt in each),
        steps=tuple(
            _step_counts(problem, name, first_errors[name], seen) for name, seen in statuses.items()
        ),
        mistakes=dict(sorted(mistakes.items(), key=lambda item: (-item[1], item[0]))),
        scores=_distribution(scores),
        stuck=tuple(stuck),
        not_started=_not_started(connection, problem, students, records),
    )


def _step_counts(
    problem: AssignedProblem, name: str, first_errors: int, seen: Counter[str]
) -> StepCounts:
    counts = (seen[status] for status in ("correct", "wrong", "follow_through", "missing"))
    return StepCounts(name, name in problem.voided, first_errors, *counts)


def _is_stuck(assignment: Assignment, record: Record, theirs: Sequence[Any]) -> bool:
    if record.excused or any(row.score == 1 for row in theirs):
        return False
    left = record.terms(assignment).attempts_left(len(theirs))
    return len(theirs) >= STUCK_AFTER or left == 0


def _counted_scores(assignment: Assignment, records: Iterable[Record]) -> dict[int, list[float]]:
    """The scores of the attempts that count, by the problem's id."""
    scores: dict[int, list[float]] = {problem.id: [] for problem in assignment.problems}
    for record in records:
        counted = {problem.attempt_id for problem in derive_grade(assignment, record).problems}
        for attempt in record.attempts:
            if attempt.id in counted:
                scores[attempt.problem_id].append(attempt.score or 0.0)
    return scores


def _distribution(scores: Sequence[float]) -> ScoreDistribution:
    bands = Counter(min(int(round(score * BANDS, 9)), BANDS - 1) for score in scores)
    return ScoreDistribution(
        mean=fmean(scores) if scores else None,
        median=median(scores) if scores else None,
        full_marks=scores.count(1),
        bands=tuple(bands[band] for band in range(BANDS)),
    )


def _not_started(
    connection: Connection,
    problem: AssignedProblem,
    students: Usernames,
    records: Mapping[int, Record],
) -> tuple[NotStarted, ...]:
    shown = select(worksheets.c.enrolment_id).where(worksheets.c.problem_id == problem.id)
    opened = set(connection.scalars(shown))
    return tuple(
        NotStarted(students[who], who in opened)
        for who, record in records.items()
        if not (record.excused or record.override is not None or record.attempts_at(problem.id))
    )
