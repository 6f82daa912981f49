"""Cells as JSON, in the shape of their step."""

import math
from collections.abc import Sequence
from typing import Any

from grader.engine import Array
from grader.sdk.steps import Step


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
