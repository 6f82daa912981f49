"""Decides whether later steps may follow from a wrong one.

Follow-through rewards work. A student who invents z = [-7, -8] gets h = [0, 0] from ReLU, and then
never has to multiply by a weight. So an error is not carried if it makes the later work trivial,
unless a known mistake or one slip explains it.

What is trivial is found by running the later steps on the wrong answer and on the right one, so it
holds for any network, and does not depend on what the student wrote in those steps.
"""

from collections.abc import Mapping
from enum import IntEnum
from functools import cached_property

import numpy as np

from grader.engine import Array
from grader.marking.answers import Answers
from grader.marking.problem import Problem
from grader.marking.replay import Replay, overlay, run_safely
from grader.marking.tolerance import Mask, agree, margin
from grader.sdk.steps import Step

NEAR = 100  # margins; a cell this close to a value was worked out from the same numbers
SATURATED = 10  # margins; a cell this close to 0 or 1 is as good as that
PLAINLY = 5  # the right values must be this many times past a threshold, or chance would decide
FEWER = 3  # work is trivial when it shrinks by more than this factor
FAINT = 0.02  # of the right values' movement; a cell that moves less has as good as stopped


class FollowThrough:
    """Is told of each answered step in turn, and remembers what kind of work it has seen."""

    def __init__(self, problem: Problem, answers: Answers, carried: Replay) -> None:
        self._problem = problem
        self._answers = answers
        self._carried = carried
        self._as_written = Replay(problem.steps, answers)
        self._margin = margin(problem.decimals)
        self._has_worked = False
        self._has_invented = False
        self._has_dropped = False

    def note_right(self, step: Step, answer: Array) -> None:
        """Zeros and choices can be guessed, so they are no sign of work."""
        if not self._has_worked and not step.options:
            self._has_worked = bool((np.abs(answer) > self._margin).any())

    def carries(self, step: Step, wrong: Mask, is_known: bool, mistake: str | None) -> bool:
        """`is_known` says that a known mistake gives this answer, even if none can be named."""
        answer = self._answers[step.name]
        self.note_right(step, np.where(wrong, np.nan, answer))
        if (
            self._is_one_number_everywhere
            or self._starts_with_zeros(step, answer)
            or self.repeats_a_dropped_error(step)
        ):
            carries = False
        elif is_known or _shows_work(mistake, answer[wrong]):
            carries = self._has_worked = True
        else:
            carries = self._carries_unexplained(step, answer, wrong)
        self._has_dropped |= not carries
        self._has_invented |= not carries
        return carries

    def repeats_a_dropped_error(self, step: Step) -> bool:
        """Whether this step only passes on an error that was not carried."""
        if not self._has_dropped:
            return False
        answer = self._answers[step.name]
        tolerance = self._problem.key_tolerances[step.name] + NEAR * self._margin
        following = agree(answer, self._as_written.expected(step), tolerance)
        return bool((following | np.isnan(answer)).all())

    def _starts_with_zeros(self, step: Step, answer: Array) -> bool:
        return not (self._has_worked or step.options or (np.abs(answer) > self._margin / 2).any())

    def _carries_unexplained(self, step: Step, answer: Array, wrong: Mask) -> bool:
        later = _LaterWork(self._problem, self._carried, step, answer)
        if wrong.sum() == 1 and not self._has_invented:
            if self._is_near_miss(step, answer, wrong):
                return True
            if self._has_worked:
                # Any number is one cell away from a step of one cell, so that alone proves little.
                return np.isfinite(answer).sum() > 1 or not later.is_wiped_out()
        self._has_invented = True
        # Beside a dropped error, a second invention could earn only by chance.
        return not (self._has_dropped and wrong.sum() > 1) and not later.is_trivial()

    def _is_near_miss(self, step: Step, answer: Array, wrong: Mask) -> bool:
        if step.options:
            return True
        written = answer[wrong].item()
        miss = abs(written - self._carried.expected(step)[wrong].item())
        is_near = miss <= NEAR * self._margin or abs(miss - 1) <= self._margin
        return bool(is_near and abs(written) > self._margin)

    @cached_property
    def _is_one_number_everywhere(self) -> bool:
        """The one rule that looks at later answers: by chance, the first can pass for a slip."""
        numeric = [self._answers[step.name] for step in self._problem.asked if not step.options]
        cells = np.concatenate([np.empty(0), *numeric], axis=None)
        written = cells[~np.isnan(cells)]
        return written.size > 1 and bool(np.ptp(written) == 0)


def _shows_work(habit: str | None, written: Array) -> bool:
    """A habit starts from the right values. But a guess can look like rounding to whole numbers."""
    if habit == "too-few-decimals":
        return bool((written != written.round()).any())
    return habit is not None


class _Pattern(IntEnum):
    """How little there is to work with in a step's values. A higher one is easier."""

    NONE = 0
    REPEATS = 1  # one number in each row, or the same row again and again
    UNITS = 2  # nothing but 0, 1 and -1, as in a one-hot or saturated step
    ZEROS = 3


