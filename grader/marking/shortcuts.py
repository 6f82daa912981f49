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


def is_zeroed(answer: Array, margin: float) -> bool:
    return all(abs(cell) <= margin for cell in _written(answer))


def is_flattened(answer: Array, expected: Array, margin: float) -> bool:
    """One number in all its cells, where the right values give no reason for that."""
    if _is_flat(_written(expected), margin) and not is_zeroed(expected, margin):
        return is_zeroed(answer, margin)
    return _is_flat(_written(answer), margin)


def _written(answer: Array) -> list[float]:
    cells: list[float] = answer[~np.isnan(answer)].tolist()
    return cells


def _is_flat(cells: list[float], margin: float = 0.0) -> bool:
    return len(cells) > 1 and max(cells) - min(cells) <= margin
