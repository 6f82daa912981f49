"""A student's record on an assignment, and the one rule that derives a grade from it.

Every page, export and LMS passback gets its grades from `derive_grade`.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select, update

from grader.sdk.questions import Question
from grader.services.assignments.deadlines import (
    NO_EXTENSION,
    USUAL_SITUATION,
    Extension,
    Situation,
    Terms,
    terms_of,
)
from grader.services.assignments.model import AssignedProblem, Assignment, Policy
from grader.services.attempts.marks import IS_CURRENT_MARK, of_current_mark
from grader.services.base.refusals import StaleRead
from grader.services.grades.summaries import (
    ATTEMPTS_BETWEEN_SUMMARIES,
    NO_SUMMARY,
    ScoredAttempt,
    Summary,
)
from grader.storage.statements import Prebuilt, upsert
from grader.storage.tables import (
    assignments,
    attempts,
    enrolments,
    marks,
    standings,
    written_answers,
)

# Records


class Words(NamedTuple):
    """An answer in words. `ticked` names the rubric's items, and is None until it is marked."""

    id: int
    problem_id: int
    question: str
    submitted_at: datetime
    is_blank: bool
    ticked: Sequence[str] | None


class Announced(NamedTuple):
    """A grade as it was last written to the feed. An incomplete one has only `out_of`."""

    points: float | None = None
    out_of: float | None = None
    excused: bool = False


NEVER_ANNOUNCED = Announced()


@dataclass(frozen=True)
class Record:
    enrolment_id: int
    # In the order in which they were stored, without those that `summary` leaves out.
    attempts: tuple[ScoredAttempt, ...] = ()
    extension: Extension = NO_EXTENSION
    excused: bool = False
    override: float | None = None
    override_reason: str | None = None
    announced: Announced = NEVER_ANNOUNCED
    # In the order in which they were sent.
    words: tuple[Words, ...] = ()
    situation: Situation = USUAL_SITUATION
    summary: Summary = NO_SUMMARY

    def terms(self, policy: Policy) -> Terms:
        return terms_of(policy, self.extension, self.situation)

    @property
    def first_sent_at(self) -> datetime | None:
        times = [each.submitted_at for each in self.attempts]
        return min(times + [each.submitted_at for each in self.words], default=None)

    def attempts_at(self, problem_id: int) -> list[ScoredAttempt]:
        return [attempt for attempt in self.attempts if attempt.problem_id == problem_id]

    def latest_at(self, problem_id: int) -> ScoredAttempt | None:
        return max(self.attempts_at(problem_id), key=lambda attempt: attempt.arrival, default=None)

    def attempts_used(self, problem_id: int, by: datetime | None = None) -> int:
        """An attempt that we failed to mark costs the student nothing.

        Answers that arrived in time may wait for a worker until their quiz has been collected.
        With the time of their arrival as `by`, that collection does not take their attempt.
        """
        return self.summary.left_out.get(problem_id, 0) + sum(
            attempt.score is not None and not (by and (attempt.collected_at or by) > by)
            for attempt in self.attempts_at(problem_id)
        )


def load_records(
    connection: Connection, assignment_id: int, enrolment_ids: Sequence[int]
) -> dict[int, Record]:
    """Records with every attempt, for up to a few hundred enrolments, even those with no work."""
    scored = defaultdict(list)
    columns = (*_ATTEMPT, of_current_mark("score"), attempts.c.collected_at)
    theirs = select(attempts.c.enrolment_id, *columns).where(
        attempts.c.assignment_id == assignment_id, attempts.c.enrolment_id.in_(enrolment_ids)
    )
    # Sorting in the index's order keeps the query planner from scanning the whole class.
    for row in connection.execute(
        theirs.order_by(*attempts.c["enrolment_id", "assignment_id", "id"])
    ):
        scored[row.enrolment_id].append(ScoredAttempt(*row[1:]))
    query = _STANDINGS.where(enrolments.c.id.in_(enrolment_ids))
    rows = connection.execute(query, {"assignment_id": assignment_id}).all()
    words = load_words(connection, assignment_id, [row.who for row in rows if row.has_words])
    found = {row.who: _record(row, scored[row.who], words[row.who]) for row in rows}
    return {who: found.get(who) or Record(who) for who in enrolment_ids}


def load_record(connection: Connection, assignment_id: int, enrolment_id: int) -> Record:
    """It may leave out attempts that cannot count. `load_records` gives them all."""
    who = {"assignment_id": assignment_id, "enrolment_id": enrolment_id}
    standing = _STANDING.first(connection, **who)
    if standing is None:
        return Record(enrolment_id)
    if standing.enrolment_id is None:
        return _record(standing, (), ())
    return _with_history(connection, standing)[0]


def lock_record(connection: Connection, assignment: Assignment, enrolment_id: int) -> Record:
    """Keep others from changing this grade until the transaction ends. The standing must exist.

    Raises StaleRead if the assignment has been edited since it was loaded.
    """
    standing = _LOCK.first(connection, assignment_id=assignment.id, enrolment_id=enrolment_id)
    if standing is None:
        raise StaleRead
    # This is a second query, because the first cannot see rows added while it waited for the lock.
    record, revision = _with_history(connection, standing)
    if revision != assignment.revision:
        raise StaleRead
    return record


