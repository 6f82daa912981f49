"""Mistakes in writing a number down, which can happen at any step."""

import numpy as np

from grader.engine import Array
from grader.marking.tolerance import agree


def name_habit(written: Array, expected: Array, tolerance: Array, decimals: int) -> str | None:
    """Each array holds the wrong cells alone, and one habit must explain them all."""
    if agree(written, -expected, tolerance).all():
        return "sign-slip"
    if (np.abs(expected) <= 1).all() and _are_percentages(written, expected, tolerance):
        return "percent-as-number"
    if any(_are_cut_short(written, expected, tolerance, kept) for kept in range(decimals)):
        return "too-few-decimals"
    return None


def _are_percentages(written: Array, expected: Array, tolerance: Array) -> bool:
    telling = np.abs(expected) > 2 * tolerance  # or any small number would be one
    return bool((telling & agree(written / 100, expected, tolerance)).all())


def _are_cut_short(written: Array, expected: Array, tolerance: Array, kept: int) -> bool:
    """Rounded to `kept` decimals."""
    if kept == 0 and written.size > 1 and np.ptp(written) == 0:
        return False  # more likely a guess
    nearest = agree(written, expected, 0.5 * 10.0**-kept + tolerance)
    return bool((nearest & (written == written.round(kept))).all())
