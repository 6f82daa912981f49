"""An attempt with its current mark, as one caller may see it."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from grader.services.assignments.model import Feedback
from grader.services.attempts.marks import Answers, AttemptStatus, Steps


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """Practice has a `variant`, and no `assignment` or `problem`."""

    id: int
    username: str
    exercise: str
    exercise_version: int
    course: str | None = None
    assignment: str | None = None
    problem: str | None = None
    variant: str | None = None
    answers: Answers
    submitted_at: datetime
    submitted_by: str | None = None
    late: bool = False
    score: float | None
    first_error: str | None
    steps: Steps | None

    @property
    def status(self) -> AttemptStatus:
        return AttemptStatus.of(self.score)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"submitted_at": self.submitted_at.isoformat(), "status": self.status}

    def with_feedback(self, feedback: Feedback) -> "Attempt":
        """What is left for a student when an assignment gives this much feedback."""
        if feedback == "mistakes" or self.steps is None:
            return self
        if feedback == "score":
            return replace(self, steps=None, first_error=None)
        return replace(self, steps={name: {**s, "mistake": None} for name, s in self.steps.items()})


@dataclass(frozen=True)
class Receipt:
    """`is_new` is false for a repeat, which gives the earlier attempt and stores nothing."""

    attempt: Attempt
    is_new: bool