class _LaterWork:
    """The steps between a wrong one and those asked later, run on its answer and on the right."""

    def __init__(self, problem: Problem, carried: Replay, step: Step, answer: Array) -> None:
        self._problem = problem
        self._step = step
        self._right = carried.expected(step)
        self._answer = overlay(self._right, answer)
        self._given = carried.given
        self._margin = margin(problem.decimals)

    def is_trivial(self) -> bool:
        return any(map(self._is_easier, self._read_later)) or self._is_ignored()

    def is_wiped_out(self) -> bool:
        """The plainest cases alone: the step itself is 0 or ±1, or it leaves a step all zeros."""
        return any(
            self._is_easier(step)
            for step in self._read_later
            if step is self._step
            or _pattern(self._on_answer[step.name], self._margin) is _Pattern.ZEROS
        )

    def _is_easier(self, step: Step) -> bool:
        """Whether this step now gives those that read it much less to do."""
        theirs, right = self._on_answer[step.name], self._on_right[step.name]
        exact, loose = self._margin, SATURATED * self._margin
        return (
            _pattern(theirs, exact) > _pattern(right, exact)
            or _pattern(theirs, loose) > _pattern(right, PLAINLY * loose)
            or (step is self._step and _repeats(theirs, exact) and not _repeats(right, exact))
            or FEWER * self._variety(theirs) < self._variety(right)
        )

    def _is_ignored(self) -> bool:
        """Whether an asked step comes out the same if the answer is zeroed, or doubled.

        This finds a dead ReLU, a closed gate, or a uniform or saturated softmax, even in the
        middle of a formula.
        """
        if self._step.options or self._answer.size == 1:
            return False
        tolerances = self._problem.key_tolerances
        asked = [s.name for s in self._steps if s.name in tolerances and not s.options]
        for factor in (0, 2):
            theirs = self._run(factor * self._answer, self._on_answer)
            right = self._run(factor * self._right, self._on_right)
            for name in asked:
                moved = np.abs(theirs[name] - self._on_answer[name])
                should = np.abs(right[name] - self._on_right[name])
                faint = np.maximum(tolerances[name], FAINT * should.max())
                if FEWER * (moved > faint).sum() < (should > PLAINLY * faint).sum():
                    return True
        return False

    def _variety(self, values: Array) -> int:
        """How many different numbers there are to work with. Zeros and ones count as one."""
        sizes = set(np.abs(values).round(self._problem.decimals).ravel().tolist())
        return max(len(sizes - {0, 1}), 1)

    @cached_property
    def _steps(self) -> list[Step]:
        """Those that rest on the wrong step and lead to an asked one."""
        needed = {step.name for step in self._problem.asked}
        for step in reversed(self._problem.steps):
            if step.name in needed:
                needed |= _reads(step)
        reached, steps = {self._step.name}, []
        for step in self._problem.steps:
            if step.name in needed and not reached.isdisjoint(_reads(step)):
                reached.add(step.name)
                steps.append(step)
        return steps

    @cached_property
    def _read_later(self) -> list[Step]:
        """The steps whose values matter. A lone 0 or 1 does only if many cells are made from it."""
        read = {name for step in self._steps for name in _reads(step)}
        spread = {name for step in self._steps if step.key.size > 1 for name in _reads(step)}
        return [
            step
            for step in (self._step, *self._steps)
            if step.name in (read if step.key.size > 1 else spread) and not step.options
        ]

    @cached_property
    def _on_answer(self) -> Mapping[str, Array]:
        return self._run(self._answer)

    @cached_property
    def _on_right(self) -> Mapping[str, Array]:
        replay = Replay(self._problem.steps, self._given)
        last = self._problem.asked[-1]
        return {last.name: replay.expected(last), **replay.values}

    def _run(self, value: Array, choices: Mapping[str, Array] | None = None) -> dict[str, Array]:
        """With `choices`, each choice stays as it is there, since a flip would move everything."""
        values = {**self._on_right, self._step.name: value}
        for step in self._steps:
            if choices and step.options:
                values[step.name] = choices[step.name]
            elif (result := run_safely(step.call, values)) is not None:
                values[step.name] = result
        return values


def _reads(step: Step) -> frozenset[str]:
    return step.call.reads | step.accepts.reads if step.accepts else step.call.reads


def _pattern(values: Array, within: float) -> _Pattern:
    is_zero, is_unit = _zeros_and_units(values, within)
    if is_zero.all():
        return _Pattern.ZEROS
    if is_unit.all():
        return _Pattern.UNITS
    return _Pattern.REPEATS if _repeats(values, within) else _Pattern.NONE


def _repeats(values: Array, within: float) -> bool:
    """Zeros are left out of a row, as a mask leaves them in a uniform softmax."""
    if values.ndim == 2 and len(values) > 1 and np.ptp(values, axis=0).max() <= within:
        return True
    rows, zeros, units = np.atleast_2d(values, *_zeros_and_units(values, within))
    kept = [row[~is_zero] for row, is_zero in zip(rows, zeros, strict=True)]
    repeated = np.array([row.size > 1 and np.ptp(row) <= within for row in kept])
    return bool(repeated.any() and (repeated | units.all(axis=1)).all())


def _zeros_and_units(values: Array, within: float) -> tuple[Mask, Mask]:
    is_zero = np.abs(values) <= within / 2
    return is_zero, is_zero | agree(np.abs(values), np.ones(()), within)
