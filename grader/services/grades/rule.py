"""A student's record on an assignment, and the one rule that derives a grade from it.

Every page, export and LMS passback gets its grades from `derive_grade`.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select

from grader.services.assignments.deadlines import NO_EXTENSION, Extension, Terms, terms_of
from grader.services.assignments.model import AssignedProblem, Assignment, Policy
from grader.services.attempts.marks import IS_CURRENT_MARK
from grader.services.base.refusals import StaleRead
from grader.storage.statements import Prebuilt, upsert
from grader.storage.tables import assignments, attempts, marks, standings

# Records


class ScoredAttempt(NamedTuple):
    """An attempt and its current score, which is None while it is unmarked."""

    id: int
    problem_id: int
    submitted_at: datetime
    digest: str
    score: float | None


class Announced(NamedTuple):
    """A grade as it was last written to the feed."""

    points: float | None = None
    out_of: float | None = None
    excused: bool = False


NEVER_ANNOUNCED = Announced()


@dataclass(frozen=True)
class Record:
    enrolment_id: int
    # In the order in which they were stored.
    attempts: tuple[ScoredAttempt, ...] = ()
    extension: Extension = NO_EXTENSION
    excused: bool = False
    override: float | None = None
    override_reason: str | None = None
    announced: Announced = NEVER_ANNOUNCED

    def attempts_at(self, problem_id: int) -> list[ScoredAttempt]:
        return [attempt for attempt in self.attempts if attempt.problem_id == problem_id]

    def latest_at(self, problem_id: int) -> ScoredAttempt | None:
        """By time of arrival, since different workers may have stored attempts out of order."""
        theirs = self.attempts_at(problem_id)
        return max(theirs, key=lambda attempt: (attempt.submitted_at, attempt.id), default=None)

    def attempts_used(self, problem_id: int) -> int:
        """An attempt that we failed to mark costs the student nothing."""
        return sum(attempt.score is not None for attempt in self.attempts_at(problem_id))


def load_records(
    connection: Connection, assignment_id: int, enrolment_ids: Sequence[int]
) -> dict[int, Record]:
    """A record for each of up to a few hundred enrolments, even for one who has done nothing."""
    scored = defaultdict(list)
    theirs = select(attempts.c.enrolment_id, *_SCORED).join_from(attempts, marks, IS_CURRENT_MARK)
    theirs = theirs.where(
        attempts.c.assignment_id == assignment_id, attempts.c.enrolment_id.in_(enrolment_ids)
    )
    # Sorting in the index's order keeps the query planner from scanning the whole class.
    for row in connection.execute(
        theirs.order_by(*attempts.c["enrolment_id", "assignment_id", "id"])
    ):
        scored[row.enrolment_id].append(ScoredAttempt(*row[1:]))
    query = select(standings).where(
        standings.c.assignment_id == assignment_id, standings.c.enrolment_id.in_(enrolment_ids)
    )
    found = {
        row.enrolment_id: _record(row, scored[row.enrolment_id])
        for row in connection.execute(query)
    }
    return {who: found.get(who) or Record(who) for who in enrolment_ids}


def load_record(connection: Connection, assignment_id: int, enrolment_id: int) -> Record:
    who = {"assignment_id": assignment_id, "enrolment_id": enrolment_id}
    standing = _STANDING.first(connection, **who)
    if standing is None:
        return Record(enrolment_id)
    return _record(standing, _scored(_HISTORY.all(connection, **who)))


def lock_record(connection: Connection, assignment: Assignment, enrolment_id: int) -> Record:
    """Keep others from changing this grade until the transaction ends. The standing must exist.

    Raises StaleRead if the assignment has been edited since it was loaded.
    """
    who = {"assignment_id": assignment.id, "enrolment_id": enrolment_id}
    standing = _LOCK.first(connection, **who)
    # This is a second query, because the first cannot see rows added while it waited for the lock.
    rows = _HISTORY.all(connection, **who)
    if standing is None or rows[0].revision != assignment.revision:
        raise StaleRead
    return _record(standing, _scored(rows))


def ensure_standing(connection: Connection, assignment_id: int, enrolment_id: int) -> None:
    new = upsert(connection.dialect, standings).on_conflict_do_nothing()
    connection.execute(new, {"assignment_id": assignment_id, "enrolment_id": enrolment_id})


def _scored(history: Sequence[Any]) -> list[ScoredAttempt]:
    return sorted(ScoredAttempt(*row[1:]) for row in history if row.id is not None)


def _record(standing: Any, scored: Sequence[ScoredAttempt]) -> Record:
    return Record(
        standing.enrolment_id,
        tuple(scored),
        Extension(standing.due, standing.closes, standing.extra_attempts),
        standing.excused,
        standing.override,
        standing.override_reason,
        Announced(standing.announced_points, standing.announced_out_of, standing.announced_excused),
    )


_SCORED = (*attempts.c["id", "problem_id", "submitted_at", "digest"], marks.c.score)
_ONE_STANDING = select(standings).where(
    standings.c.assignment_id == bindparam("assignment_id"),
    standings.c.enrolment_id == bindparam("enrolment_id"),
)
_STANDING = Prebuilt(_ONE_STANDING)
_LOCK = Prebuilt(_ONE_STANDING.with_for_update())
_HISTORY = Prebuilt(
    select(assignments.c.revision, *_SCORED)
    .outerjoin_from(
        assignments,
        attempts,
        (attempts.c.assignment_id == assignments.c.id)
        & (attempts.c.enrolment_id == bindparam("enrolment_id")),
    )
    .outerjoin(marks, IS_CURRENT_MARK)
    .where(assignments.c.id == bindparam("assignment_id"))
)


# The rule


# Enough to hide the noise of binary fractions, and far finer than any gradebook.
_DECIMALS = 10


class GradeStatus(StrEnum):
    MISSING = "missing"
    UNMARKED = "unmarked"  # there are attempts, but none could be marked yet
    GRADED = "graded"
    OVERRIDDEN = "overridden"
    EXCUSED = "excused"


@dataclass(frozen=True)
class ProblemGrade:
    """`attempt_id` is the attempt that counts, and `late` says whether that one was late."""

    slug: str
    points: float | None
    out_of: float
    attempts_used: int
    attempt_id: int | None
    late: bool


@dataclass(frozen=True)
class Grade:
    """`points` is None when missing, unmarked or excused. Zero is a grade like any other."""

    points: float | None
    out_of: float
    status: GradeStatus
    late: bool
    problems: tuple[ProblemGrade, ...]


@dataclass(frozen=True)
class AttemptGrade:
    """What one attempt earns, whether or not it is the one that counts.

    `penalty` is the share that it loses for being late, and `deduction` is that in points.
    """

    deadline: datetime | None
    penalty: float
    deduction: float | None
    points: float | None
    out_of: float


def penalty_at(policy: Policy, terms: Terms, moment: datetime) -> float:
    return policy.late_penalty if terms.is_late(moment) else 0.0


def grade_attempt(
    policy: Policy, terms: Terms, out_of: float, submitted_at: datetime, score: float | None
) -> AttemptGrade:
    deadline, penalty = terms.due or terms.closes, penalty_at(policy, terms, submitted_at)
    if score is None:
        return AttemptGrade(deadline, penalty, None, None, out_of)
    deduction, points = (round(score * part * out_of, _DECIMALS) for part in (penalty, 1 - penalty))
    return AttemptGrade(deadline, penalty, deduction, points, out_of)


def derive_grade(assignment: Assignment, record: Record) -> Grade:
    """A grade does not depend on the current time, so it changes only when something is written."""
    terms = terms_of(assignment, record.extension)
    problems = tuple(_problem_grade(assignment, terms, p, record) for p in assignment.problems)
    earned = [problem.points for problem in problems if problem.points is not None]
    if record.excused:
        points, status = None, GradeStatus.EXCUSED
    elif record.override is not None:
        points, status = record.override, GradeStatus.OVERRIDDEN
    elif earned:
        points, status = round(sum(earned), _DECIMALS), GradeStatus.GRADED
    else:
        points, status = None, GradeStatus.UNMARKED if record.attempts else GradeStatus.MISSING
    return Grade(points, assignment.points, status, any(p.late for p in problems), problems)


def _problem_grade(
    assignment: Assignment, terms: Terms, problem: AssignedProblem, record: Record
) -> ProblemGrade:
    shares = [
        (attempt.score * (1 - penalty_at(assignment, terms, attempt.submitted_at)), attempt)
        for attempt in record.attempts_at(problem.id)
        if attempt.score is not None
    ]
    if not shares:
        return ProblemGrade(problem.slug, None, problem.points, 0, None, False)
    if assignment.keep == "best":
        share, attempt = max(shares, key=lambda pair: pair[0])
    else:
        share, attempt = max(shares, key=lambda pair: (pair[1].submitted_at, pair[1].id))
    late = terms.is_late(attempt.submitted_at)
    points = share * problem.points
    return ProblemGrade(
        problem.slug, round(points, _DECIMALS), problem.points, len(shares), attempt.id, late
    )
