"""A student's record on an assignment: all that their grade depends on, loaded and locked."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select, update

from grader.services.assignments.deadlines import (
    NO_EXTENSION,
    USUAL_SITUATION,
    Extension,
    Situation,
    Terms,
    terms_of,
)
from grader.services.assignments.model import Assignment, Policy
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
