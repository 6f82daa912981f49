"""A mark, with the reason for every cell of it, and how cells are written as JSON."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from grader.engine import Array
from grader.sdk.steps import Step

# The rule that decided a cell, and the status that it gives. `docs/marking.md` explains each.
STATUS_OF_RULE = {
    "key": "correct",
    "own-correct-values": "correct",
    "accepted": "correct",
    "own-earlier-values": "follow_through",
    "mistake-already-charged": "follow_through",
    "no-match": "wrong",
    "blank": "missing",
}
WORST_FIRST = ("wrong", "missing", "follow_through", "correct")


@dataclass(frozen=True, eq=False)
class StepMark:
    step: Step
    read: Array
    weight: float
    follow_through_credit: float
    rules: tuple[str, ...]  # one for each cell, row by row
    expected: Array  # from the student's earlier values
    tolerance: Array
    mistake: str | None = None

    @property
    def cells(self) -> list[str]:
        return [STATUS_OF_RULE[rule] for rule in self.rules]

    @property
    def status(self) -> str:
        return min(self.cells, key=WORST_FIRST.index)

    @property
    def score(self) -> float:
        cells = self.cells
        credit = cells.count("correct") + self.follow_through_credit * cells.count("follow_through")
        return credit / len(cells)

    def to_json(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "score": self.score,
            "read": plain_values(self.step, self.read),
            "cells": nest(self.cells, self.step.shape),
            "mistake": self.mistake,
        }

    def evidence(self) -> dict[str, Any]:
        step = self.step
        key = plain_values(step, step.key)
        return {
            "key": key,
            "expected": key if self.expected is step.key else plain_values(step, self.expected),
            "tolerance": self.tolerance.tolist(),
            "rule": nest(self.rules, self.step.shape),
            "weight": self.weight,
        }


@dataclass(frozen=True)
class Result:
    steps: tuple[StepMark, ...]

    @property
    def score(self) -> float:
        earned = sum(mark.weight * mark.score for mark in self.steps)
        return earned / sum(mark.weight for mark in self.steps)

    @property
    def first_error(self) -> str | None:
        return next((mark.step.name for mark in self.steps if "no-match" in mark.rules), None)

    def to_json(self) -> dict[str, Any]:
        """What a student may see."""
        steps = {mark.step.name: mark.to_json() for mark in self.steps}
        return {"score": self.score, "first_error": self.first_error, "steps": steps}

    def evidence(self) -> dict[str, Any]:
        """The reasons for each cell's mark.

        They include the answer key, so only staff may see them.
        """
        return {mark.step.name: mark.evidence() for mark in self.steps}


def nest(cells: Sequence[object], shape: tuple[int, ...]) -> Any:
    if len(shape) == 2:
        return [list(cells[start : start + shape[1]]) for start in range(0, len(cells), shape[1])]
    return list(cells) if shape else cells[0]


def plain_values(step: Step, values: Array) -> Any:
    """Blanks become null, choices their option, and whole numbers lose their `.0`."""
    return nest([_plain(step, cell) for cell in values.ravel().tolist()], step.shape)


def _plain(step: Step, cell: float) -> float | str | None:
    if math.isnan(cell):
        return None
    if step.options:
        return step.options[int(cell)] if 0 <= cell < len(step.options) else None
    return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
