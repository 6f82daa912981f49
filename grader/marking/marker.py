"""Marks a submission, one step after another and each cell alone.

The solver's run on the exact values gives the key. A *replay* runs it again on the student's own
values, and gives what their next step should be. Each cell gets the first of `RULES` that fits.

Take z = x W + b, h = relu(z) and y = 2 h₁ + h₂ + 1, with the key z = [1, -1], h = [1, 0], y = 3:

    written        replay    rules                       statuses
    z = [4, -1]    [1, -1]   no-match, key               wrong, correct
    h = [4, 0]     [4, 0]    own-earlier-values, key     follow_through, correct
    y = 9          9         own-earlier-values          follow_through

So the slip costs one cell. After a wrong step, `diagnosis` names the mistake if it can, and
`follow_through` decides whether the replay goes on from the wrong cells or from the solver's.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from grader.engine import Array
from grader.marking.diagnosis import Suspect, find_culprits, name_writing_mistake, sole_mistake
from grader.marking.drift import Drift
from grader.marking.follow_through import FollowThrough
from grader.marking.problem import Answers, Problem
from grader.marking.replay import Replay, run_safely
from grader.marking.result import STATUS_OF_RULE, Result, StepMark
from grader.marking.rounding import nearest_by_habit
from grader.marking.tolerance import Mask, agree, margin
from grader.sdk.steps import Step

MARKING_VERSION = 2  # stored with each mark; raise it when a rule changes

# A value beside a pole, such as a norm of almost 0, drifts so far that anything would pass.
MOST_EXTRA_DRIFT = 100  # margins
RELATIVE_DRIFT = 0.01  # a rounded factor moves a large value by a share of it


def mark(problem: Problem, answers: Answers) -> Result:
    with np.errstate(all="ignore"):
        on_key = problem.steps_on_key(answers)
        if len(on_key) == len(problem.asked):
            return Result(tuple(_by_key(problem, s, answers[s.name]) for s in problem.asked))
        trail, marks = _Trail(problem, answers), []
        for step in problem.asked:
            answer = answers[step.name]
            if step.name in on_key:
                trail.add_correct(step, answer)
                marks.append(_by_key(problem, step, answer))
            else:
                marks.append(_by_rules(_Cells(trail, step, answer)))
    return Result(tuple(marks))


def _by_key(problem: Problem, step: Step, answer: Array) -> StepMark:
    """The quick way for the common case, in which the rule `key` fits every cell."""
    weight, credit = problem.weight(step), problem.rules.follow_through
    rules, tolerance = ("key",) * answer.size, problem.key_tolerances[step.name]
    return StepMark(step, answer, weight, credit, rules, step.key, tolerance)


def _by_rules(cells: "_Cells") -> StepMark:
    trail, step, problem = cells.trail, cells.step, cells.trail.problem
    rules = np.full(step.shape, "no-match", dtype=object)
    correct = np.zeros(step.shape, dtype=bool)
    for rule, fits in RULES:
        decided = cells.undecided & fits(cells)
        rules[decided] = rule
        if STATUS_OF_RULE[rule] == "correct":
            correct |= decided
        cells.undecided = cells.undecided & ~decided
        if not cells.undecided.any():
            break

    expected = trail.carried.expected(step)
    mistake = trail.name_mistake(cells) if cells.undecided.any() else None
    trail.add(cells, correct, cells.undecided | (rules == "mistake-already-charged"), mistake)
    weight, credit = problem.weight(step), problem.rules.follow_through
    by_row = tuple(rules.ravel().tolist())
    return StepMark(step, cells.answer, weight, credit, by_row, expected, cells.tolerance, mistake)


def _is_blank(cells: "_Cells") -> Mask:
    return np.isnan(cells.answer)


def _agrees_with_key(cells: "_Cells") -> Mask | bool:
    return cells.step.accepts is None and cells.agree_with(cells.step.key, cells.usual_tolerance)


def _is_accepted(cells: "_Cells") -> bool:
    if cells.step.accepts is None:
        return False
    on_key = Replay(cells.trail.problem.steps)
    return cells.pass_test(on_key) or cells.pass_test(cells.trail.correct_only)


def _follows_correct_cells(cells: "_Cells") -> Mask | bool:
    return cells.step.accepts is None and cells.follow(cells.trail.correct_only)


def _follows_correct_cells_rounding_the_rest(cells: "_Cells") -> Mask | bool:
    """Rounding can tip a threshold, such as top-p's, which no tolerance would cover."""
    is_stated = cells.step.kind == "numeric" and cells.stated_tolerance is not None
    return not (is_stated or cells.step.accepts) and cells.follow(cells.trail.rounding)


