"""A problem is one exercise on one set of numbers, under the rules that an instructor chose.

It holds all that marking needs, and a submission is read against it.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import compress
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from grader.engine import Array
from grader.engine.writing import formula
from grader.errors import AuthorError, InputError, Message
from grader.marking.drift import Drift
from grader.marking.replay import Replay
from grader.marking.result import plain_values
from grader.marking.tolerance import (
    USUAL_DECIMALS,
    WIDEST_TOLERANCE,
    Need,
    agree,
    fewest_decimals,
    margin,
    reach,
    unmet_needs,
)
from grader.reading import (
    TooMuchWork,
    Unreadable,
    formula_digest,
    one_effort,
    read_choices,
    read_numbers,
)
from grader.sdk.config import read_config
from grader.sdk.exercise import MOST_CELLS, MOST_DECIMALS, Exercise, run_solver
from grader.sdk.steps import Step, Tolerance, Twin, Work

LARGEST_SETTING = 1_000_000

_MOST_UNKNOWN_NAMED = 100

WIDE_TOLERANCE = 10  # units of the last decimal

Answers = Mapping[str, Array]  # NaN is a blank cell


@dataclass(frozen=True)
class Rules:
    """How an instructor wants a problem marked. A setting of None leaves it to the exercise."""

    ask: Sequence[str] | Literal["all"] | None = None
    decimals: int | None = None
    atol: float | None = None
    rtol: float | None = None
    weights: Mapping[str, float] = field(default_factory=dict)
    follow_through: float = 1.0
    # These steps count for nothing, and keep their weights in case they are restored.
    voided: Sequence[str] = ()

    def __post_init__(self) -> None:
        if errors := self._errors():
            raise InputError(errors)

    def weight(self, step: str) -> float:
        return 0.0 if step in self.voided else self.weights.get(step, 1.0)

    def _errors(self) -> dict[str, Message]:
        errors = {}
        if self.ask not in (None, "all") and not _are_names(self.ask):
            errors["ask"] = Message('Expected "all" or a list of step names.')
        if self.decimals is not None and not (
            type(self.decimals) is int and 0 <= self.decimals <= MOST_DECIMALS
        ):
            errors["decimals"] = Message(
                "Expected a whole number from {low} to {high}.", low=0, high=MOST_DECIMALS
            )
        for name, value, high in (
            ("atol", 0 if self.atol is None else self.atol, LARGEST_SETTING),
            ("rtol", 0 if self.rtol is None else self.rtol, 1),
            ("follow_through", self.follow_through, 1),
        ):
            if not _is_number(value, high):
                errors[name] = Message("Expected a number from {low} to {high}.", low=0, high=high)
        if not isinstance(self.weights, Mapping) or not all(
            _is_number(weight, LARGEST_SETTING) for weight in self.weights.values()
        ):
            errors["weights"] = Message(
                "Expected step names, each with a weight from 0 to {high}.", high=LARGEST_SETTING
            )
        return errors


def _are_names(ask: object) -> bool:
    return isinstance(ask, list | tuple) and bool(ask) and all(isinstance(n, str) for n in ask)


def _is_number(value: object, high: float) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= high


@dataclass(frozen=True, eq=False)
class Problem:
    config: Mapping[str, Any]
    work: Work
    asked: tuple[Step, ...]
    stated_decimals: int | None  # by the instructor, or else by the author
    rules: Rules
    option_names: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.work.steps

    @property
    def forward_steps(self) -> list[Step]:
        """The steps whose formulas may be shown with the problem.

        Gradients are left to students.
        """
        return [step for step in self.steps if not step.is_gradient and step.kind != "open"]

    @cached_property
    def formula_digests(self) -> dict[str, str]:
        """A digest of each formula that a student may write in front of an answer.

        Gradients have none, since accepting their formula would confirm it for free.
        """
        steps = (s for s in self.forward_steps if s in self.asked and s.call.leaves)
        return {step.name: formula_digest(formula(step.call)[0].text) for step in steps}

    @cached_property
    def decimals(self) -> int:
        """The precision asked for."""
        if self.stated_decimals is not None:
            return self.stated_decimals
        return fewest_decimals(self._unmet_needs, self._key_tolerances_at)

    def needs_more_decimals(self) -> bool:
        """Whether no decimals are stated and the usual number is too few.

        This is quicker to find than `decimals`.
        """
        return self.stated_decimals is None and bool(self._unmet_needs)

    @cached_property
    def _unmet_needs(self) -> list[Need]:
        """The wrong answers that would pass. Steps with a stated tolerance are not checked."""
        usual = self._key_tolerances_at(USUAL_DECIMALS)
        rounded = [s for s in self.asked if s.kind == "numeric" and not self.stated_tolerance(s)]
        with np.errstate(all="ignore"):
            tolerances = {step.name: usual[step.name] for step in rounded}
            return list(unmet_needs(self.steps, self.config, tolerances))

    def describe(self) -> dict[str, Any]:
        """What a student may see."""
        steps = [
            {"name": step.name, "shape": list(step.shape), "kind": step.kind}
            | ({"options": list(step.options)} if step.options else {})
            for step in self.asked
        ]
        return {"config": self.config, "decimals": self.decimals, "steps": steps}

    def solution(self) -> dict[str, Any]:
        return {step.name: plain_values(step, step.key) for step in self.steps if step.askable}

    def asking_all(self) -> "Problem":
        every = tuple(step for step in self.steps if step.askable)
        return self if len(every) == len(self.asked) else replace(self, asked=every)

    def weight(self, step: Step) -> float:
        return self.rules.weight(step.name)

    def stated_tolerance(self, step: Step) -> Tolerance | None:
        """The tolerance that someone stated for a step, or None if it comes from rounding."""
        if step.kind in ("exact", "choice"):
            return Tolerance()
        if self.rules.atol is None and self.rules.rtol is None:
            return step.tolerance
        return Tolerance(self.rules.atol or 0.0, self.rules.rtol or 0.0)

    def tolerance(self, step: Step, expected: Array, drift: Drift) -> Array:
        if stated := self.stated_tolerance(step):
            return stated.around(expected)
        return np.asarray(margin(self.decimals) + drift.of(step))

    @cached_property
    def key_tolerances(self) -> dict[str, Array]:
        """The tolerances for a student who writes down every asked step.

        Drift then starts afresh at each of those steps.
        """
        if self.stated_decimals is None:
            return self._key_tolerances_at(self.decimals)
        shown = {step.name: step.key for step in self.asked}
        drift = Drift(Replay(self.steps, shown), self.decimals)
        with np.errstate(all="ignore"):
            return {step.name: self.tolerance(step, step.key, drift) for step in self.asked}

    def _key_tolerances_at(self, decimals: int) -> dict[str, Array]:
        if decimals not in self._tried:
            self._tried[decimals] = replace(self, stated_decimals=decimals).key_tolerances
        return self._tried[decimals]

    @cached_property
    def _tried(self) -> dict[int, dict[str, Array]]:
        return {}

    def steps_on_key(self, answers: Mapping[str, Array]) -> set[str]:
        """The steps that agree with the key in every cell. One pass checks them all, for speed."""
        key, within, starts = self._flat_key
        cells = np.concatenate([answers[step.name] for step in self.asked], axis=None)
        agreeing = np.logical_and.reduceat(np.abs(cells - key) <= within, starts).tolist()
        return {step.name for step in compress(self.asked, agreeing) if step.accepts is None}

    @cached_property
    def _flat_key(self) -> tuple[Array, Array, NDArray[np.intp]]:
        keys = [step.key for step in self.asked]
        reaches = [reach(step.key, self.key_tolerances[step.name]) for step in self.asked]
        starts = np.cumsum([0, *(key.size for key in keys[:-1])])
        return np.concatenate(keys, axis=None), np.concatenate(reaches, axis=None), starts

    @property
    def twins(self) -> tuple[Twin, ...]:
        return self.work.twins

    def warnings(self) -> list[Message]:
        """For an author or instructor: tolerances that pass sloppy work, or fail honest work."""
        with np.errstate(all="ignore"):
            found = [self._warning(step) for step in self.asked if step.kind == "numeric"]
        return [warning for warning in found if warning]

    def _warning(self, step: Step) -> Message | None:
        tolerance = self.key_tolerances[step.name]
        # Decimals that were added to narrow a tolerance do not make it too wide again.
        is_stated = self.stated_decimals is not None
        widest = WIDE_TOLERANCE * 10.0**-self.decimals if is_stated else WIDEST_TOLERANCE
        if tolerance.max() > widest * (1 + 1e-9):
            return Message(
                "The tolerance of {step} reaches ±{tolerance}, over {units} units of the last "
                "decimal, so a small slip there can pass.",
                step=step.name,
                tolerance=f"{tolerance.max():.3g}",
                units=WIDE_TOLERANCE,
            )
        if not agree(step.key.round(self.decimals), step.key, tolerance).all():
            return Message(
                "The tolerance of {step} is too tight for an answer with {decimals} decimals.",
                step=step.name,
                decimals=self.decimals,
            )
        return None


def pose(
    exercise: Exercise[Any],
    config: Mapping[str, Any],
    rules: Rules,
    option_names: Mapping[str, Sequence[str]],
) -> Problem:
    work = run_solver(exercise, read_config(exercise.config, config))
    if (cells := sum(step.key.size for step in work.steps)) > MOST_CELLS:
        largest = max(config, key=lambda key: str(config[key]).count(","))
        cause = Message(
            "These sizes give {cells} cells to work out; the limit is {most}.",
            cells=cells,
            most=MOST_CELLS,
        )
        raise InputError({largest: cause})
    askable = [step for step in work.steps if step.askable]
    asked = _default_steps(exercise, askable) if rules.ask is None else _chosen(askable, rules.ask)
    _check_weights(rules, asked)
    decimals = exercise.decimals if rules.decimals is None else rules.decimals
    return Problem(config, work, tuple(asked), decimals, rules, option_names)


def _default_steps(exercise: Exercise[Any], steps: list[Step]) -> list[Step]:
    asked = [step for step in steps if any(fnmatchcase(step.name, ask) for ask in exercise.ask)]
    if not asked:
        raise AuthorError("`ask` matches no step.", "Name steps that the solver writes.")
    return asked


def _chosen(steps: list[Step], ask: Sequence[str]) -> list[Step]:
    if ask == "all":
        return steps
    _check_names("ask", ask, steps)
    return [step for step in steps if step.name in ask]


def _check_weights(rules: Rules, asked: list[Step]) -> None:
    _check_names("weights", list(rules.weights), asked)
    if not any(rules.weight(step.name) for step in asked):
        raise InputError({"weights": Message("At least one step must have a weight above 0.")})


def _check_names(setting: str, names: Sequence[str], steps: list[Step]) -> None:
    known = [step.name for step in steps]
    if unknown := [name for name in names if name not in known]:
        cause = Message(
            "{unknown} is not among the steps: {steps}.", unknown=unknown[0], steps=", ".join(known)
        )
        raise InputError({setting: cause})


@one_effort()
def read_answers(problem: Problem, raw: object, *, may_be_blank: bool = False) -> Answers:
    if not isinstance(raw, Mapping):
        raise InputError({"answers": Message("Expected an object of step names and answers.")})
    asked = [step.name for step in problem.asked]
    unknown = [name for name in raw if name not in asked][:_MOST_UNKNOWN_NAMED]
    errors = {
        name: Message("No such step is asked. The steps are: {steps}.", steps=", ".join(asked))
        for name in unknown
    }
    answers = {}
    for step in problem.asked:
        try:
            answers[step.name] = read_step(problem, step, raw.get(step.name))
        except TooMuchWork as refusal:
            raise InputError({"answers": refusal.message}) from None
        except Unreadable as unreadable:
            errors[step.name] = unreadable.message
    if errors:
        raise InputError(errors)
    cells = (cell for answer in answers.values() for cell in answer.flat)
    if not may_be_blank and all(map(math.isnan, cells)):
        raise InputError({"answers": Message("Every step is blank. Answer at least one.")})
    return answers


def read_step(problem: Problem, step: Step, raw: object) -> Array:
    if step.options:
        spellings = [(option, *problem.option_names.get(option, ())) for option in step.options]
        return np.array(read_choices(raw, step.shape, spellings), dtype=float).reshape(step.shape)
    cells = read_numbers(raw, step.shape, step.name, problem.formula_digests.get(step.name))
    return np.array(cells, dtype=float).reshape(step.shape)
