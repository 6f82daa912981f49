"""A student's work so far, and the values that their next step may rightly follow from."""

from collections.abc import Iterator

import numpy as np

from grader.engine import Array
from grader.marking.drift import Drift
from grader.marking.problem import Problem
from grader.marking.replay import Replay
from grader.marking.tolerance import Mask, agree, margin
from grader.sdk.steps import Step

# A wrong value beside a pole, such as a norm of almost 0, drifts so far that anything would pass.
MOST_EXTRA_DRIFT = 100  # margins


class Trail:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.correct_only = Replay(problem.steps)
        self.carried = Replay(problem.steps)  # with the wrong values too, but for shortcuts
        self._correct_drift = Drift(self.correct_only, problem.decimals)
        self._carried_drift = Drift(self.carried, problem.decimals)
        self._has_gaps = False
        self.carries_a_slip = False

    @property
    def is_empty(self) -> bool:
        return all(np.isnan(given).all() for given in self.carried.given.values())

    def add_correct(self, step: Step, answer: Array) -> None:
        self.correct_only.given[step.name] = self.carried.given[step.name] = answer

    def add(self, step: Step, answer: Array, correct: Mask, wrong: Mask, *, carry: bool) -> None:
        self.correct_only.given[step.name] = np.where(correct, answer, np.nan)
        self.carried.given[step.name] = answer if carry else np.where(wrong, np.nan, answer)
        self._has_gaps |= not correct.all()
        self.carries_a_slip |= carry and bool(wrong.any())

    def comparisons(self, step: Step, answer: Array) -> Iterator[tuple[str, Array, Array]]:
        """Each rule with its value and tolerance, worked out only if some cell gets that far."""
        usual = self._problem.key_tolerances[step.name]
        yield "key", step.key, usual
        replays = [("own-correct-values", self.correct_only, self._correct_drift)]
        if self.carries_a_slip:
            replays.append(("own-earlier-values", self.carried, self._carried_drift))
        is_stated = self._problem.stated_tolerance(step) is not None
        if not is_stated:
            for rule, replay, _ in replays:
                yield rule, replay.expected(step), usual

        # Rounding builds up through a cell that is blank or wrong, as through one that is unasked.
        widest = usual + MOST_EXTRA_DRIFT * margin(self._problem.decimals)
        for rule, replay, drift in replays:
            expected = replay.expected(step)
            if is_stated or (self._has_gaps and not self.carries_a_slip):
                yield rule, expected, self._problem.tolerance(step, expected, drift)
            elif self._has_gaps and _is_near(answer, expected, usual, widest):
                yield (
                    rule,
                    expected,
                    np.fmin(self._problem.tolerance(step, expected, drift), widest),
                )


def _is_near(answer: Array, expected: Array, usual: Array, widest: Array) -> bool:
    """Whether more drift could change the mark of any cell."""
    return bool((agree(answer, expected, widest) & ~agree(answer, expected, usual)).any())
