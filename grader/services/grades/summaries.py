"""Keeps the cost of a submission flat, however many attempts came before it.

A standing may hold a summary of the student's attempts up to some id: those that could count under
any policy, and how many others there are. Only later attempts are then read. A summary is a cache.
`lock_standings` drops it, and whoever changes a mark or moves an attempt calls that first.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, Self

# A summary is rewritten after this many new attempts, so most students never have one.
ATTEMPTS_BETWEEN_SUMMARIES = 10


class ScoredAttempt(NamedTuple):
    """An attempt and its current score, which is None while it is unmarked."""

    id: int
    problem_id: int
    submitted_at: datetime
    digest: str
    score: float | None
    collected_at: datetime | None = None

    @property
    def arrival(self) -> tuple[datetime, int]:
        """The order of arrival. Different workers may have stored attempts in another."""
        return self.submitted_at, self.id


@dataclass(frozen=True)
class Summary:
    """`left_out` counts the marked attempts up to the id `through` that are not in `attempts`."""

    through: int = 0
    attempts: tuple[ScoredAttempt, ...] = ()
    left_out: Mapping[int, int] = field(default_factory=dict)  # by problem

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        time = datetime.fromisoformat
        attempts = (
            ScoredAttempt(number, problem, time(sent), digest, score, collected and time(collected))
            for number, problem, sent, digest, score, collected in stored["attempts"]
        )
        return cls(stored["through"], tuple(attempts), dict(stored["left_out"]))

    def to_json(self) -> dict[str, Any]:
        attempts = [
            [cell.isoformat() if isinstance(cell, datetime) else cell for cell in attempt]
            for attempt in self.attempts
        ]
        return {"through": self.through, "attempts": attempts, "left_out": [*self.left_out.items()]}

    def extended(self, later: Sequence[ScoredAttempt]) -> "Summary":
        """The summary that also covers `later`, which are all the attempts after `through`."""
        known = (*self.attempts, *later)
        beaten = set(_beaten(known))
        return Summary(
            max(attempt.id for attempt in later),
            tuple(attempt for attempt in known if attempt not in beaten),
            Counter(self.left_out) + Counter(attempt.problem_id for attempt in beaten),
        )


NO_SUMMARY = Summary()


def _beaten(attempts: Sequence[ScoredAttempt]) -> Iterator[ScoredAttempt]:
    """Attempts that can never count: not the last one sent, and no better than an earlier one.

    An earlier attempt is never the later for any deadline, so no late penalty changes this.
    """
    sent = [
        (attempt, attempt.score)
        for attempt in sorted(attempts, key=lambda attempt: attempt.arrival)
        if attempt.score is not None and attempt.collected_at is None
    ]
    last = {attempt.problem_id: attempt for attempt, _ in sent}
    best: dict[int, tuple[ScoredAttempt, float]] = {}
    for attempt, score in sent:
        rival, to_beat = best.setdefault(attempt.problem_id, (attempt, score))
        if score > to_beat:
            best[attempt.problem_id] = attempt, score
        # Of equal attempts, the one that was stored first counts.
        elif rival.id < attempt.id and attempt != last[attempt.problem_id]:
            yield attempt
