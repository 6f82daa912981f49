"""Decides whether later steps may follow from a wrong one.

Follow-through rewards work. A student who invents z = [-7, -8] gets h = [0, 0] from ReLU, and then
never has to multiply by a weight. So an error is not carried if it makes the later work trivial,
unless a known mistake or one slip explains it.

What is trivial is found by running the later steps on the wrong answer and on the right one, so it
holds for any network, and does not depend on what the student wrote in those steps.
"""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from functools import cached_property, partial

import numpy as np

from grader.engine import Array
from grader.marking.problem import Answers, Problem
from grader.marking.replay import Replay, overlay, run_safely
from grader.marking.tolerance import Mask, agree, margin
from grader.sdk.steps import Step

NEAR = 100  # margins; a cell this close to a value was worked out from the same numbers
WHOLE_SLIP = 9  # whole-number arithmetic goes wrong by a whole number, up to about this
SATURATED = 10  # margins; a cell this close to 0 or 1 is as good as that
PLAINLY = 5  # the right values must be this many times past a threshold, or chance would decide
FEWER = 3  # work is trivial when it shrinks by more than this factor
FAINT = 0.02  # of the right values' movement; a cell that moves less has as good as stopped
LOOK_AHEAD = 6  # asked steps; what happens further on was not the purpose of an invention

Rows = list[list[float]]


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
        self.dropped: set[str] = set()  # the wrong steps that are not carried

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
        if not carries:
            self.dropped.add(step.name)
            self._has_invented = True
        return carries

    def repeats_a_dropped_error(self, step: Step) -> bool:
        """Whether this step only passes on an error that was not carried."""
        if not self.dropped:
            return False
        if self._is_one_number_everywhere:
            return True
        answer = self._answers[step.name]
        tolerance = self._problem.key_tolerances[step.name] + NEAR * self._margin
        following = agree(answer, self._as_written.expected(step), tolerance)
        return bool((following | np.isnan(answer)).all())

    def _starts_with_zeros(self, step: Step, answer: Array) -> bool:
        return not (self._has_worked or step.options or (np.abs(answer) > self._margin / 2).any())

    def _carries_unexplained(self, step: Step, answer: Array, wrong: Mask) -> bool:
        later = partial(_LaterWork, self._problem, self._carried, step, answer)
        if wrong.sum() == 1 and not self._has_invented:
            if self._is_near_miss(step, answer, wrong):
                return True
            if self._has_worked:
                # Any number is one cell away from a step of one cell, so that alone proves little.
                return (
                    bool(np.isfinite(answer).sum() > 1)
                    or self._is_whole_number_slip(step, answer, wrong)
                    or not later().is_wiped_out()
                )
        self._has_invented = True
        # Beside a dropped error, a second invention could earn only by chance.
        return not (self.dropped and wrong.sum() > 1) and not later().is_trivial()

    def _is_near_miss(self, step: Step, answer: Array, wrong: Mask) -> bool:
        if step.options:
            return True
        written = answer[wrong].item()
        miss = abs(written - self._carried.expected(step)[wrong].item())
        is_near = miss <= NEAR * self._margin or abs(miss - 1) <= self._margin
        return bool(is_near and abs(written) > self._margin)

    def _is_whole_number_slip(self, step: Step, answer: Array, wrong: Mask) -> bool:
        """Among small whole numbers a slip often lands on 0, 1 or the target by chance."""
        written, right = answer[wrong].item(), self._carried.expected(step)[wrong].item()
        are_whole = all(abs(each - round(each)) <= self._margin for each in (written, right))
        return are_whole and bool(abs(round(written) - round(right)) <= WHOLE_SLIP)

    @cached_property
    def _is_one_number_everywhere(self) -> bool:
        """The one rule that looks at later answers: by chance, the first can pass for a slip."""
        numeric = [self._answers[step.name] for step in self._problem.asked if not step.options]
        cells = np.concatenate([np.empty(0), *numeric], axis=None)
        written = cells[~np.isnan(cells)]
        return written.size > 1 and bool(np.ptp(written) == 0)


def _shows_work(mistake: str | None, written: Array) -> bool:
    """A writing mistake starts from the right values, but a guess can look like rounding."""
    if mistake == "too-few-decimals":
        return bool((written != written.round()).any())
    return mistake is not None


