"""Everything about one student that bears on their grade for one assignment."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select

from grader.services.assignments.model import Assignment
from grader.services.assignments.store import Overtaken
from grader.services.assignments.terms import NO_EXTENSION, Extension
from grader.services.attempts.marks import IS_CURRENT_MARK
from grader.storage.statements import Prebuilt, upsert
from grader.storage.tables import assignments, attempts, marks, standings

_BATCH = 500


class Scored(NamedTuple):
    """An attempt and its current score, which is None while it is unmarked."""

    id: int
    problem_id: int
    submitted_at: datetime
    digest: str
    score: float | None


class Announced(NamedTuple):
    """What the feed last said of a grade."""

    points: float | None = None
    out_of: float | None = None
    excused: bool = False


NEVER_ANNOUNCED = Announced()


@dataclass(frozen=True)
class Record:
    enrolment_id: int
    # In the order in which they were stored.
    attempts: tuple[Scored, ...] = ()
    extension: Extension = NO_EXTENSION
    excused: bool = False
    override: float | None = None
    override_reason: str | None = None
    announced: Announced = NEVER_ANNOUNCED

    def attempts_at(self, problem_id: int) -> list[Scored]:
        return [attempt for attempt in self.attempts if attempt.problem_id == problem_id]

    def attempts_used(self, problem_id: int) -> int:
        """An attempt that we failed to mark costs the student nothing."""
        return sum(attempt.score is not None for attempt in self.attempts_at(problem_id))


def batches(enrolment_ids: Sequence[int], size: int = _BATCH) -> Iterator[Sequence[int]]:
    """By default, pieces that are small enough for `load_records`."""
    for start in range(0, len(enrolment_ids), size):
        yield enrolment_ids[start : start + size]


def load_records(
    connection: Connection, assignment_id: int, enrolment_ids: Sequence[int]
) -> dict[int, Record]:
    """A record for each of up to a few hundred enrolments, even for one who has done nothing."""
    scored = defaultdict(list)
    theirs = select(attempts.c.enrolment_id, *_SCORED).join_from(attempts, marks, IS_CURRENT_MARK)
    theirs = theirs.where(
        attempts.c.assignment_id == assignment_id, attempts.c.enrolment_id.in_(enrolment_ids)
    )
    # Ordered as the index is, so that neither database is tempted to read the whole class.
    for row in connection.execute(
        theirs.order_by(*attempts.c["enrolment_id", "assignment_id", "id"])
    ):
        scored[row.enrolment_id].append(Scored(*row[1:]))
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

    Raises Overtaken if the assignment has been edited since it was loaded.
    """
    who = {"assignment_id": assignment.id, "enrolment_id": enrolment_id}
    standing = _LOCK.first(connection, **who)
    # A statement of its own: one that waited for a lock does not see what was added meanwhile.
    rows = _HISTORY.all(connection, **who)
    if standing is None or rows[0].revision != assignment.revision:
        raise Overtaken
    return _record(standing, _scored(rows))


def ensure_standing(connection: Connection, assignment_id: int, enrolment_id: int) -> None:
    new = upsert(connection.dialect, standings).on_conflict_do_nothing()
    connection.execute(new, {"assignment_id": assignment_id, "enrolment_id": enrolment_id})


def _scored(history: Sequence[Any]) -> list[Scored]:
    return sorted(Scored(*row[1:]) for row in history if row.id is not None)


def _record(standing: Any, scored: Sequence[Scored]) -> Record:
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
