"""Runs every check on one plugin, and reports its faults and warnings.

The solver must give the same values each time, alone and in batches, since marking runs its steps
again. Each statement must be complete. Simulated students must get the marks that they deserve.
No recorded key may change under an unchanged version.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from grader.engine.graph import Call
from grader.errors import AuthorError, InputError
from grader.marking import Problem, worked_solution
from grader.marking.replay import run_safely
from grader.plugins.blame import blaming
from grader.plugins.check.students import Classroom, Tally
from grader.plugins.plugin import KEYS_FILE, Plugin, unfit_preset
from grader.plugins.review import review
from grader.plugins.statements import fill_in
from grader.plugins.symptoms import applicable_twins, hidden_mistakes

ENOUGH = 0.9  # of slips charged once, mistakes named and keys distinct

_RANDOMNESS_FIX = "Draw random numbers only in `generate`, from the generator that it is given."

_RECORD = "Run `grader check --record` on this plugin."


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
    report.warnings += _check_recorded_keys(plugin)


def _pose_preset(plugin: Plugin, name: str) -> Problem:
    try:
        return plugin.pose(plugin.configure(name))
    except InputError as error:
        raise unfit_preset(plugin.source, name, error) from error


def _variants(plugin: Plugin, seeds: int) -> list[Problem]:
    if not plugin.generates:
        return []
    _check_generator_repeats(plugin)
    return [plugin.pose(plugin.configure(seed)) for seed in range(seeds)]


def _check_problem(plugin: Plugin, problem: Problem, report: Report) -> None:
    _check_solver_repeats(plugin, problem)
    check_batches(problem)
    worked_solution(problem)
    if plugin.text is None:  # a formula file needs no hint and no labels
        report.faults += map(str, _wording_faults(plugin, problem))


def _check_ask(plugin: Plugin, presets: list[Problem]) -> None:
    asked = {step.name for problem in presets for step in problem.asked}
    for pattern in plugin.exercise.ask:
        if not any(fnmatchcase(name, pattern) for name in asked):
            cause = f"`ask` names {pattern!r}, which is a step of no preset."
            raise AuthorError(cause, "Name steps that the solver writes.")


def _idle_twins(problems: list[Problem]) -> list[str]:
    """Warn of the author's twins that never apply. For the engine's twins, that is normal."""
    own = {
        twin.mistake
        for problem in problems
        for twin in problem.twins
        if not twin.inferred
        and not getattr(twin.call.operation.function, "__module__", "").startswith("grader.engine")
    }
    applying = {twin.mistake for problem in problems for twin in applicable_twins(problem)}
    return [
        f"The mistake {mistake!r} never applies: its function raises an error, or returns None "
        "or the wrong shape."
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


def _check_solver_repeats(plugin: Plugin, problem: Problem) -> None:
    keys, again = problem.work.keys, plugin.pose(problem.config).work.keys
    for step in problem.steps:
        reruns = (again.get(step.name), run_safely(step.call, keys))
        if not all(value is not None and np.array_equal(value, step.key) for value in reruns):
            cause = f"The solver is not deterministic: {step.name!r} changes from run to run."
            raise AuthorError(cause, _RANDOMNESS_FIX)


def _check_generator_repeats(plugin: Plugin) -> None:
    if any(plugin.draw(seed) != plugin.draw(seed) for seed in range(2)):
        cause = "`generate` is not deterministic: one seed gives different numbers."
        raise AuthorError(cause, _RANDOMNESS_FIX)


def check_batches(problem: Problem) -> None:
    twins = [(twin.step, twin.call) for twin in applicable_twins(problem)]
    for name, call in [(step.name, step.call) for step in problem.steps] + twins:
        if call.reads and not _batches_rightly(problem, call):
            raise AuthorError(
                f"In {name!r}, `{call.operation.name}` gives other values in a batch.",
                "Count axes from the end (`axis=-1`, `.mT`), or leave out `batched=True`.",
            )


def _batches_rightly(problem: Problem, call: Call) -> bool:
    keys = problem.work.keys
    for moved in (step for step in problem.steps if step.name in call.reads):
        if moved.kind != "numeric":
            continue  # only rounded values are ever nudged
        rows = np.stack([moved.key, moved.key * 1.01 + 0.003, moved.key * 0.98])
        with np.errstate(all="ignore"):
            alone = [run_safely(call, keys | {moved.name: row}) for row in map(np.asarray, rows)]
            if any(value is None for value in alone):
                continue
            try:
                together = call.run_batch(keys, {moved.name: rows})
                if not np.allclose(together, np.array(alone)):
                    return False
            except Exception:
                return False
    return True


def _wording_faults(plugin: Plugin, problem: Problem) -> Iterator[AuthorError]:
    for file in plugin.statements.values():
        wording = fill_in(file, problem)
        if not wording.statement:
            yield AuthorError("The statement is empty.", "Write it under the title.", file.path)
        if not wording.hint:
            yield AuthorError("There is no hint.", "Write one under `## Hint`.", file.path)
        for name in (*problem.config, *(s.name for s in problem.steps if not s.is_gradient)):
            if not wording.label(name):
                fix = f"Add a line under `## Labels`: - `{name}`: what it is"
                yield AuthorError(f"{name!r} has no label.", fix, file.path)
        for mistake in (twin.mistake for twin in problem.twins):
            if not wording.feedback(mistake):
                fix = f"Add a line under `## Mistakes`: - `{mistake}`: what went wrong"
                yield AuthorError(f"The mistake {mistake!r} has no feedback.", fix, file.path)


def record_keys(plugin: Plugin) -> None:
    presets = ",\n".join(
        f"  {json.dumps(preset)}: {json.dumps(key, ensure_ascii=False)}"
        for preset, key in _keys(plugin).items()
    )
    text = f'{{"version": {plugin.version}, "keys": {{\n{presets}\n}}}}\n'
    _keys_file(plugin).write_text(text, encoding="utf-8")


def _check_recorded_keys(plugin: Plugin) -> list[str]:
    """Return warnings. Raises AuthorError if a key has changed and the version has not."""
    path = _keys_file(plugin)
    if not path.exists():
        return [f"No keys are recorded. {_RECORD}"] if plugin.folder else []
    try:
        recorded = json.loads(path.read_bytes())
        version, old_keys = recorded["version"], dict(recorded["keys"])
    except (ValueError, KeyError, TypeError) as error:
        raise AuthorError("The recorded keys cannot be read.", _RECORD, path) from error
    if version != plugin.version:
        return [f"The recorded keys are those of version {version}. {_RECORD}"]
    keys = _keys(plugin)
    for preset, old in old_keys.items():
        new = keys.get(preset, {})
        if changed := [step for step in old | new if not _same(old.get(step), new.get(step))]:
            raise AuthorError(
                f"The key of {changed[0]!r} in the preset {preset!r} has changed, "
                f"and the version is still {version}.",
                f"If that is meant, raise `version` (unless nobody has used it yet). {_RECORD}",
            )
    return [f"The preset {new!r} is not recorded. {_RECORD}" for new in keys if new not in old_keys]


def _keys_file(plugin: Plugin) -> Path:
    """A formula file that shares its folder has its keys beside it, under its own name."""
    return (
        plugin.folder / KEYS_FILE if plugin.folder else plugin.source.with_suffix(f".{KEYS_FILE}")
    )


def _keys(plugin: Plugin) -> dict[str, dict[str, Any]]:
    return {preset: plugin.pose(plugin.configure(preset)).solution() for preset in plugin.presets}


def _same(old: object, new: object) -> bool:
    """Compare with a tiny tolerance, since a float's last bits differ between machines."""
    before, after = np.array(old), np.array(new)
    if before.shape == after.shape and {before.dtype.kind, after.dtype.kind} <= set("if"):
        return np.allclose(before, after, rtol=1e-12, atol=1e-12)
    return old == new