def _follows_wrong_cells(cells: "_Cells") -> Mask | bool:
    if not cells.trail.carries_an_error:
        return False
    carried = cells.trail.carried
    return cells.pass_test(carried) if cells.step.accepts else cells.follow(carried)


def _drifts_from_correct_cells(cells: "_Cells") -> Mask | bool:
    return cells.drift_from(cells.trail.correct_only)


def _drifts_from_wrong_cells(cells: "_Cells") -> Mask | bool:
    return cells.trail.carries_an_error and cells.drift_from(cells.trail.carried)


def _rounds_from_correct_cells(cells: "_Cells") -> Mask | bool:
    return cells.round_from(cells.trail.correct_only)


def _rounds_from_wrong_cells(cells: "_Cells") -> Mask | bool:
    return cells.trail.carries_an_error and cells.round_from(cells.trail.carried)


def _repeats_a_charged_mistake(cells: "_Cells") -> bool:
    """A mistake in an unasked step can surface in several asked ones, and costs only the first."""
    trail = cells.trail
    return trail.carries_an_error and any(c.places <= trail.charged for c in cells.culprits)


# A cell that none of these fits is `no-match`. `docs/marking.md` explains each.
RULES: tuple[tuple[str, Callable[["_Cells"], Mask | bool]], ...] = (
    ("blank", _is_blank),
    ("key", _agrees_with_key),
    ("accepted", _is_accepted),
    ("own-correct-values", _follows_correct_cells),
    ("own-correct-values", _follows_correct_cells_rounding_the_rest),
    ("own-earlier-values", _follows_wrong_cells),
    ("own-correct-values", _drifts_from_correct_cells),
    ("own-earlier-values", _drifts_from_wrong_cells),
    ("own-correct-values", _rounds_from_correct_cells),
    ("own-earlier-values", _rounds_from_wrong_cells),
    ("mistake-already-charged", _repeats_a_charged_mistake),
)


