"""How far honest rounding of earlier cells can move each cell."""

import numpy as np

from grader.engine import Array
from grader.marking.replay import Replay, overlay, run_safely
from grader.sdk.steps import Step

# As shares of half a last place.
NEGLIGIBLE = 1e-6  # the noise of floating point
UNMOVED = 0.01  # what leaving out an epsilon does


class Drift:
    """Nudges every cell at once, each in its own row of a batch, and adds up the effects.

    A sum of single effects can miss a kink that several nudges cross together, so row 0 rounds
    every cell, as a student would.
    """

    def __init__(self, replay: Replay, decimals: int) -> None:
        self._replay = replay
        self._decimals = decimals
        self._half = 0.5 * 10.0**-decimals
        self._rows = 1 + sum(step.key.size for step in replay.steps)
        self._free_row = 1
        self._batches: dict[str, Array] = {}
        self._found: dict[str, Array] = {}
        self._newest: tuple[Step, Array | None] | None = None

    def of(self, step: Step) -> Array:
        while step.name not in self._found:
            self._advance()
        return self._found[step.name]

    def _advance(self) -> None:
        if self._newest:
            # Only now, since the student's value for that step may have been given meanwhile.
            self._shake(*self._newest)
        step = self._replay.steps[len(self._found)]
        expected = self._replay.expected(step)
        batch = self._shaken(step)
        drift = np.zeros(step.shape)
        if batch is not None:
            moved = np.where(batch == expected, 0.0, np.abs(batch - expected))  # ∞ − ∞ is no drift
            drift = np.maximum(moved[0], moved[1:].sum(axis=0))
        self._found[step.name] = drift
        self._newest = (step, batch) if step.kind == "numeric" else None

    def _shaken(self, step: Step) -> Array | None:
        call = self._replay.call(step)
        if call.reads.isdisjoint(self._batches):
            return None
        try:
            batch = call.run_batch(self._replay.values, self._batches).astype(float)
        except Exception:  # a nudge can leave an operation's domain, as a student's value can
            batch = np.array([self._in_row(step, row) for row in range(self._rows)])
        return np.where(np.isfinite(batch), batch, self._replay.expected(step))

    def _in_row(self, step: Step, row: int) -> Array:
        nudged = {name: batch[row, ...] for name, batch in self._batches.items()}
        result = run_safely(self._replay.call(step), self._replay.values | nudged)
        return self._replay.expected(step) if result is None else result

    def _shake(self, step: Step, batch: Array | None) -> None:
        expected, drift = self._replay.expected(step), self._found[step.name]
        # A cell that nothing earlier can move has a known rounding error, often none.
        to_grid = np.where(np.isinf(expected), 0, np.abs(expected.round(self._decimals) - expected))
        nudge = np.where(drift < UNMOVED * self._half, to_grid, self._half)
        given = self._replay.given.get(step.name)
        if given is not None:
            # A wrong value may be the rounding of one that stayed in the calculator.
            strayed = (np.abs(given - expected) > 2 * self._half) & (given != given.round())
            nudge = np.where(strayed, self._half, nudge)
        if batch is None and nudge.max() < NEGLIGIBLE * self._half:
            return
        cells = np.empty((self._rows, *step.shape))
        cells[:] = overlay(expected if batch is None else batch, given)
        cells[0] = cells[0].round(self._decimals)
        own_rows = cells[self._free_row : self._free_row + nudge.size].reshape(-1)
        own_rows[:: nudge.size + 1] += nudge.reshape(-1)  # the diagonal: cell i in its row i
        self._free_row += nudge.size
        self._batches[step.name] = cells
