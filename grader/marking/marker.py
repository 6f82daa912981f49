"""Marks a submission step by step, replaying the solver on the student's own values."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from grader.engine import Array
from grader.marking import shortcuts
from grader.marking.answers import Answers
from grader.marking.diagnosis import Suspect, find_culprits, sole_mistake
from grader.marking.drift import Drift
from grader.marking.habits import name_habit
from grader.marking.problem import Problem
from grader.marking.replay import Replay, run_safely
from grader.marking.result import Result, StepMark
from grader.marking.tolerance import Mask, agree, margin
from grader.sdk.steps import Step

MARKING_VERSION = 1  # stored with each mark; raise it when a rule changes

# A wrong value near a pole, such as a norm of almost 0, drifts so far that anything would pass.
MOST_EXTRA_DRIFT = 100  # margins


def mark(problem: Problem, answers: Answers) -> Result:
    with np.errstate(all="ignore"):
        result = _Marker(problem, answers, carry=True).mark()
        if result.first_error and (
            shortcuts.one_number_throughout(problem.asked, answers)
            or shortcuts.constants_explain_more_than_a_slip(result, answers)
        ):
            return _Marker(problem, answers, carry=False).mark()
    return result


class _Marker:
    def __init__(self, problem: Problem, answers: Answers, *, carry: bool) -> None:
        self.problem = problem
        self.answers = answers
        self.carry = carry
        self.correct_only = Replay(problem.steps)
        self.correct_drift = Drift(self.correct_only, problem.decimals)
        self.carried = Replay(problem.steps)  # wrong values too, unless they are a shortcut
        self.carried_drift = Drift(self.carried, problem.decimals)
        self.as_written = Replay(problem.steps, answers)
        self.has_gaps = False
        self.slipped = False
        self.took_shortcut = False
        self.charged: set[tuple[str, str]] = set()

    def mark(self) -> Result:
        return Result(tuple(self._mark_step(step) for step in self.problem.asked))

    def _mark_step(self, step: Step) -> StepMark:
        answer = self.answers[step.name]
        tolerance = self.problem.key_tolerances[step.name]
        if step.accepts is None and agree(answer, step.key, tolerance).all():
            self.correct_only.given[step.name] = self.carried.given[step.name] = answer
            return self._step_mark(step, ("key",) * answer.size, step.key, tolerance)
        return self._mark_open(step) if step.accepts else self._mark_cells(step)

    def _mark_cells(self, step: Step) -> StepMark:
        answer = self.answers[step.name]
        rules = np.where(np.isnan(answer), "blank", "no-match").astype(object)
        tolerance = np.zeros(step.shape)
        for rule, expected, within in self._comparisons(step):
            undecided = rules == "no-match"
            tolerance = np.where(undecided | (rules == "blank"), within, tolerance)
            rules[undecided & agree(answer, expected, within)] = rule
            if "no-match" not in rules:
                break
        correct = (rules == "key") | (rules == "own-correct-values")
        self.correct_only.given[step.name] = np.where(correct, answer, np.nan)
        self.has_gaps |= not correct.all()

        wrong = np.asarray(rules == "no-match")
        mistake, culprits = None, []
        if wrong.any() and not step.options:
            culprits = find_culprits(self.problem, self.carried, step, answer, tolerance)
            mistake = sole_mistake(culprits) if culprits else self._habit(step, wrong, tolerance)
        if culprits and not self._charge(culprits):
            rules[wrong], mistake = "mistake-already-charged", None
        self._carry(step, wrong, is_one_slip=bool(culprits) or wrong.sum() == 1)
        return self._step_mark(
            step, tuple(rules.flat), self.carried.expected(step), tolerance, mistake
        )

    def _comparisons(self, step: Step) -> Iterator[tuple[str, Array, Array]]:
        """Each rule, with its value and its tolerance, worked out only if a cell gets that far."""
        usual = self.problem.key_tolerances[step.name]
        yield "key", step.key, usual
        from_correct = self.correct_only.expected(step)
        yield "own-correct-values", from_correct, usual
        if self.has_gaps and self._is_near(step, from_correct):
            # Rounding builds up through a cell that is blank or wrong, as through an unasked one.
            wider = self.problem.tolerance(step, from_correct, self.correct_drift)
            yield "own-correct-values", from_correct, wider
        if self.slipped:
            yield "own-earlier-values", self.carried.expected(step), usual
            yield "own-earlier-values", self.carried.expected(step), self._carried_tolerance(step)

    def _is_near(self, step: Step, expected: Array) -> bool:
        return not self.slipped or bool(
            agree(self.answers[step.name], expected, self._widest_tolerance(step)).all()
        )

    def _widest_tolerance(self, step: Step) -> Array:
        extra = MOST_EXTRA_DRIFT * margin(self.problem.decimals)
        return self.problem.key_tolerances[step.name] + extra

    def _carried_tolerance(self, step: Step) -> Array:
        tolerance = self.problem.tolerance(step, self.carried.expected(step), self.carried_drift)
        if self.problem.stated_tolerance(step):
            return tolerance
        return np.asarray(np.fmin(tolerance, self._widest_tolerance(step)))

    def _habit(self, step: Step, wrong: Mask, tolerance: Array) -> str | None:
        answer, expected = self.answers[step.name], self.carried.expected(step)
        return name_habit(answer[wrong], expected[wrong], tolerance[wrong], self.problem.decimals)

    def _charge(self, culprits: list[Suspect]) -> bool:
        """False if it has cost already: a mistake in an unasked step can surface in several."""
        if self.slipped and any(culprit.places <= self.charged for culprit in culprits):
            return False
        fewest = min(len(culprit.places) for culprit in culprits)
        self.charged.update(*(c.places for c in culprits if len(c.places) == fewest))
        return True

    def _carry(self, step: Step, wrong: Mask, is_one_slip: bool) -> None:
        answer = self.answers[step.name]
        if wrong.any():
            if self._is_shortcut(step, is_one_slip):
                self.took_shortcut = True
                answer = np.where(wrong, np.nan, answer)
            else:
                self.slipped = True
        self.carried.given[step.name] = answer

    def _is_shortcut(self, step: Step, is_one_slip: bool) -> bool:
        answer = self.answers[step.name]
        if not self.carry:
            return True
        if self.took_shortcut:
            tolerance = self.problem.key_tolerances[step.name] + margin(self.problem.decimals)
            if (agree(answer, self.as_written.expected(step), tolerance) | np.isnan(answer)).all():
                return True
        is_first = all(np.isnan(given).all() for given in self.carried.given.values())
        return not step.options and shortcuts.makes_the_rest_trivial(
            answer, is_first=is_first, is_one_slip=is_one_slip
        )

    def _mark_open(self, step: Step) -> StepMark:
        answer = self.answers[step.name]
        rule = "no-match"
        if self._accepts(step, Replay(self.problem.steps)) or self._accepts(
            step, self.correct_only
        ):
            rule = "accepted"
            self.correct_only.given[step.name] = answer
        elif self.slipped and self._accepts(step, self.carried):
            rule = "own-earlier-values"
        rules = np.where(np.isnan(answer), "blank", rule)
        self._carry(step, rules == "no-match", is_one_slip=False)
        tolerance = np.full(step.shape, margin(self.problem.decimals))
        return self._step_mark(step, tuple(rules.ravel().tolist()), step.key, tolerance)

    def _accepts(self, step: Step, replay: Replay) -> bool:
        answer = self.answers[step.name]
        if step.accepts is None or np.isnan(answer).any():
            return False
        replay.expected(step)
        arguments = (answer, margin(self.problem.decimals), *step.accepts.args)
        return bool(run_safely(replace(step.accepts, args=arguments), replay.values))

    def _step_mark(
        self,
        step: Step,
        rules: tuple[str, ...],
        expected: Array,
        tolerance: Array,
        mistake: str | None = None,
    ) -> StepMark:
        credit, weight = self.problem.rules.follow_through, self.problem.weight(step)
        answer = self.answers[step.name]
        return StepMark(step, answer, rules, expected, tolerance, weight, credit, mistake)
