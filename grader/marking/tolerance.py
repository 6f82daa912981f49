"""When two numbers agree."""

import numpy as np
from numpy.typing import NDArray

from grader.engine import Array

Mask = NDArray[np.bool_]


def margin(decimals: int) -> float:
    """One unit of the last decimal. A whole unit would let 4 pass for 3, so there it is half."""
    return 10.0**-decimals if decimals else 0.5


def agree(answer: Array, expected: Array, tolerance: Array | float) -> Mask:
    """Edges count as in decimal: 0.31 is within 0.01 of 0.3, though not in binary.

    A blank, which is NaN, agrees with nothing.
    """
    agreeing: Mask = np.abs(answer - expected) <= reach(expected, tolerance)
    return agreeing


def reach(expected: Array, tolerance: Array | float) -> Array:
    """How far from `expected` an answer may be, with the slack that binary fractions need."""
    return tolerance * (1 + 1e-9) + (1e-14 * np.abs(expected) + 1e-15)
