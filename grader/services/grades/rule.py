"""The one rule that gives a grade. Every page, export and passback calls it."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from grader.services.assignments.model import AssignedProblem, Assignment, Policy
from grader.services.assignments.terms import Terms, terms_of
from grader.services.grades.records import Record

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
    """`attempt_id` names the attempt that counts, and `late` speaks of that one."""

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
    """It needs no clock, so a grade changes only when something is written."""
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