class _Cells:
    """One step's answer while it goes through the rules."""

    def __init__(self, trail: "_Trail", step: Step, answer: Array) -> None:
        self.trail = trail
        self.step = step
        self.answer = answer
        self.undecided: Mask = np.ones(step.shape, dtype=bool)
        self.stated_tolerance = trail.problem.stated_tolerance(step)
        self.usual_tolerance = trail.problem.key_tolerances[step.name]
        self.tolerance = self.usual_tolerance  # the one that each cell was last held to

    def agree_with(self, expected: Array, tolerance: Array) -> Mask:
        self.tolerance = np.where(self.undecided, tolerance, self.tolerance)
        return agree(self.answer, expected, tolerance)

    def follow(self, replay: Replay) -> Mask:
        expected, stated = replay.expected(self.step), self.stated_tolerance
        tolerance = stated.around(expected) if stated else self.usual_tolerance
        return self.agree_with(expected, tolerance)

    def drift_from(self, replay: Replay) -> Mask | bool:
        """Rounding builds up through a cell that is blank or wrong, as through an unasked one."""
        if self.stated_tolerance or self.step.accepts or not self.trail.has_gaps:
            return False
        problem, usual = self.trail.problem, self.usual_tolerance
        expected = replay.expected(self.step)
        widest = usual + MOST_EXTRA_DRIFT * margin(problem.decimals)
        if not (agree(self.answer, expected, widest) & ~agree(self.answer, expected, usual)).any():
            return False  # finding the drift is costly, and could change no cell's mark
        wider = problem.tolerance(self.step, expected, self.trail.drifts[replay])
        return self.agree_with(expected, np.fmin(wider, widest))

    def round_from(self, replay: Replay) -> Mask | bool:
        """People also round inside a step, and cut digits off."""
        if self.step.accepts or (self.stated_tolerance and self.step.kind == "numeric"):
            return False
        decimals, expected = self.trail.problem.decimals, replay.expected(self.step)
        within = margin(decimals) if self.step.kind == "numeric" else 0.0
        widest = self.usual_tolerance + MOST_EXTRA_DRIFT * within + RELATIVE_DRIFT * abs(expected)
        could_fit = self.undecided & (agree(self.answer, expected, widest) | (within == 0))
        if not could_fit.any():
            return False  # simulating the habits is costly, and could change no cell's mark
        nearest = nearest_by_habit(replay, self.step, self.answer, decimals)
        fits = could_fit & agree(self.answer, nearest, within)
        self.tolerance = np.where(fits, np.abs(nearest - expected) + within, self.tolerance)
        return fits

    def pass_test(self, replay: Replay) -> bool:
        """The cells of an open answer stand or fall together."""
        accepts = self.step.accepts
        if accepts is None or np.isnan(self.answer).any():
            return False
        within = margin(self.trail.problem.decimals)
        replay.expected(self.step)  # fills in the values that the test reads
        test = replace(accepts, args=(self.answer, within, *accepts.args))
        return bool(run_safely(test, replay.values))

    @cached_property
    def can_be_diagnosed(self) -> bool:
        """A step that follows from a dropped error has that for its cause, whatever else fits."""
        has_key = self.step.kind != "open"
        return has_key and not self.trail.follow_through.repeats_a_dropped_error(self.step)

    @cached_property
    def culprits(self) -> list[Suspect]:
        """The known mistakes that give this answer."""
        if not self.can_be_diagnosed:
            return []
        trail, dropped = self.trail, self.trail.follow_through.dropped
        return find_culprits(
            trail.problem, trail.carried, self.step, self.answer, self.tolerance, dropped
        )


class _Trail:
    """A student's work so far, and the replays that their next step may rightly follow from."""

    def __init__(self, problem: Problem, answers: Answers) -> None:
        self.problem = problem
        self.correct_only = Replay(problem.steps)
        self.rounding = Replay(problem.steps, rounds_to=problem.decimals)
        self.rounding.given = self.correct_only.given
        self.carried = Replay(problem.steps)  # with the wrong cells that are carried, too
        self.drifts = {
            replay: Drift(replay, problem.decimals) for replay in (self.correct_only, self.carried)
        }
        self.has_gaps = False
        self.carries_an_error = False
        self.charged: set[tuple[str, str]] = set()  # each mistake, with the step where it was made
        self._named: set[str | None] = set()
        self.follow_through = FollowThrough(problem, answers, self.carried)

    def name_mistake(self, cells: _Cells) -> str | None:
        """For cells that no rule fits. A known mistake is remembered, so that it costs once."""
        if culprits := cells.culprits:
            fewest = min(len(culprit.places) for culprit in culprits)
            self.charged.update(*(c.places for c in culprits if len(c.places) == fewest))
            mistake = sole_mistake(culprits, self._named)
            self._named.add(mistake)
            return mistake
        if not cells.can_be_diagnosed or cells.step.options:
            return None
        expected, decimals = self.carried.expected(cells.step), self.problem.decimals
        return name_writing_mistake(
            cells.answer, expected, cells.tolerance, cells.undecided, decimals
        )

    def add_correct(self, step: Step, answer: Array) -> None:
        self.correct_only.given[step.name] = self.carried.given[step.name] = answer
        self.follow_through.note_right(step, answer)

    def add(self, cells: _Cells, correct: Mask, wrong: Mask, mistake: str | None) -> None:
        step, answer = cells.step, cells.answer
        self.correct_only.given[step.name] = np.where(correct, answer, np.nan)
        self.has_gaps |= not correct.all()
        if not wrong.any():
            self.follow_through.note_right(step, answer)
        elif self.follow_through.carries(step, wrong, bool(cells.culprits), mistake):
            self.carries_an_error = True
        else:
            answer = np.where(wrong, np.nan, answer)
        self.carried.given[step.name] = answer
