"""Answers that would earn follow-through without the work. `docs/marking.md` gives the reasons."""

from collections.abc import Iterable

import numpy as np

from grader.engine import Array
from grader.marking.answers import Answers
from grader.marking.result import Result
from grader.sdk.steps import Step


def one_number_throughout(steps: Iterable[Step], answers: Answers) -> bool:
    cells = [cell for written in _written_numbers(steps, answers) for cell in written]
    return _is_flat(cells)


def constants_explain_more_than_a_slip(result: Result, answers: Answers) -> bool:
    """Each step holds a single number, and more than one of them is wrong."""
    if sum("no-match" in mark.rules for mark in result.steps) < 2:
        return False
    written = _written_numbers((mark.step for mark in result.steps), answers)
    several = [cells for cells in written if len(cells) > 1]
    return bool(several) and all(map(_is_flat, several))


def makes_the_rest_trivial(answer: Array, *, is_first: bool, is_one_slip: bool) -> bool:
    """For a wrong step: zeros to begin with, or one number in all its cells."""
    written = _written(answer)
    return (is_first and not any(written)) or (_is_flat(written) and not is_one_slip)


def _written_numbers(steps: Iterable[Step], answers: Answers) -> list[list[float]]:
    return [_written(answers[step.name]) for step in steps if not step.options]


def _written(answer: Array) -> list[float]:
    cells: list[float] = answer[~np.isnan(answer)].tolist()
    return cells


def _is_flat(cells: list[float]) -> bool:
    return len(cells) > 1 and len(set(cells)) == 1
