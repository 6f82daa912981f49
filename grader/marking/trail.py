"""A student's work so far, and the values that their next step may rightly follow from."""

from collections.abc import Iterator

import numpy as np

from grader.engine import Array
from grader.marking.drift import Drift
from grader.marking.problem import Problem
from grader.marking.replay import Replay
from grader.marking.tolerance import Mask, agree, margin
from grader.sdk.steps import Step

# A value beside a pole, such as a norm of almost 0, drifts so far that anything would pass.
MOST_EXTRA_DRIFT = 100  # margins


class Trail:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.correct_only = Replay(problem.steps)
        self.carried = Replay(problem.steps)  # with the wrong values too, but for shortcuts
        self._rounding = Replay(problem.steps, rounds_to=problem.decimals)
        self._rounding.given = self.correct_only.given
        self._drifts = {
            replay: Drift(replay, problem.decimals) for replay in (self.correct_only, self.carried)
        }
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
        stated = self._problem.stated_tolerance(step)
        for rule, replay in self._replays(step):
            expected = replay.expected(step)
            yield rule, expected, stated.around(expected) if stated else usual
        if stated or not self._has_gaps:
            return

        # Rounding builds up through a cell that is blank or wrong, as through one that is unasked.
        widest = usual + MOST_EXTRA_DRIFT * margin(self._problem.decimals)
        for rule, replay in self._replays(step):
            expected = replay.expected(step)
            if replay in self._drifts and _is_near(answer, expected, usual, widest):
                wider = self._problem.tolerance(step, expected, self._drifts[replay])
                yield rule, expected, np.fmin(wider, widest)

    def _replays(self, step: Step) -> Iterator[tuple[str, Replay]]:
        yield "own-correct-values", self.correct_only
        if step.kind != "numeric" or not self._problem.stated_tolerance(step):
            # Rounding can tip a threshold, such as top-p's, which no tolerance would cover.
            yield "own-correct-values", self._rounding
        if self.carries_a_slip:
            yield "own-earlier-values", self.carried


def _is_near(answer: Array, expected: Array, usual: Array, widest: Array) -> bool:
    """Whether more drift could change the mark of any cell."""
    return bool((agree(answer, expected, widest) & ~agree(answer, expected, usual)).any())
