"""Marks a submission step by step, replaying the solver on the student's own values."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from grader.engine import Array
from grader.marking import shortcuts
from grader.marking.answers import Answers
from grader.marking.diagnosis import Suspect, find_culprits, sole_mistake
from grader.marking.habits import name_habit
from grader.marking.problem import Problem
from grader.marking.replay import Replay, run_safely
from grader.marking.result import Result, StepMark
from grader.marking.tolerance import agree, margin
from grader.marking.trail import Trail
from grader.sdk.calls import Call
from grader.sdk.steps import Step

MARKING_VERSION = 1  # stored with each mark; raise it when a rule changes

CellRules = NDArray[np.str_]


def mark(problem: Problem, answers: Answers) -> Result:
    with np.errstate(all="ignore"):
        on_key = problem.steps_on_key(answers)
        if len(on_key) == len(problem.asked):
            return Result(tuple(_by_key(problem, s, answers[s.name]) for s in problem.asked))
        result = _Marker(problem, answers, may_carry=True).mark(on_key)
        if result.first_error and shortcuts.is_made_of_constants(result):
            return _Marker(problem, answers, may_carry=False).mark(on_key)
    return result


def _by_key(problem: Problem, step: Step, answer: Array) -> StepMark:
    weight, credit = problem.weight(step), problem.rules.follow_through
    rules, tolerance = ("key",) * answer.size, problem.key_tolerances[step.name]
    return StepMark(step, answer, weight, credit, rules, step.key, tolerance)


class _Marker:
    def __init__(self, problem: Problem, answers: Answers, *, may_carry: bool) -> None:
        self.problem = problem
        self.answers = answers
        self.may_carry = may_carry
        self.trail = Trail(problem)
        self.took_shortcut = False
        self.as_written = Replay(problem.steps, answers)
        self.charged: set[tuple[str, str]] = set()
        self.named: set[str | None] = set()

    def mark(self, on_key: set[str]) -> Result:
        marks = []
        for step in self.problem.asked:
            answer = self.answers[step.name]
            if step.name in on_key:
                self.trail.add_correct(step, answer)
                marks.append(_by_key(self.problem, step, answer))
            else:
                marks.append(self._mark_step(step, answer))
        return Result(tuple(marks))

    def _mark_step(self, step: Step, answer: Array) -> StepMark:
        tolerance = self.problem.key_tolerances[step.name]
        if step.accepts:
            rules = self._judge_open_answer(step, step.accepts, answer)
        else:
            rules, tolerance = self._compare(step, answer)
        expected, wrong = self.trail.carried.expected(step), rules == "no-match"
        mistake, culprits = None, []
        if wrong.any() and step.kind in ("numeric", "exact"):
            culprits = find_culprits(self.problem, self.trail.carried, step, answer, tolerance)
            if not culprits:
                cells = answer[wrong], expected[wrong], tolerance[wrong]
                mistake = name_habit(*cells, self.problem.decimals)
            elif self._charge(culprits):
                mistake = sole_mistake(culprits, self.named)
                self.named.add(mistake)
            else:
                rules = np.where(wrong, "mistake-already-charged", rules)

        carry = not wrong.any() or self._carries(step, answer, bool(culprits) or wrong.sum() == 1)
        self.took_shortcut |= not carry
        correct = (rules == "key") | (rules == "own-correct-values") | (rules == "accepted")
        self.trail.add(step, answer, correct, wrong, carry=carry)
        weight, credit = self.problem.weight(step), self.problem.rules.follow_through
        flat_rules = tuple(rules.ravel().tolist())
        return StepMark(step, answer, weight, credit, flat_rules, expected, tolerance, mistake)

    def _compare(self, step: Step, answer: Array) -> tuple[CellRules, Array]:
        """The first rule that each cell meets, and the tolerance that it was last held to."""
        undecided = ~np.isnan(answer)
        rules = np.where(undecided, "no-match", "blank")
        tolerance = self.problem.key_tolerances[step.name]
        for rule, expected, within in self.trail.comparisons(step, answer):
            tolerance = np.where(undecided, within, tolerance)
            agreeing = undecided & agree(answer, expected, within)
            rules, undecided = np.where(agreeing, rule, rules), undecided & ~agreeing
            if not undecided.any():
                break
        return rules, tolerance

    def _judge_open_answer(self, step: Step, accepts: Call, answer: Array) -> CellRules:
        """Its cells stand or fall together."""
        test = replace(accepts, args=(answer, margin(self.problem.decimals), *accepts.args))
        for rule, replay in (
            ("accepted", Replay(self.problem.steps)),
            ("accepted", self.trail.correct_only),
            ("own-earlier-values", self.trail.carried),
        ):
            replay.expected(step)
            if not np.isnan(answer).any() and run_safely(test, replay.values):
                return np.full(step.shape, rule)
        return np.where(np.isnan(answer), "blank", "no-match")

    def _charge(self, culprits: list[Suspect]) -> bool:
        """False if it has cost already: a mistake in an unasked step can surface in several."""
        if self.trail.carries_a_slip and any(c.places <= self.charged for c in culprits):
            return False
        fewest = min(len(culprit.places) for culprit in culprits)
        self.charged.update(*(c.places for c in culprits if len(c.places) == fewest))
        return True

    def _carries(self, step: Step, answer: Array, is_one_slip: bool) -> bool:
        """Whether later steps may follow from this wrong one."""
        if not self.may_carry or (self.took_shortcut and self._follows_as_written(step, answer)):
            return False
        if step.options:
            return True
        within = margin(self.problem.decimals) / 2
        if self.trail.is_empty and shortcuts.is_zeroed(answer, within):
            return False
        expected = self.trail.carried.expected(step)
        return is_one_slip or not shortcuts.is_flattened(answer, expected, within)

    def _follows_as_written(self, step: Step, answer: Array) -> bool:
        tolerance = self.problem.key_tolerances[step.name] + margin(self.problem.decimals)
        following = agree(answer, self.as_written.expected(step), tolerance)
        return bool((following | np.isnan(answer)).all())