def renew_summary(connection: Connection, assignment_id: int, record: Record) -> None:
    """Write a new summary if one is due. The record must be locked, and hold every new attempt."""
    later = record.attempts[len(record.summary.attempts) :]
    if len(later) >= ATTEMPTS_BETWEEN_SUMMARIES:
        summary = record.summary.extended(later).to_json()
        _SUMMARISE.all(
            connection, assignment=assignment_id, who=record.enrolment_id, summary=summary
        )


def load_words(
    connection: Connection, assignment_id: int, enrolment_ids: Sequence[int]
) -> defaultdict[int, list[Words]]:
    found: defaultdict[int, list[Words]] = defaultdict(list)
    if enrolment_ids:
        for row in connection.execute(_WORDS, {"assignment": assignment_id, "who": enrolment_ids}):
            found[row.enrolment_id].append(Words._make(row[1:]))
    return found


def ensure_standing(connection: Connection, assignment_id: int, enrolment_id: int) -> None:
    new = upsert(connection.dialect, standings).on_conflict_do_nothing()
    connection.execute(new, {"assignment_id": assignment_id, "enrolment_id": enrolment_id})


def _with_history(connection: Connection, standing: Any) -> tuple[Record, str | None]:
    """The record, and the assignment's revision."""
    summary = Summary.from_json(standing.summary) if standing.summary else NO_SUMMARY
    who = {"assignment_id": standing.assignment_id, "enrolment_id": standing.enrolment_id}
    rows = _HISTORY.all(connection, **who, after=summary.through)
    later = sorted(ScoredAttempt(*row[1:]) for row in rows if row.id is not None)
    words = _words_of(connection, standing)
    record = _record(standing, (*summary.attempts, *later), words, summary)
    return record, rows[0].revision if rows else None


def _words_of(connection: Connection, standing: Any) -> Sequence[Words]:
    if not standing.has_words:
        return ()
    who = standing.enrolment_id
    return load_words(connection, standing.assignment_id, [who])[who]


def extension_in(row: Any) -> Extension:
    """The row has the columns of `standings`, which are all null if the student has none."""
    return Extension(row.due, row.closes, row.extra_attempts or 0, row.extra_minutes or 0)


def situation_in(row: Any) -> Situation:
    return Situation(row.started_at, row.finished_at, row.extra_time or 0, row.section)


def _record(
    standing: Any,
    scored: Sequence[ScoredAttempt],
    words: Sequence[Words],
    summary: Summary = NO_SUMMARY,
) -> Record:
    if standing.enrolment_id is None:
        return Record(standing.who, situation=situation_in(standing))
    return Record(
        standing.enrolment_id,
        tuple(scored),
        extension_in(standing),
        standing.excused,
        standing.override,
        standing.override_reason,
        Announced(standing.announced_points, standing.announced_out_of, standing.announced_excused),
        words=tuple(words),
        situation=situation_in(standing),
        summary=summary,
    )


_ATTEMPT = attempts.c["id", "problem_id", "submitted_at", "digest"]
_SCORED = (*_ATTEMPT, marks.c.score, attempts.c.collected_at)
_WORDS = (
    select(
        *written_answers.c["enrolment_id", "id", "problem_id", "question", "submitted_at"],
        written_answers.c.text.is_not_distinct_from(""),
        written_answers.c.ticked,
    )
    .where(
        written_answers.c.assignment_id == bindparam("assignment"),
        written_answers.c.enrolment_id.in_(bindparam("who")),
    )
    .order_by(*written_answers.c["submitted_at", "id"])
)
# A student's terms also depend on their enrolment, even before they have a standing.
_WITH_ENROLMENT = select(
    standings, enrolments.c.id.label("who"), *enrolments.c["extra_time", "section"]
)
_IS_THEIRS = (standings.c.enrolment_id == enrolments.c.id) & (
    standings.c.assignment_id == bindparam("assignment_id")
)
_IS_STUDENT = enrolments.c.id == bindparam("enrolment_id")
_STANDINGS = _WITH_ENROLMENT.outerjoin_from(enrolments, standings, _IS_THEIRS)
_STANDING = Prebuilt(_STANDINGS.where(_IS_STUDENT))
_LOCK = Prebuilt(
    _WITH_ENROLMENT.join_from(enrolments, standings, _IS_THEIRS)
    .where(_IS_STUDENT)
    .with_for_update(of=standings)
)
_HISTORY = Prebuilt(
    select(assignments.c.revision, *_SCORED)
    .outerjoin_from(
        assignments,
        attempts,
        (attempts.c.assignment_id == assignments.c.id)
        & (attempts.c.enrolment_id == bindparam("enrolment_id"))
        & (attempts.c.id > bindparam("after")),
    )
    .outerjoin(marks, IS_CURRENT_MARK)
    .where(assignments.c.id == bindparam("assignment_id"))
)
_SUMMARISE = Prebuilt(
    update(standings).where(
        standings.c.assignment_id == bindparam("assignment"),
        standings.c.enrolment_id == bindparam("who"),
    )
)


# The rule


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
