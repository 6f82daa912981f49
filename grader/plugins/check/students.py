"""Simulated students, and how the marker treats them."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import numpy as np

from grader.engine import Array
from grader.engine.arithmetic import as_call, divide
from grader.engine.graph import Call, Node, value_in
from grader.marking import Answers, Problem, Result, mark
from grader.marking.replay import NO_SWAPS, Replay
from grader.marking.rounding import FEWEST_UNITS
from grader.plugins.symptoms import telling_symptoms
from grader.sdk import Random
from grader.sdk.steps import Step

SLIP = 20  # units of the last decimal

Habit = Literal["rounds every line", "takes reciprocals", "cuts digits"]


@dataclass
class Tally:
    hits: int = 0
    tries: int = 0

    def count(self, hit: bool) -> None:
        self.hits += hit
        self.tries += 1

    def __str__(self) -> str:
        return f"{self.hits}/{self.tries}"


@dataclass
class Classroom:
    false_rejections: Tally = field(default_factory=Tally)
    slips_charged_once: Tally = field(default_factory=Tally)
    mistakes_named: Tally = field(default_factory=Tally)
    lazy_rewarded: Tally = field(default_factory=Tally)
    no_work_rewarded: Tally = field(default_factory=Tally)
    habits_rejected: Tally = field(default_factory=Tally)
    rejected_steps: list[str] = field(default_factory=list)
    marking_seconds: list[float] = field(default_factory=list)

    def sit(self, problem: Problem, random: Random) -> None:
        with np.errstate(all="ignore"):
            self._faultless(problem)
            self._habits(problem)
            self._one_slip(problem, random)
            self._known_mistakes(problem)
            self._lazy(problem)
            self._no_work(problem, random)

    def _faultless(self, problem: Problem) -> None:
        exact = {step.name: step.key for step in problem.asked}
        at_the_end = {step.name: _rounded(problem, step, step.key) for step in problem.asked}
        for answers in (exact, at_the_end, work_through(problem)):
            result = self._mark(problem, answers)
            self.false_rejections.count(result.score < 1)
            if result.first_error:
                self.rejected_steps.append(result.first_error)

    def _habits(self, problem: Problem) -> None:
        if any(step.tolerance for step in problem.steps):
            return  # an author's own tolerance makes no allowance for them
        for habit in get_args(Habit):
            if answers := _work_by_habit(problem, habit):
                self.habits_rejected.count(self._mark(problem, answers).score < 1)

    def _one_slip(self, problem: Problem, random: Random) -> None:
        for slipped in (step for step in problem.asked if step.kind in ("numeric", "exact")):
            slip = np.zeros(slipped.shape)
            size = SLIP * 10.0**-problem.decimals if slipped.kind == "numeric" else 1
            slip.flat[random.integers(slip.size)] = size + 2 * _stated(problem, slipped)
            result = self._mark(problem, work_through(problem, slips={slipped.name: slip}))
            wrong = [step.step for step in result.steps if step.status == "wrong"]
            self.slips_charged_once.count(wrong == [slipped])

    def _known_mistakes(self, problem: Problem) -> None:
        twins = {symptom.twin.mistake: symptom.twin for symptom in telling_symptoms(problem)}
        for mistake, twin in twins.items():
            result = self._mark(problem, work_through(problem, swaps={twin.step: twin.call}))
            self.mistakes_named.count(any(step.mistake == mistake for step in result.steps))

    def _lazy(self, problem: Problem) -> None:
        for number in (0.0, 1.0):
            answers = {
                step.name: np.full(step.shape, 0.0 if step.options else number)
                for step in problem.asked
            }
            result = self._mark(problem, answers)
            self.lazy_rewarded.count(any("follow_through" in step.cells for step in result.steps))

    def _no_work(self, problem: Problem, random: Random) -> None:
        """Students who invent the first step or a later one, and go on from it correctly."""
        steps = [s for s in problem.asked[:-1] if s.kind == "numeric" and s.key.size > 1]
        later = [steps[random.integers(1, len(steps))]] if len(steps) > 1 else []
        for step in (*steps[:1], *later):
            counting = np.arange(step.key.size).reshape(step.shape)
            for invented in (0 * counting, 0 * counting + 9, -70 - counting, counting == 0):
                answers = work_through(problem, invented={step.name: invented.astype(float)})
                if not _leaves_a_flat_step(problem, answers):
                    continue
                result = self._mark(problem, answers)
                own = next(each for each in result.steps if each.step is step)
                if own.mistake is None and own.cells.count("wrong") > 1:  # or it is a slip
                    followed = any("follow_through" in each.cells for each in result.steps)
                    self.no_work_rewarded.count(followed)

    def _mark(self, problem: Problem, answers: Answers) -> Result:
        start = time.perf_counter()
        result = mark(problem, answers)
        self.marking_seconds.append(time.perf_counter() - start)
        return result


def work_through(
    problem: Problem,
    swaps: Mapping[str, Call] = NO_SWAPS,
    slips: Mapping[str, Array] | None = None,
    invented: Mapping[str, Array] | None = None,
) -> Answers:
    """The answers of a student who rounds each step, and goes on from what they wrote."""
    replay = Replay(problem.steps, swaps=swaps)
    for step in problem.steps:
        value = _rounded(problem, step, replay.expected(step)) + (slips or {}).get(step.name, 0)
        replay.given[step.name] = (invented or {}).get(step.name, np.asarray(value))
    return {step.name: replay.given[step.name] for step in problem.asked}


def _work_by_habit(problem: Problem, habit: Habit) -> Answers | None:
    """None if the habit leads to a division by zero, at which a student would change it."""
    units = 10.0**problem.decimals

    def written(value: Any) -> Any:
        cells = np.asarray(value, dtype=float) * units
        return (np.trunc(cells.round(6)) if habit == "cuts digits" else cells.round()) / units

    def noted(value: Any) -> Any:
        """Round a result inside a step, unless it is so small that nobody would."""
        return np.where(np.abs(value * 1.0) * units < FEWEST_UNITS, value, written(value))

    values: dict[str, Array] = {}
    for step in problem.steps:
        root, lines = as_call(step.call.written_out), dict[Node, Any]()
        for call in root.calls:
            args = [lines[a] if isinstance(a, Call) else value_in(a, values, {}) for a in call.args]
            if habit == "takes reciprocals" and call.operation is divide:
                args[1] = 1 / noted(np.divide(1, args[1]))
            lines[call] = call.apply(args)
            is_line = call is not root and not (call.operation.moves or call.operation.whole)
            if habit == "rounds every line" and is_line and np.asarray(call.value).dtype == float:
                lines[call] = noted(lines[call])
        result = np.asarray(lines[root], dtype=float)
        if not (np.isfinite(result) == np.isfinite(step.key)).all():
            return None
        values[step.name] = np.asarray(written(result)) if step.kind == "numeric" else result
        if step.accepts:
            values[step.name] = np.asarray(result.round(problem.decimals))
    return {step.name: values[step.name] for step in problem.asked}


def _leaves_a_flat_step(problem: Problem, answers: Answers) -> bool:
    """Whether a step that a later one reads holds one number, where its key does not."""
    read = {name for step in problem.steps for name in step.call.reads}
    return any(
        np.ptp(answers[step.name]) == 0 and np.ptp(step.key) > SLIP * 10.0**-problem.decimals
        for step in problem.asked[:-1]
        if step.kind == "numeric" and step.name in read
    )


def _rounded(problem: Problem, step: Step, value: Array) -> Array:
    return value if step.kind == "exact" else np.asarray(value.round(problem.decimals))


def _stated(problem: Problem, step: Step) -> float:
    """The step's stated tolerance, or 0. A simulated slip must be larger than this."""
    return float(problem.key_tolerances[step.name].max()) if step.tolerance else 0.0
