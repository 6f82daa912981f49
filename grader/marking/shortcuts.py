"""Answers that would earn follow-through without the work. `docs/marking.md` gives the reasons."""

import numpy as np

from grader.engine import Array
from grader.marking.result import Result


def is_made_of_constants(result: Result) -> bool:
    """One number in every box; or one in each step, where a single slip cannot explain that."""
    steps = [_written(mark.read) for mark in result.steps if not mark.step.options]
    if _is_flat([cell for cells in steps for cell in cells]):
        return True
    of_several_cells = [cells for cells in steps if len(cells) > 1]
    wrong_steps = sum("no-match" in mark.rules for mark in result.steps)
    return wrong_steps > 1 and bool(of_several_cells) and all(map(_is_flat, of_several_cells))


def makes_the_rest_trivial(answer: Array, *, is_first: bool, is_one_slip: bool) -> bool:
    """For a wrong step: zeros to begin with, or one number in all its cells."""
    written = _written(answer)
    return (is_first and not any(written)) or (_is_flat(written) and not is_one_slip)


def _written(answer: Array) -> list[float]:
    cells: list[float] = answer[~np.isnan(answer)].tolist()
    return cells


def _is_flat(cells: list[float]) -> bool:
    return len(cells) > 1 and len(set(cells)) == 1
