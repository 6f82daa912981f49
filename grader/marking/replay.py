"""The solver's steps, run again with some of a student's values in place of its own."""

from collections.abc import Mapping, Sequence, Set

import numpy as np

from grader.engine import Array
from grader.engine.graph import Call
from grader.sdk.steps import Step

NO_SWAPS: Mapping[str, Call] = {}


class Replay:
    """Runs only as far as it is asked, so `given` can be filled in as marking goes along.

    `given` holds NaN where a cell is left to the solver. `swaps` replaces the calls of steps.
    With `rounds_to`, the solver's own values are rounded as it goes on from them.
    """

    def __init__(
        self,
        steps: Sequence[Step],
        given: Mapping[str, Array] | None = None,
        swaps: Mapping[str, Call] = NO_SWAPS,
        rounds_to: int | None = None,
    ) -> None:
        self.steps = steps
        self.given = dict(given or {})
        self.swaps = swaps
        self._rounds_to = rounds_to
        self.values: dict[str, Array] = {}  # what later steps go on with
        self._expected: dict[str, Array] = {}
        self._off_key: set[str] = set()

    def call(self, step: Step) -> Call:
        return self.swaps.get(step.name, step.call)

    def expected(self, step: Step) -> Array:
        """What this step should be, given the values before it."""
        while step.name not in self._expected:
            self._advance()
        return self._expected[step.name]

    def unseen_steps(self, step: Step, leaving_out: Set[str] = frozenset()) -> list[Step]:
        """The step, and those that it rests on and the student did not show, in order."""
        needed, unseen = {step.name}, []
        for earlier in reversed(self.steps):
            given = self.given.get(earlier.name)
            is_unseen = given is None or np.isnan(given).any()
            if is_unseen and earlier.name in needed and earlier.name not in leaving_out:
                unseen.append(earlier)
                needed |= earlier.call.reads
        return unseen[::-1]

    def _advance(self) -> None:
        done = len(self._expected)
        if done:
            self._go_on_from(self.steps[done - 1])
        step = self.steps[done]
        result = None
        if step.name in self.swaps or not self._off_key.isdisjoint(step.call.reads):
            result = run_safely(self.call(step), self.values)
        self._expected[step.name] = step.key if result is None else result

    def _go_on_from(self, step: Step) -> None:
        value = self._expected[step.name]
        if self._rounds_to is not None and step.kind != "exact":
            value = np.asarray(value.round(self._rounds_to))
        value = overlay(value, self.given.get(step.name))
        self.values[step.name] = value
        if value is not step.key:
            self._off_key.add(step.name)


def overlay(value: Array, given: Array | None) -> Array:
    return value if given is None else np.where(np.isnan(given), value, given)


def run_safely(call: Call, values: Mapping[str, Array]) -> Array | None:
    """None when a student's values break the operation, or a twin does not apply."""
    try:
        result = np.asarray(call.run(values), dtype=float)
    except Exception:  # the solver ran on the key, so the values are at fault, not the code
        return None
    if result.shape != call.shape:
        return None
    if np.isfinite(result).all() or (call.holds_infinity and not np.isnan(result).any()):
        return result
    return None
