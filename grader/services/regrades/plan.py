"""What a regrade was asked to do, and what it makes of one student's attempts."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from grader.services.assignments.model import Assignment
from grader.services.attempts.marks import Mark
from grader.services.grades.records import Record
from grader.services.grades.rule import derive_grade

# The first four count attempts, and the others count students.
COUNTS = ("remarked", "newly_marked", "kept_higher", "unfit", "raised", "lowered", "skipped")


@dataclass(frozen=True)
class Order:
    """A job's parameters. With a `step`, nothing is marked again: it is voided or restored."""

    apply: bool = False
    only_raise: bool = False
    problem: str | None = None
    step: str | None = None
    restored: bool | None = None
    # What a preview relied on, and the id of the last attempt when it began.
    fingerprint: str | None = None
    newest_attempt: int = 0
    # The id of the preview that this job applies.
    preview: int | None = None


@dataclass(frozen=True)
class Unfit:
    """An attempt that today's plugin cannot mark. It keeps its mark."""

    attempt_id: int
    problem: str
    cause: str


@dataclass(frozen=True)
class Verdict:
    """`marks` are those to add, by attempt. `record` is the student's record with them."""

    marks: Mapping[int, Mark]
    record: Record
    before: float | None
    after: float | None
    counts: Counter[str]


def judge(assignment: Assignment, order: Order, record: Record, new: Mapping[int, Mark]) -> Verdict:
    """`new` holds the marks that differ from the current ones."""
    accepted = _never_lower(assignment, record, new) if order.only_raise else new
    marked = _with_marks(record, accepted)
    before, after = (derive_grade(assignment, each).points for each in (record, marked))
    first = sum(attempt.score is None and attempt.id in accepted for attempt in record.attempts)
    # A void adds a mark even where the score must stay, so that later voids build on it.
    held = (
        sum(m.is_kept_higher for m in accepted.values()) if order.step and order.only_raise else 0
    )
    counts = Counter(
        remarked=len(accepted) - first - held,
        newly_marked=first,
        kept_higher=len(new) - len(accepted) + held,
    )
    if before != after:
        counts["lowered" if (after or 0) < (before or 0) else "raised"] += 1
    return Verdict(accepted, marked, before, after, counts)


def _never_lower(
    assignment: Assignment, record: Record, new: Mapping[int, Mark]
) -> dict[int, Mark]:
    accepted: dict[int, Mark] = {}
    # Newest first: where the last attempt counts, marking one can lower the grade by itself.
    for attempt in reversed(record.attempts):
        mark = new.get(attempt.id)
        if mark is None or (mark.score or 0) < (attempt.score or 0):
            continue
        tried = accepted | {attempt.id: mark}
        if attempt.score is not None or (
            _earned(assignment, _with_marks(record, tried))
            >= _earned(assignment, _with_marks(record, accepted))
        ):
            accepted = tried
    return accepted


def _earned(assignment: Assignment, record: Record) -> float:
    return sum(problem.points or 0 for problem in derive_grade(assignment, record).problems)


def _with_marks(record: Record, marks: Mapping[int, Mark]) -> Record:
    attempts = (
        attempt._replace(score=marks[attempt.id].score) if attempt.id in marks else attempt
        for attempt in record.attempts
    )
    return replace(record, attempts=tuple(attempts))