class _LaterWork:
    """The steps that follow a wrong one, run on its answer and on the right values."""

    def __init__(self, problem: Problem, carried: Replay, step: Step, answer: Array) -> None:
        self._problem = problem
        self._step = step
        self._margin = margin(problem.decimals)
        self._steps = _steps_after(problem, step)
        self._right = carried.expected(step)
        self._answer = overlay(self._right, answer)

        # Steps beside the wrong one may rest on an earlier error, so they are run again too.
        self._on_right = {**carried.values, step.name: self._right}
        end = problem.steps.index(self._steps[-1]) + 1 if self._steps else 0
        for later in problem.steps[problem.steps.index(step) + 1 : end]:
            result = run_safely(later.call, self._on_right)
            self._on_right[later.name] = later.key if result is None else result
        self._on_answer = self._run(self._answer)

    def is_trivial(self) -> bool:
        return any(map(self._is_easier, self._read_later())) or self._is_ignored()

    def is_wiped_out(self) -> bool:
        """The plainest cases alone: the step itself is 0 or ±1, or it leaves a step all zeros."""
        return any(
            self._is_easier(step)
            for step in self._read_later()
            if step is self._step or np.abs(self._on_answer[step.name]).max() <= self._margin / 2
        )

    def _read_later(self) -> list[Step]:
        """The steps whose values matter. A lone 0 or 1 does only if many cells are made from it."""
        read = {name for step in self._steps for name in _reads(step)}
        spread = {name for step in self._steps if step.key.size > 1 for name in _reads(step)}
        return [
            step
            for step in (self._step, *self._steps)
            if step.name in (read if step.key.size > 1 else spread) and not step.options
        ]

    def _is_easier(self, step: Step) -> bool:
        """Whether this step now gives those that read it much less to do."""
        theirs = _as_rows(self._on_answer[step.name])
        right = _as_rows(self._on_right[step.name])
        exact, loose = self._margin, SATURATED * self._margin
        if FEWER * _variety(theirs, exact) < _variety(right, exact):
            return True
        if step is self._step and any(
            repeats(theirs, exact) and not repeats(right, exact)
            for repeats in (_has_equal_rows, _has_one_number_a_row)
        ):
            return True
        roughly = _pattern(theirs, loose)
        return roughly is not _Pattern.NONE and (
            roughly > _pattern(right, PLAINLY * loose)
            or _pattern(theirs, exact) > _pattern(right, exact)
        )

    def _is_ignored(self) -> bool:
        """Whether an asked step comes out the same if the answer is doubled, and tripled.

        This finds a dead ReLU, a closed gate, or a uniform or saturated softmax, even in the
        middle of a formula. One factor alone could give the same value by chance.
        """
        if self._step.options or self._answer.size == 1:
            return False
        unmoved = self._unmoved(2)
        return bool(unmoved and unmoved & self._unmoved(3))

    def _unmoved(self, factor: float) -> set[str]:
        """The asked steps that scaling the answer leaves alone, as scaling the right would not."""
        theirs = self._run(factor * self._answer, self._on_answer)
        right = self._run(factor * self._right, self._on_right)
        unmoved = set()
        for name in (s.name for s in self._steps if s in self._problem.asked and not s.options):
            moved = np.abs(theirs[name] - self._on_answer[name])
            should = np.abs(right[name] - self._on_right[name])
            faint = np.maximum(self._problem.key_tolerances[name], FAINT * should.max())
            if FEWER * (moved > faint).sum() < (should > PLAINLY * faint).sum():
                unmoved.add(name)
        return unmoved

    def _run(self, value: Array, choices: Mapping[str, Array] | None = None) -> dict[str, Array]:
        """With `choices`, each choice stays as it is there, since a flip would move everything."""
        values = {**self._on_right, self._step.name: value}
        for step in self._steps:
            if choices and step.options:
                values[step.name] = choices[step.name]
            elif (result := run_safely(step.call, values)) is not None:
                values[step.name] = result
        return values


def _steps_after(problem: Problem, wrong: Step) -> list[Step]:
    """The next few asked steps that rest on the wrong one, and those on the way to them."""
    reached, after, needed = {wrong.name}, [], set[str]()
    for step in problem.steps:
        if len(needed) < LOOK_AHEAD and not reached.isdisjoint(_reads(step)):
            reached.add(step.name)
            after.append(step)
            if step in problem.asked:
                needed.add(step.name)
    for step in reversed(after):
        if step.name in needed:
            needed |= _reads(step)
    return [step for step in after if step.name in needed]


def _as_rows(values: Array) -> Rows:
    """An unasked step may have channels, and may hold the −∞ of a mask."""
    cells = np.atleast_1d(np.where(np.isinf(values), 0.0, values))
    rows: Rows = cells.reshape(-1, cells.shape[-1]).tolist()
    return rows


def _reads(step: Step) -> frozenset[str]:
    return step.call.reads | step.accepts.reads if step.accepts else step.call.reads


class _Pattern(IntEnum):
    """How little there is to work with in a step's values. A higher one is easier."""

    NONE = 0
    REPEATS = 1
    UNITS = 2  # nothing but 0, 1 and -1, as in a one-hot or saturated step
    ZEROS = 3


def _pattern(rows: Rows, within: float) -> _Pattern:
    cells = [cell for row in rows for cell in row]
    if all(abs(cell) <= within / 2 for cell in cells):
        return _Pattern.ZEROS
    if all(_is_unit(cell, within) for cell in cells):
        return _Pattern.UNITS
    if _has_equal_rows(rows, within) or _has_one_number_a_row(rows, within):
        return _Pattern.REPEATS
    return _Pattern.NONE


def _has_equal_rows(rows: Rows, within: float) -> bool:
    return all(_is_repeated(column, within) for column in zip(*rows, strict=True))


def _has_one_number_a_row(rows: Rows, within: float) -> bool:
    """Zeros are left out, as a mask leaves them in a uniform softmax."""
    kept = ([cell for cell in row if abs(cell) > within / 2] for row in rows)
    others = [row for row in kept if not _is_repeated(row, within)]
    return len(others) < len(rows) and all(_is_unit(c, within) for row in others for c in row)


def _variety(rows: Rows, within: float) -> int:
    """How many different numbers there are to work with, apart from zeros and ones."""
    sizes = {abs(cell) // within for row in rows for cell in row if not _is_unit(cell, within)}
    return max(len(sizes), 1)


def _is_unit(cell: float, within: float) -> bool:
    return abs(cell) <= within / 2 or abs(abs(cell) - 1) <= within * (1 + 1e-9)


def _is_repeated(cells: Sequence[float], within: float) -> bool:
    return len(cells) > 1 and max(cells) - min(cells) <= within
