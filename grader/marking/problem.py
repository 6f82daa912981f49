"""One exercise on one set of numbers, under one set of rules: all that marking needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.engine import Array
from grader.engine.writing import formula
from grader.errors import AuthorError, InputError, Message
from grader.marking.cells import plain_values
from grader.marking.decimals import (
    USUAL_DECIMALS,
    WIDEST_TOLERANCE,
    Need,
    fewest_decimals,
    unmet_needs,
)
from grader.marking.drift import Drift
from grader.marking.replay import Replay
from grader.marking.rules import Rules
from grader.marking.tolerance import agree, margin, reach
from grader.reading import formula_digest
from grader.sdk.config import read_config
from grader.sdk.exercise import Exercise, run_solver
from grader.sdk.steps import Step, Tolerance, Twin, Work

MOST_CELLS = 2000  # finding the drift takes the square of this in memory
WIDE_TOLERANCE = 10  # units of the last decimal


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
        """Those whose formulas may be shown with the problem. Gradients are left to the student."""
        return [step for step in self.steps if not step.is_gradient and step.kind != "open"]

    @cached_property
    def formula_digests(self) -> dict[str, str]:
        """For the steps whose formula may label an answer. A gradient's would be a free hint."""
        steps = (s for s in self.forward_steps if s in self.asked and s.call.leaves)
        return {step.name: formula_digest(formula(step.call)[0].text) for step in steps}

    @cached_property
    def decimals(self) -> int:
        """The precision asked for."""
        if self.stated_decimals is not None:
            return self.stated_decimals
        return fewest_decimals(self._unmet_needs, self._key_tolerances_at)

    def needs_more_decimals(self) -> bool:
        """Whether the usual number is unstated and too few. This is quicker than `decimals`."""
        return self.stated_decimals is None and bool(self._unmet_needs)

    @cached_property
    def _unmet_needs(self) -> list[Need]:
        """A stated tolerance is left to whoever stated it."""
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
        return replace(self, asked=tuple(step for step in self.steps if step.askable))

    def weight(self, step: Step) -> float:
        return self.rules.weight(step.name)

    def stated_tolerance(self, step: Step) -> Tolerance | None:
        """None when the tolerance comes from rounding."""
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
        """For a student who shows every asked step, so that drift starts afresh at each."""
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
        """Those whose every cell agrees with the key. One pass over all is the common case."""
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
