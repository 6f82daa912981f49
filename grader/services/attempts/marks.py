"""Marks answers, and stores each mark with all that is needed to explain it later.

Voiding a step needs no new marking. A mark keeps each step's result and weight, and lists the voids
applied to it. `with_voids` derives the score from those. So a void is undone by taking it off
the list, whatever has happened to the problem since. The scores that staff give to single steps
work in the same way, through `with_changes`.
"""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import Any, TypedDict

from sqlalchemy import ColumnElement, Connection, Label, and_, func, insert, select

from grader.marking import MARKING_VERSION, Rules, mark, read_answers
from grader.marking.problem import Answers as Readings
from grader.services.base.jobs import note_progress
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


def of_current_mark(name: str) -> Label[Any]:
    """A column of an attempt's newest mark, for a query that reads many students' attempts.

    Given a join instead, PostgreSQL reads every mark for each batch of students.
    """
    theirs = select(marks.c[name]).where(marks.c.attempt_id == attempts.c.id).correlate(attempts)
    return theirs.order_by(marks.c.id.desc()).limit(1).scalar_subquery().label(name)


class AttemptStatus(StrEnum):
    """The status follows from the score alone, so it reveals no feedback that is withheld."""

    CORRECT = "correct"
    PARTIAL = "partial"
    WRONG = "wrong"
    UNMARKED = "unmarked"

    @classmethod
    def of(cls, score: float | None) -> "AttemptStatus":
        if score is None:
            return cls.UNMARKED
        return cls.CORRECT if score == 1 else cls.PARTIAL if score > 0 else cls.WRONG


class Void(TypedDict):
    """A step was voided, or restored. With `only_raise`, that could not lower the score."""

    step: str
    restored: bool
    only_raise: bool


@dataclass(frozen=True, kw_only=True)
class Mark:
    """The result of marking an attempt.

    `evidence` and `fault` can reveal the answer key, so they are for staff only.
    """

    score: float | None = None
    first_error: str | None = None
    steps: Steps | None = None
    evidence: Steps | None = None
    voids: Sequence[Void] | None = None  # oldest first
    changes: Mapping[str, float] | None = None  # the scores that staff gave, by step
    fault: str | None = None
    exercise_version: int
    marking_version: int = MARKING_VERSION
    marked_at: datetime

    @property
    def is_kept_higher(self) -> bool:
        """Whether "never lower" holds the score above what the steps that count would give."""
        if not (self.voids and self.steps and self.evidence):
            return False
        weights = {name: each["weight"] for name, each in self.evidence.items()}
        return self.score != _weighted_score(self.steps, weights)

    @property
    def is_below_marker(self) -> bool:
        """Whether staff have given a step less than the marker does."""
        steps = (self.steps or {}).values()
        return any(step["score"] < step.get("marker_score", 0) for step in steps)


def mark_answers(
    posed: Posed, answers: Answers, now: datetime, *, may_be_blank: bool = False
) -> Mark:
    """Unreadable answers raise InputError. If marking crashes or hangs, there is no score."""
    note_progress()
    version = posed.plugin.version
    read = read_answers(posed.problem, answers, may_be_blank=may_be_blank)
    try:
        shown, evidence = posed.plugin.time_limit.run(lambda: _judge(posed, read))
    except Exception as error:
        # Whether the fault is the plugin's or ours, the student's work is kept for a regrade.
        return unmarked(error, version, now)
    given = Mark(
        score=shown["score"],
        first_error=shown["first_error"],
        steps=shown["steps"],
        evidence=evidence,
        exercise_version=version,
        marked_at=now,
    )
    rules = posed.problem.rules
    return _under_rules(given, evidence, rules) if rules.voided else given


def _under_rules(given: Mark, evidence: Steps, rules: Rules) -> Mark:
    weighed = {name: {**s, "weight": rules.weights.get(name, 1.0)} for name, s in evidence.items()}
    voids = [Void(step=name, restored=False, only_raise=False) for name in rules.voided]
    return with_voids(replace(given, evidence=weighed), voids)


def voided_steps(voids: Sequence[Void]) -> set[str]:
    latest = {void["step"]: void for void in voids}
    return {step for step, void in latest.items() if not void["restored"]}


def amend_voids(
    voids: Sequence[Void], step: str, *, restored: bool, only_raise: bool
) -> list[Void]:
    """The list once `step` has been voided or restored. Doing so twice changes nothing more."""
    amended = list(voids)
    new = Void(step=step, restored=restored, only_raise=only_raise)
    places = [place for place, void in enumerate(voids) if void["step"] == step]
    is_voided = step in voided_steps(voids)
    if restored and not only_raise:
        # The step's last void is forgotten, along with any restore that followed it.
        forgotten = places[-1:] if is_voided else places[-2:]
        return [void for place, void in enumerate(voids) if place not in forgotten]
    if is_voided == restored:
        amended.append(new)
    elif is_voided:
        amended[places[-1]] = new
    return amended


