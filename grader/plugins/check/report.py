"""Runs every check on one plugin."""

import json
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import numpy as np

from grader.errors import AuthorError, InputError
from grader.marking import Problem, worked_solution
from grader.plugins.blame import blaming
from grader.plugins.check import repeatability
from grader.plugins.check.recorded_keys import check_recorded_keys
from grader.plugins.check.students import Classroom, Tally
from grader.plugins.check.wording import wording_faults
from grader.plugins.plugin import Plugin, unfit_preset
from grader.plugins.review import review
from grader.plugins.symptoms import applicable_twins, hidden_mistakes

ENOUGH = 0.9  # of slips charged once, mistakes named and keys distinct


@dataclass
class Report:
    exercise: str
    faults: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    classroom: Classroom = field(default_factory=Classroom)
    hidden_by_preset: dict[str, list[str]] = field(default_factory=dict)
    distinct_keys: Tally = field(default_factory=Tally)


def check_plugin(plugin: Plugin, seeds: int) -> Report:
    report = Report(plugin.id)
    try:
        with blaming(plugin.source):
            _check(plugin, seeds, report)
    except AuthorError as fault:
        report.faults.append(str(fault))
    report.faults = list(dict.fromkeys(report.faults))
    return report


def _check(plugin: Plugin, seeds: int, report: Report) -> None:
    presets = {name: _pose_preset(plugin, name) for name in plugin.presets}
    for name, problem in presets.items():
        _check_problem(plugin, problem, report)
        report.hidden_by_preset[name] = hidden_mistakes(problem)
        if plugin.text is None:
            report.warnings += [f"In the preset {name!r}: {text}" for text in problem.warnings()]
    if plugin.text is not None:
        report.warnings += map(str, review(plugin).warnings)
    _check_ask(plugin, list(presets.values()))
    variants = _variants(plugin, seeds)
    for problem in variants[:1]:
        _check_problem(plugin, problem, report)
    report.warnings += _idle_twins([*presets.values(), *variants])
    keys = {json.dumps(problem.solution()) for problem in variants}
    report.distinct_keys = Tally(len(keys), len(variants))

    random = np.random.default_rng(0)
    for problem in (*presets.values(), *variants):
        report.classroom.sit(problem, random)
    for problem in (*presets.values(), *variants[:2]):
        report.classroom.sit(problem.asking_all(), random)
    _judge(report)
    report.warnings += check_recorded_keys(plugin)


def _pose_preset(plugin: Plugin, name: str) -> Problem:
    try:
        return plugin.pose(plugin.configure(name))
    except InputError as error:
        raise unfit_preset(plugin.source, name, error) from error


def _variants(plugin: Plugin, seeds: int) -> list[Problem]:
    if not plugin.generates:
        return []
    repeatability.check_generator_repeats(plugin)
    return [plugin.pose(plugin.configure(seed)) for seed in range(seeds)]


def _check_problem(plugin: Plugin, problem: Problem, report: Report) -> None:
    repeatability.check_solver_repeats(plugin, problem)
    repeatability.check_batches(problem)
    worked_solution(problem)
    if plugin.text is None:  # a formula file needs no hint and no labels
        report.faults += map(str, wording_faults(plugin, problem))


def _check_ask(plugin: Plugin, presets: list[Problem]) -> None:
    asked = {step.name for problem in presets for step in problem.asked}
    for pattern in plugin.exercise.ask:
        if not any(fnmatchcase(name, pattern) for name in asked):
            cause = f"`ask` names {pattern!r}, which is a step of no preset."
            raise AuthorError(cause, "Name steps that the solver writes.")


def _idle_twins(problems: list[Problem]) -> list[str]:
    """The engine's twins may well not apply; an author's own is there to."""
    own = {
        twin.mistake
        for problem in problems
        for twin in problem.twins
        if not twin.inferred
        and not getattr(twin.call.operation.function, "__module__", "").startswith("grader.engine")
    }
    applying = {twin.mistake for problem in problems for twin in applicable_twins(problem)}
    return [
        f"The twin for {mistake!r} never applies: it raises, or gives None or another shape."
        for mistake in sorted(own - applying)
    ]


def _judge(report: Report) -> None:
    classroom = report.classroom
    if classroom.rejected_steps:
        raise AuthorError(
            f"A faultless student lost marks at {classroom.rejected_steps[0]!r}.",
            "Widen its tolerance, make it a `step` if it can be rounded, or mend its `accepts`.",
        )
    if classroom.lazy_rewarded.hits:
        raise AuthorError("One number in every box earned follow-through.", "Ask for more steps.")
    if classroom.no_work_rewarded.hits:
        report.warnings.append(
            f"{classroom.no_work_rewarded} students earned follow-through from an invented step "
            "that left them no work."
        )
    if classroom.habits_rejected.hits:
        report.warnings.append(
            f"{classroom.habits_rejected} students who round inside a step, or cut digits off, "
            "lost marks. Make what they would round a step of its own."
        )
    for tally, what in (
        (classroom.slips_charged_once, "slips cost exactly their own step"),
        (classroom.mistakes_named, "known mistakes were named"),
        (report.distinct_keys, "generated keys are distinct"),
    ):
        if tally.hits < ENOUGH * tally.tries:
            report.warnings.append(f"Only {tally} {what}.")
