"""When two numbers agree, and how many decimals a problem must ask for to show a slip."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.engine import Array
from grader.marking.replay import run_safely
from grader.sdk.steps import Step

Mask = NDArray[np.bool_]

USUAL_DECIMALS = 3
MOST_NEEDED = 10  # a calculator shows no more
SLIP = 0.02  # a tolerance that would pass a slip of this size is too wide
WIDEST_TOLERANCE = 0.01  # and is narrowed to this

APART = 1.5  # tolerances; a value that is this far off still disagrees once it is rounded
MAIN_CELLS = 0.1  # of a step's largest difference; smaller ones may round away
NOISE = 1e-5  # an epsilon moves values by less, and a student may leave it out
MOST_LEFT_OUT = 24  # of the steps that one step reads; each costs a run of it

Tolerances = Mapping[str, Array]


def margin(decimals: int) -> float:
    """One unit of the last decimal. With no decimals it is a half, so that 4 cannot pass for 3."""
    return 10.0**-decimals if decimals else 0.5


def agree(answer: Array, expected: Array, tolerance: Array | float) -> Mask:
    """Which cells are within their tolerance. A blank, which is NaN, agrees with nothing.

    The edge counts as in decimal arithmetic: 0.31 is within 0.01 of 0.3, though not in binary.
    """
    agreeing: Mask = np.abs(answer - expected) <= reach(expected, tolerance)
    return agreeing


def reach(expected: Array, tolerance: Array | float) -> Array:
    """How far from `expected` an answer may be, with the slack that binary fractions need."""
    return tolerance * (1 + 1e-9) + (1e-14 * np.abs(expected) + 1e-15)


@dataclass(frozen=True, eq=False)
class Need:
    """An answer that lies `gap` from a step's key, and must not pass."""

    step: str
    gap: Array

    def is_met(self, tolerances: Tolerances) -> bool:
        is_main = self.gap >= MAIN_CELLS * self.gap.max()
        is_apart = self.gap * (1 + 1e-9) >= APART * tolerances[self.step]
        return bool((is_apart | ~is_main).all())


def fewest_decimals(unmet: Sequence[Need], tolerances_at: Callable[[int], Tolerances]) -> int:
    """The fewest decimals that meet every need that can be met.

    Some cannot be met at all, as with a value on a kink, and those are ignored.
    """
    fewest = USUAL_DECIMALS
    for decimals in range(USUAL_DECIMALS + 1, MOST_NEEDED + 1):
        left = [need for need in unmet if not need.is_met(tolerances_at(decimals))]
        if len(left) < len(unmet):
            fewest, unmet = decimals, left
    return fewest


def unmet_needs(
    steps: Sequence[Step], config: Mapping[str, Any], tolerances: Tolerances
) -> Iterator[Need]:
    """The wrong answers that `tolerances` would pass, for each step that it lists."""
    keys = {step.name: step.key for step in steps}
    at_hand = list(_arrays(config))
    for step in steps:
        if step.name in tolerances:
            yield from _unmet(step, at_hand, keys, tolerances)
        at_hand.append(step.key)


def _unmet(
    step: Step, at_hand: Sequence[Array], keys: Mapping[str, Array], tolerances: Tolerances
) -> Iterator[Need]:
    widest = tolerances[step.name].max()

    def passing(answer: Array) -> Need | None:
        gap = np.abs(step.key - answer)
        if not 0 < gap.max() < APART * widest / MAIN_CELLS:
            return None
        need = Need(step.name, gap)
        return None if need.is_met(tolerances) else need

    # A plain slip.
    if widest >= SLIP:
        yield Need(step.name, np.full(step.shape, APART * WIDEST_TOLERANCE))
    # Zeros.
    if (need := passing(np.zeros(step.shape))) and need.gap.max() > NOISE / 10:
        yield need
    # A copy of a given or of an earlier step.
    for value in at_hand:
        need = passing(value) if value.shape == step.shape else None
        if need and need.gap.max() > NOISE * max(1, np.abs(value).max()):
            yield need
    # The step worked out without one of the steps that it reads.
    for name in sorted(step.call.reads)[:MOST_LEFT_OUT]:
        without = run_safely(step.call, {**keys, name: 0 * keys[name]})
        need = None if without is None else passing(without)
        if need and need.gap.max() > NOISE * _response(step, name, keys) + 1e-12:
            yield need


def _response(step: Step, name: str, keys: Mapping[str, Array]) -> float:
    """How far a large change in `name` moves the step.

    If the step hardly moves, even a tiny gap is a real difference and not noise.
    """
    ramp = np.arange(1, keys[name].size + 1).reshape(keys[name].shape)
    moved = run_safely(step.call, {**keys, name: keys[name] + ramp})
    return np.inf if moved is None else float(np.abs(step.key - moved).max())


def _arrays(config: Mapping[str, Any]) -> Iterator[Array]:
    """The givens that are vectors or matrices. A lone number is more often a setting."""
    for value in config.values():
        cells = np.array(value, dtype=object)
        if cells.ndim and cells.size and all(isinstance(c, int | float) for c in cells.flat):
            yield cells.astype(float)
