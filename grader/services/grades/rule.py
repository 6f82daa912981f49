"""The one rule that derives a grade from a student's record.

Every page, export and LMS passback gets its grades from `derive_grade`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from grader.sdk.questions import Question
from grader.services.assignments.deadlines import (
    Terms,
)
from grader.services.assignments.model import AssignedProblem, Assignment, Policy
from grader.services.grades.records import Record, Words
from grader.services.grades.summaries import (
    ScoredAttempt,
)

# Enough to hide the noise of binary fractions, and far finer than any gradebook.
_DECIMALS = 10
# The part of a problem's points that an attempt earns.
_Share = tuple[float, ScoredAttempt]


class GradeStatus(StrEnum):
    MISSING = "missing"
    UNMARKED = "unmarked"  # there are attempts, but none could be marked yet
    INCOMPLETE = "incomplete"  # there are words that await marking
    GRADED = "graded"
    OVERRIDDEN = "overridden"
    EXCUSED = "excused"


@dataclass(frozen=True)
class QuestionGrade:
    """`answer_id` is the answer that counts. `points` is None if there is none, or it `waits`."""

    slug: str
    points: float | None
    out_of: float
    waits: bool = False
    answer_id: int | None = None
    late: bool = False

    @property
    def is_unanswered(self) -> bool:
        return self.points is None and not self.waits


@dataclass(frozen=True)
class ProblemGrade:
    """`attempt_id` is the attempt that counts, and `late` says whether any work that counts is.

    `points` is for numbers and words together, and is None while words await marking.
    """

    slug: str
    points: float | None
    out_of: float
    attempts_used: int
    attempt_id: int | None
    late: bool
    for_numbers: float | None = None
    questions: tuple[QuestionGrade, ...] = ()

    @property
    def incomplete(self) -> bool:
        return any(question.waits for question in self.questions)

    @property
    def so_far(self) -> float | None:
        """The points for all that has been marked."""
        return _total([self.for_numbers, *(question.points for question in self.questions)])


@dataclass(frozen=True)
class Grade:
    """`points` is None when missing, unmarked, incomplete or excused. Zero is a grade."""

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
    terms = record.terms(assignment)
    problems = tuple(_problem_grade(assignment, terms, p, record) for p in assignment.problems)
    earned = _total([problem.points for problem in problems])
    if record.excused:
        points, status = None, GradeStatus.EXCUSED
    elif record.override is not None:
        points, status = record.override, GradeStatus.OVERRIDDEN
    elif any(problem.incomplete for problem in problems):
        points, status = None, GradeStatus.INCOMPLETE
    elif earned is not None:
        points, status = earned, GradeStatus.GRADED
    else:
        points, status = None, GradeStatus.UNMARKED if record.attempts else GradeStatus.MISSING
    return Grade(points, assignment.points, status, any(p.late for p in problems), problems)


def released_grade(assignment: Assignment, record: Record) -> Grade:
    """The grade as students, an LMS and integrations get it: empty while marks are hidden."""
    if not assignment.marks_hidden:
        return derive_grade(assignment, record)
    status = GradeStatus.UNMARKED if record.attempts else GradeStatus.MISSING
    return replace(derive_grade(assignment, Record(record.enrolment_id)), status=status)


def _problem_grade(
    assignment: Assignment, terms: Terms, problem: AssignedProblem, record: Record
) -> ProblemGrade:
    numbers = _numbers_grade(assignment, terms, problem, record)
    if not problem.questions:
        return numbers
    words = [each for each in record.words if each.problem_id == problem.id]
    questions = tuple(_question_grade(assignment, terms, q, words) for q in problem.questions)
    late = numbers.late or any(question.late for question in questions)
    whole = replace(numbers, out_of=problem.out_of, late=late, questions=questions)
    return replace(whole, points=None if whole.incomplete else whole.so_far)


def _question_grade(
    policy: Policy, terms: Terms, question: Question, words: Sequence[Words]
) -> QuestionGrade:
    sent = [each for each in words if each.question == question.slug]
    rivals = [each for each in (sent if policy.keeps_best else sent[-1:]) if not each.is_blank]
    # No mark could change what a question of no points earns, so no grade waits for one.
    waits = question.points > 0 and any(each.ticked is None for each in rivals)
    earned = [
        (words_points(question, each.ticked, penalty_at(policy, terms, each.submitted_at)), each)
        for each in rivals
        if each.ticked is not None
    ]
    if waits or not earned:
        return QuestionGrade(question.slug, None, question.points, waits)
    points, counted = max(earned, key=lambda pair: pair[0])
    late = terms.is_late(counted.submitted_at)
    return QuestionGrade(question.slug, points, question.points, False, counted.id, late)


def words_points(question: Question, ticked: Sequence[str], penalty: float) -> float:
    return round(question.points_for(ticked) * (1 - penalty), _DECIMALS)


def _total(parts: Sequence[float | None]) -> float | None:
    earned = [points for points in parts if points is not None]
    return round(sum(earned), _DECIMALS) if earned else None


def _numbers_grade(
    assignment: Assignment, terms: Terms, problem: AssignedProblem, record: Record
) -> ProblemGrade:
    shares = [
        (attempt.score * (1 - penalty_at(assignment, terms, attempt.submitted_at)), attempt)
        for attempt in record.attempts_at(problem.id)
        if attempt.score is not None
    ]
    if not shares:
        return ProblemGrade(problem.slug, None, problem.points, 0, None, False)
    if assignment.keeps_best:
        share, attempt = max(shares, key=lambda pair: pair[0])
    else:
        share, attempt = max(_since_last_sent(shares), key=lambda pair: pair[0])
    late = terms.is_late(attempt.submitted_at)
    points = round(share * problem.points, _DECIMALS)
    used = record.attempts_used(problem.id)
    return ProblemGrade(problem.slug, points, problem.points, used, attempt.id, late, points)


def _since_last_sent(shares: Sequence[_Share]) -> Sequence[_Share]:
    """The last attempt that the student chose to send, and any that were collected after it.

    Collected answers may be half changed, so they replace that attempt only if they earn more.
    """
    in_order = sorted(shares, key=lambda pair: pair[1].arrival)
    sent = [place for place, (_, attempt) in enumerate(in_order) if attempt.collected_at is None]
    return in_order[max(sent, default=0) :]