def with_voids(given: Mark, voids: Sequence[Void]) -> Mark:
    """The mark scored again under these voids, which replace any that it had."""
    if given.steps is None or given.evidence is None:
        return given
    voids = [void for void in voids if void["step"] in given.steps]
    steps = {name: dict(each) for name, each in given.steps.items()}
    evidence = {name: dict(each) for name, each in given.evidence.items()}
    for name, each in evidence.items():
        steps[name].pop("voided", None)
        each["weight"] = each.pop("voided_weight", each["weight"])
    score = _score(steps, {name: each["weight"] for name, each in evidence.items()}, voids)
    voided = voided_steps(voids)
    for name in voided:
        steps[name]["voided"] = True
        evidence[name] |= {"weight": 0.0, "voided_weight": evidence[name]["weight"]}
    return replace(
        given,
        score=score,
        first_error=first_error(steps, voided),
        steps=steps,
        evidence=evidence,
        voids=voids or None,
    )


def with_earlier_voids(new: Mark, voids: Sequence[Void] | None) -> Mark:
    """Carry an earlier mark's voids over, so that a "never lower" void still holds."""
    if not voids:
        return new
    voided = voided_steps(new.voids or ())
    # The two differ where a void or a restore was cut short before it reached the earlier mark.
    for step in sorted(voided ^ voided_steps(voids)):
        voids = amend_voids(voids, step, restored=step not in voided, only_raise=False)
    return with_voids(new, voids)


def with_changes(given: Mark, changes: Mapping[str, float]) -> Mark:
    """The mark scored again with these scores from staff, which replace any that it had.

    A changed step keeps the marker's verdict on each cell, and has its score as `marker_score`.
    """
    changed = replace(given, changes=dict(changes) or None)
    if given.steps is None:
        return changed
    steps = {name: dict(each) for name, each in given.steps.items()}
    for name, step in steps.items():
        step["score"] = step.pop("marker_score", step["score"])
        if name in changes:
            step |= {"score": changes[name], "marker_score": step["score"]}
    return with_voids(replace(changed, steps=steps), given.voids or ())


def final_status(step: Mapping[str, Any]) -> str:
    """The marker's status, except that a step is correct once staff have raised it to the full."""
    is_accepted = step["score"] == 1 > step.get("marker_score", 1)
    return "correct" if is_accepted else str(step["status"])


def first_error(steps: Steps, voided: Collection[str]) -> str | None:
    wrong = (name for name, step in steps.items() if final_status(step) == "wrong")
    return next((name for name in wrong if name not in voided), None)


def _score(steps: Steps, weights: Mapping[str, float], voids: Sequence[Void]) -> float:
    score = _weighted_score(steps, weights) or 0.0
    for count, void in enumerate(voids, 1):
        new = _weighted_score(steps, {**weights, **dict.fromkeys(voided_steps(voids[:count]), 0)})
        if new is not None:
            score = max(score, new) if void["only_raise"] else new
    return score


def _weighted_score(steps: Steps, weights: Mapping[str, float]) -> float | None:
    """None if no step counts, which can happen to a mark that was given under other weights."""
    earned: float = sum(weights[name] * step["score"] for name, step in steps.items())
    return earned / sum(weights.values()) if any(weights.values()) else None


def _judge(posed: Posed, read: Readings) -> tuple[Mapping[str, Any], Steps]:
    result = mark(posed.problem, read)
    return result.to_json(), result.evidence()


def unmarked(error: Exception, exercise_version: int, now: datetime) -> Mark:
    logger.error("An attempt could not be marked: %s", error, exc_info=error)
    # Whatever a plugin's exception says, it must not keep the attempt from being stored.
    fault = str(error).encode(errors="replace").decode().replace("\0", "")
    return Mark(fault=fault, exercise_version=exercise_version, marked_at=now)


def insert_mark(connection: Connection, attempt_id: int, new: Mark) -> None:
    """Add a mark, which becomes the attempt's current one. Announce the grade afterwards."""
    _INSERT.all(connection, attempt_id=attempt_id, **mark_columns(new))


def insert_marks(connection: Connection, by_attempt: Mapping[int, Mark]) -> None:
    """Add many marks in one statement."""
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


def on_assignment(assignment_id: int) -> ColumnElement[bool]:
    """Selects an assignment's attempts. The test on `course_id` lets it use a partial index."""
    return and_(attempts.c.assignment_id == assignment_id, attempts.c.course_id.is_not(None))
