"""Help while a student works: their first wrong line, one step's mark, and hints in stages.

Nothing here guesses at a cause. Only `values_of` gives a value that the student has not typed.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grader.engine import Array
from grader.engine.arithmetic import divide
from grader.engine.notation import Term, Text, figure
from grader.marking.drift import Drift
from grader.marking.lines import (
    Line,
    Number,
    Part,
    cell_name,
    is_copy_of_a_given,
    last_lines,
    lines_under,
    only_picks,
    written,
)
from grader.marking.marker import mark
from grader.marking.problem import Answers, Problem
from grader.marking.replay import Replay
from grader.marking.result import StepMark
from grader.marking.tolerance import margin
from grader.sdk.steps import Step

MOST_BOXES = 400  # for one cell; of the steps further back, only the results are asked for
LONGEST_HINT = 60  # lines, written as one formula
MOST_UNASKED_CELLS = 40  # in one hint


@dataclass(frozen=True)
class WrongLine:
    """`may_be_earlier` says that it rests on a blank line, where the slip could also be."""

    number: int
    may_be_earlier: bool


@dataclass(frozen=True, eq=False)
class CellWorking:
    """The lines from the student's own earlier answers to one of their cells, numbered from 1.

    The last line is that cell, so its value is the one that they answered. If it `is_graded`, no
    other line is the answer in disguise: the sum under a ReLU is written inside the last line.
    """

    problem: Problem
    answers: Answers
    step: Step
    place: int
    is_graded: bool = False

    @cached_property
    def lines(self) -> list[Line]:
        return [line for line in self._steps if not line.is_inline and line not in self._disguised]

    @cached_property
    def numbers(self) -> dict[Line, int]:
        return {line: number for number, line in enumerate(self.lines, 1)}

    def step_of(self, line: Line) -> Step:
        return self._steps[line]

    def formula(self, line: Line, reference: str = "#{}") -> str | None:
        """With the givens and the student's answers put in. `reference` names an earlier line."""

        def term_of(part: Line) -> Term | None:
            if part in self.numbers:
                return Text(reference.format(self.numbers[part]), symbol="line")
            if part in self._disguised and part in self._cut_off:
                return Text("…")
            is_inside = part.is_inline or part in self._disguised
            return None if is_inside else Text(figure(_answered(self.answers, part)))

        is_hidden = line in self._cut_off or (
            is_copy_of_a_given(line) and line.name in self.answers
        )
        term = None if is_hidden else written(line, term_of)
        return term.text if term else None

    def first_wrong(self, typed: Mapping[int, float]) -> WrongLine | None:
        """Each typed line is held against its own parts. A blank line is worked out unseen."""
        typed = {**typed, len(self.lines): _answered(self.answers, self.lines[-1])}
        unit = margin(self.problem.decimals)
        values: dict[Part, float] = {}
        doubts: dict[Part, float] = {}  # how far the value that the student went on with may lie
        unseen: set[Part] = set()
        for line in self._steps:
            parts = () if line in self._cut_off else line.parts
            for part in (part for part in parts if part not in values):
                values[part], doubts[part] = self._at_hand(part, unit)
            expected, drift = self._worked_out(line, values, doubts, unit)
            own = typed.get(self.numbers.get(line, 0))
            has_gap = line in self._cut_off or not unseen.isdisjoint(parts)
            if own is None:
                values[line] = expected
                doubts[line] = drift + (0 if line.is_inline else _rounding(expected, drift, unit))
                unseen.update([line] * (has_gap or line in self.numbers))
                continue
            miss = abs(own - expected)
            if miss > (unit + drift) * (1 + 1e-9) + 1e-12 * abs(expected):
                return WrongLine(self.numbers[line], has_gap)
            # They may have written it rounded, and gone on with their calculator's digits.
            values[line], doubts[line] = own, min(unit, miss + drift)
        return None

    def _at_hand(self, part: Part, unit: float) -> tuple[float, float]:
        if isinstance(part, Number):
            is_long = math.isfinite(part.value) and round(part.value, 10) != part.value
            return part.value, unit * is_long  # a given such as 1/3
        own = _answered(self.answers, part)
        followed = float(self._replay.expected(self._named[part.name]).flat[part.place])
        return own, min(unit, max(abs(own - part.value), abs(own - followed)))

    def _worked_out(
        self, line: Line, values: Mapping[Part, float], doubts: Mapping[Part, float], unit: float
    ) -> tuple[float, float]:
        """The line's value, and how far honest rounding of its parts can move it."""
        if line in self._cut_off:
            step = self._named[line.name]
            cells = (self._replay.expected(step), self._drift.of(step))
            return float(cells[0].flat[line.place]), float(cells[1].flat[line.place])
        own = [values[part] for part in line.parts]
        expected, drift = line.on(own), 0.0
        for part in dict.fromkeys(line.parts):
            nudged = (
                line.on([values[each] + nudge * (each is part) for each in line.parts])
                for nudge in ((-doubts[part], doubts[part]) if doubts[part] else ())
            )
            drift += max((abs(v - expected) for v in nudged if math.isfinite(v)), default=0)
        if line.function is divide.function and not own[1].is_integer():
            drift += min(abs(own[0]) * unit / 2, abs(expected) / 20)  # by a rounded reciprocal
        return expected, drift

    @cached_property
    def _disguised(self) -> set[Line]:
        """The lines that the answer only picks or copies. They are found without any value."""
        *earlier, last = self._steps
        picked = set(last.parts if self.is_graded and only_picks(last) else ())
        found = set()
        for line in reversed(earlier):
            if line in picked and line.name not in self.answers:
                found.add(line)
                picked.update(line.parts if only_picks(line) else ())
        return found

    @property
    def _steps(self) -> dict[Line, Step]:
        """Every line, with its step, in the order of the work."""
        return self._gathered[0]

    @property
    def _cut_off(self) -> set[Line]:
        return self._gathered[1]

    @cached_property
    def _gathered(self) -> tuple[dict[Line, Step], set[Line]]:
        cells = last_lines(self.problem)
        needed, cut_off = {cells[self.step.name][self.place]}, set[Line]()
        by_step: list[dict[Line, Step]] = []
        for step in reversed(self.problem.steps):
            lines: dict[Line, Step] = {}
            by_step.append(lines)
            for last in (last for last in cells[step.name] if last in needed):
                is_full = sum(map(len, by_step)) > MOST_BOXES
                own = [] if is_full else lines_under(last, lambda line: bool(line.name))
                parts = [part for line in own for part in line.parts]
                if not 0 < len(parts) <= 2 * MOST_BOXES:
                    cut_off.add(last)
                    own, parts = [last], []
                lines |= dict.fromkeys(own, step)
                read = (part for part in parts if isinstance(part, Line) and part.name)
                needed.update(part for part in read if math.isnan(_answered(self.answers, part)))
        steps: dict[Line, Step] = {}
        for lines in reversed(by_step):
            steps |= {line: step for line, step in lines.items() if line not in steps}
        return steps, cut_off

    @cached_property
    def _named(self) -> dict[str, Step]:
        return {step.name: step for step in self.problem.steps}

    @cached_property
    def _replay(self) -> Replay:
        return Replay(self.problem.steps, self.answers)

    @cached_property
    def _drift(self) -> Drift:
        return Drift(self._replay, self.problem.decimals)


