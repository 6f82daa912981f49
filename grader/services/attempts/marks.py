"""Marks answers, and stores each mark with all that is needed to explain it later."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, func, insert, select

from grader.marking import MARKING_VERSION, mark, read_answers
from grader.marking.answers import Answers as Readings
from grader.services.exercises import Posed
from grader.storage.statements import Prebuilt
from grader.storage.tables import attempts, marks

logger = logging.getLogger(__name__)

Answers = Mapping[str, Any]
Steps = Mapping[str, Mapping[str, Any]]

_all_marks = marks.alias("all_marks")
# Joins an attempt to its newest mark.
IS_CURRENT_MARK = marks.c.id == (
    select(func.max(_all_marks.c.id))
    .where(_all_marks.c.attempt_id == attempts.c.id)
    .correlate(attempts)
    .scalar_subquery()
)


class AttemptStatus(StrEnum):
    """It follows from the score alone, so it tells nothing that an assignment may withhold."""

    CORRECT = "correct"
    PARTIAL = "partial"
    WRONG = "wrong"
    UNMARKED = "unmarked"

    @classmethod
    def of(cls, score: float | None) -> "AttemptStatus":
        if score is None:
            return cls.UNMARKED
        return cls.CORRECT if score == 1 else cls.PARTIAL if score > 0 else cls.WRONG


@dataclass(frozen=True, kw_only=True)
class Mark:
    """`evidence` holds the key, and `fault` may: both are for staff only."""

    score: float | None = None
    first_error: str | None = None
    steps: Steps | None = None
    evidence: Steps | None = None
    fault: str | None = None
    exercise_version: int
    marking_version: int = MARKING_VERSION
    marked_at: datetime


def mark_answers(posed: Posed, answers: Answers, now: datetime) -> Mark:
    """Unreadable answers raise InputError. If marking crashes or hangs, there is no score."""
    version = posed.plugin.version
    read = read_answers(posed.problem, answers)
    try:
        shown, evidence = posed.plugin.time_limit.run(lambda: _judge(posed, read))
    except Exception as error:
        # Whether the fault is the plugin's or ours, the student's work is kept for a regrade.
        return unmarked(error, version, now)
    return Mark(
        score=shown["score"],
        first_error=shown["first_error"],
        steps=shown["steps"],
        evidence=evidence,
        exercise_version=version,
        marked_at=now,
    )


def _judge(posed: Posed, read: Readings) -> tuple[Mapping[str, Any], Steps]:
    result = mark(posed.problem, read)
    return result.to_json(), result.evidence()


def unmarked(error: Exception, exercise_version: int, now: datetime) -> Mark:
    logger.error("An attempt could not be marked: %s", error, exc_info=error)
    # Whatever a plugin's exception says, it must not keep the attempt from being stored.
    fault = str(error).encode(errors="replace").decode().replace("\0", "")
    return Mark(fault=fault, exercise_version=exercise_version, marked_at=now)


def insert_mark(connection: Connection, attempt_id: int, new: Mark) -> None:
    """The mark becomes the attempt's current one. On an assignment, publish the grade after it."""
    _INSERT.all(connection, attempt_id=attempt_id, **mark_columns(new))


def insert_marks(connection: Connection, by_attempt: Mapping[int, Mark]) -> None:
    """As `insert_mark`, without waiting for the database after each."""
    if by_attempt:
        rows = [{"attempt_id": key, **mark_columns(new)} for key, new in by_attempt.items()]
        connection.execute(insert(marks).inline(), rows)


def mark_columns(new: Mark) -> dict[str, object]:
    named = {step["mistake"] for step in (new.steps or {}).values()} - {None}
    return {
        "status": AttemptStatus.of(new.score).value,
        "mistakes": " ".join(["", *sorted(named), ""]),
        **vars(new),
    }


_INSERT = Prebuilt(insert(marks).inline())