def _answered(answers: Answers, line: Line) -> float:
    """NaN for a cell that is blank or not asked."""
    return float(answers[line.name].flat[line.place]) if line.name in answers else math.nan


def _rounding(value: float, drift: float, unit: float) -> float:
    """How far a line that was not shown may have been rounded or cut."""
    is_short = not math.isfinite(value) or abs(value / unit - round(value / unit)) < 1e-6
    return 0.0 if is_short and not drift else unit


# One step at a time


def settled_marks(problem: Problem, answers: Answers) -> dict[str, StepMark | None]:
    """The marks of the answered steps. None for one that filling in later steps could change.

    Only one rule looks ahead: no follow-through is given while every box holds the same number.
    """
    marks = mark(problem, answers).steps
    answered = [each for each in marks if not np.isnan(each.read).all()]
    blank = [s for s in problem.asked if not s.options and np.isnan(answers[s.name]).any()]
    cells = {cell for each in answered if not each.step.options for cell in each.read.flat}
    numbers = {cell for cell in cells if not math.isnan(cell)}
    if not blank or len(numbers) != 1:
        return {each.step.name: each for each in answered}
    last, other = blank[-1], answers[blank[-1].name].copy()
    other.flat[np.flatnonzero(np.isnan(other))[-1]] = 2 * abs(numbers.pop()) + 1
    later = {each.step: each for each in mark(problem, {**answers, last.name: other}).steps}
    return {
        each.step.name: each if _is_marked_alike(each, later[each.step]) else None
        for each in answered
    }


def _is_marked_alike(one: StepMark, other: StepMark) -> bool:
    return all(a in (b, "missing") for a, b in zip(one.cells, other.cells, strict=True))


def steps_towards(problem: Problem, step: Step) -> list[Step]:
    """The step, after the unasked ones that it rests on. Their formulas are the first hint."""
    others = {each.name for each in problem.asked if each is not step}
    steps = Replay(problem.steps).unseen_steps(step, leaving_out=others)
    return [each for each in steps if not formula_tells_values(problem, each)]


def formula_tells_values(problem: Problem, step: Step) -> bool:
    """What a plugin works out in unrecorded code stands in the step's formula as its value."""
    cells = last_lines(problem)[step.name]
    lines = (line for last in cells for line in lines_under(last, lambda line: bool(line.name)))
    return any(not line.parts for line in lines) or all(
        is_copy_of_a_given(last) and not last.parts[0].name for last in cells
    )


def with_own_numbers(
    problem: Problem, answers: Answers, step: Step, names: Mapping[str, str]
) -> Sequence[str]:
    """Each cell's formula, on the givens and the student's answers. Other cells go by name.

    The nearest unasked steps come first, since the student has no box from which to read them.
    """
    shapes = {each.name: each.shape for each in problem.steps}

    def name_of(line: Line) -> str:
        return cell_name(names.get(line.name, line.name), shapes[line.name], line.place)

    def formula(last: Line) -> str | None:
        room = LONGEST_HINT

        def term_of(part: Line) -> Term | None:
            nonlocal room
            if not part.name:
                room -= 1
                return Text("…") if room < 0 else None
            own = _answered(answers, part)
            return Text(name_of(part), symbol="cell") if math.isnan(own) else Text(figure(own))

        term = None if is_copy_of_a_given(last) else written(last, term_of)
        return f"{name_of(last)} = {term.text}" if term else None

    unasked = [each for each in steps_towards(problem, step) if each is not step]
    while sum(each.key.size for each in unasked) > MOST_UNASKED_CELLS:
        del unasked[0]
    cells = last_lines(problem)
    lasts = (last for each in (*unasked, step) if not each.options for last in cells[each.name])
    return list(filter(None, map(formula, lasts)))


def values_of(problem: Problem, answers: Answers, step: Step) -> Array:
    """What the marker expects of this step, after the student's earlier ones."""
    blanked = {**answers, step.name: np.full(step.shape, np.nan)}
    return next(each.expected for each in mark(problem, blanked).steps if each.step is step)
