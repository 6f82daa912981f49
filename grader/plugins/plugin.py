"""Loads an exercise with its statements, and makes problems from it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from grader.errors import AuthorError, InputError, Message
from grader.formulas import FormulaError, FormulaExercise, has_formulas, read_exercise
from grader.marking import Problem, Rules
from grader.marking.problem import pose
from grader.plugins.blame import blaming
from grader.plugins.statements import (
    StatementFile,
    Wording,
    fill_in,
    formula_statements,
    nearest_statement,
    read_statements,
    read_text,
)
from grader.plugins.time_limit import TimeLimit
from grader.plugins.variants import draw_variant
from grader.sdk import Exercise, Numbers, Random
from grader.sdk.exercise import EXERCISE_ID, SOURCE_FILE, load_exercise
from grader.sdk.questions import Question

KEYS_FILE = "keys.json"
SEED_DIGITS = 80
USUAL_RULES = Rules()
_PICTURES = (".png", ".jpg", ".jpeg")
# Loading gets longer than a call, since it may import a large library and is not tried again.
_LOADING_FACTOR = 6


@dataclass(frozen=True, eq=False)
class Plugin:
    exercise: Exercise[Any]
    source: Path  # its `exercise.py` or its formula file; for a course's own, just a name
    folder: Path | None  # None if it shares its folder with other exercises
    statements: Mapping[str, StatementFile]
    time_limit: TimeLimit
    text: str | None = None  # of its formula file

    @property
    def id(self) -> str:
        return self.exercise.id

    @property
    def version(self) -> int:
        return self.exercise.version

    @property
    def topic(self) -> str:
        return self.exercise.topic

    @property
    def presets(self) -> tuple[str, ...]:
        return tuple(self.exercise.presets)

    @property
    def generates(self) -> bool:
        return self.exercise.generate is not None

    @property
    def shows_formulas(self) -> bool:
        return isinstance(self.exercise, FormulaExercise) and self.exercise.shows_formulas

    @property
    def cautions(self) -> Sequence[Message]:
        """Warnings for the author, about lines that are allowed but are seldom what is meant."""
        return self.exercise.cautions if isinstance(self.exercise, FormulaExercise) else ()

    @cached_property
    def pictures(self) -> dict[str, Path]:
        """The pictures that lie beside its source and that a statement names."""
        if not self.source.is_absolute():
            return {}
        words = "".join(file.body + file.hint for file in self.statements.values())
        beside = sorted(self.source.parent.iterdir())
        return {p.name: p for p in beside if p.suffix.lower() in _PICTURES and p.name in words}

    def title(self, language: str = "en") -> str:
        return nearest_statement(self.statements, language).title

    def questions(self, language: str = "en") -> tuple[Question, ...]:
        """Its ready-made written questions. A translation that has none shows the English ones."""
        own, english = (nearest_statement(self.statements, tag) for tag in (language, "en"))
        return own.questions or english.questions

    def wording(self, problem: Problem, language: str = "en") -> Wording:
        return fill_in(nearest_statement(self.statements, language), problem)

    def describe(self, problem: Problem, language: str = "en") -> dict[str, Any]:
        """All that a student is given, as JSON."""
        wording = self.wording(problem, language)
        words = {"title": wording.title, "statement": wording.statement, "hint": wording.hint}
        return {"id": self.id, "version": self.version} | words | problem.describe()

    def configure(self, variant: object = "default", overrides: object = None) -> dict[str, Any]:
        """The numbers of a preset or a seed, as JSON, with `overrides` put in key by key."""
        if overrides is not None and not isinstance(overrides, Mapping):
            raise InputError({"config": Message("Expected an object of keys and values.")})
        if variant is None or variant in self.presets:
            config = self._over_default(self.exercise.presets[str(variant or "default")])
        else:
            config = self._over_default(_generated(self, self._seed(variant)))
        return config | dict(overrides or {})

    def refit(self, config: Mapping[str, Any]) -> dict[str, Any]:
        """Fit an earlier version's numbers to this one: drop old givens, and fill in new ones."""
        return {key: config.get(key, default) for key, default in self.configure().items()}

    def pose(self, config: Mapping[str, Any], rules: Rules = USUAL_RULES) -> Problem:
        with blaming(self.source):
            return self.time_limit.run(
                lambda: pose(self.exercise, config, rules, self._option_names)
            )

    def draw(self, seed: int) -> Mapping[str, Any]:
        with blaming(self.source):
            return self.time_limit.run(
                lambda: draw_variant(self.exercise, seed, self.pose_drawn)
            ).config

    def pose_drawn(self, random: Random) -> Problem:
        assert self.exercise.generate is not None
        return self.pose(self._over_default(self.exercise.generate(random)))

    def _over_default(self, numbers: Numbers) -> dict[str, Any]:
        """Fill in the defaults. Going through JSON gives the solver exactly what is stored."""
        with blaming(self.source):
            text = json.dumps({**self.exercise.presets["default"], **numbers}, default=_as_json)
        config: dict[str, Any] = json.loads(text)
        return config

    def _seed(self, variant: object) -> int:
        presets = ", ".join(self.presets)
        digits = variant if isinstance(variant, str) else ""
        if type(variant) is int and 0 <= variant < 10**SEED_DIGITS:
            digits = str(variant)
        if not self.generates:
            cause = Message("Expected one of: {options}.", options=presets)
        elif digits.isdecimal() and len(digits) <= SEED_DIGITS:
            return int(digits)
        else:
            cause = Message(
                "Expected a whole number from 0, or one of: {presets}.", presets=presets
            )
        raise InputError({"variant": cause})

    @cached_property
    def _option_names(self) -> dict[str, list[str]]:
        """A choice may be answered in any of the plugin's languages."""
        names: dict[str, list[str]] = {}
        for file in self.statements.values():
            for option, name in file.options.items():
                names.setdefault(option, []).append(name)
        return names


def formula_plugin(exercise_id: str, text: str, version: int) -> Plugin:
    """Make a plugin from formulas that are not in a file. Raises FormulaError."""
    exercise, name = read_exercise(exercise_id, text, version), Path(f"{exercise_id}.md")
    return Plugin(
        exercise, name, None, formula_statements(exercise, None), TimeLimit(name, 0), text
    )


def formula_files(folder: Path) -> list[Path]:
    """The folder's Markdown files that hold a network block."""
    return [
        path
        for path in sorted(folder.glob("[!.]*.md"))
        if not path.name.lower().startswith(("statement.", "readme"))
        and path.is_file()
        and has_formulas(path.read_text(encoding="utf-8-sig", errors="replace").replace("\0", ""))
    ]


def _load_formulas(source: Path) -> Plugin:
    """A formula file needs no time limit, since the format limits what its lines can cost."""
    exercise_id = re.sub(r"[\s_]+", "-", source.stem.lower())
    if not EXERCISE_ID.fullmatch(exercise_id):
        cause = f"The file's name is the exercise's id, and {exercise_id!r} cannot be one."
        fix = "Rename the file. Begin with a letter, and use only a to z, digits and hyphens."
        raise AuthorError(cause, fix, source)
    text = read_text(source)
    try:
        with blaming(source):
            exercise = read_exercise(exercise_id, text)
    except FormulaError as error:
        raise AuthorError(str(error.errors["text"]), "", source) from None
    beside = source.parent
    has_company = any(beside.glob("statement.*.md")) or (beside / KEYS_FILE).exists()
    is_own = (
        has_company and not (beside / SOURCE_FILE).exists() and formula_files(beside) == [source]
    )
    folder = beside if is_own else None
    statements = formula_statements(exercise, folder)
    return Plugin(exercise, source, folder, statements, TimeLimit(source, 0), text)


def load_plugin(place: Path, seconds: float = 0) -> Plugin:
    """Load a plugin from its folder or formula file.

    `seconds` limits each call of a Python plugin's code. Loading may take several times as long.
    """
    folder = place.resolve()
    source = folder / SOURCE_FILE
    if not source.is_file():
        files = [folder] if folder.is_file() else formula_files(folder)
        if len(files) == 1:
            return _load_formulas(files[0])
        cause = f"There is no {SOURCE_FILE}, nor a single formula file."
        raise AuthorError(cause, "`grader new` writes one.", folder)
    loading, limit = TimeLimit(source, seconds * _LOADING_FACTOR), TimeLimit(source, seconds)
    try:
        with blaming(source):
            return loading.run(lambda: _load_and_try(folder, limit))
    except InputError as error:
        raise unfit_preset(source, "default", error) from error


def _load_and_try(folder: Path, limit: TimeLimit) -> Plugin:
    plugin = Plugin(
        load_exercise(folder), folder / SOURCE_FILE, folder, read_statements(folder), limit
    )
    plugin.wording(plugin.pose(plugin.configure()))
    return plugin


def unfit_preset(source: Path, preset: str, error: InputError) -> AuthorError:
    fix = "Make the preset fit the configuration's fields."
    return AuthorError(f"In the preset {preset!r}, {error}", fix, source)


@lru_cache(maxsize=2048)
def _generated(plugin: Plugin, seed: int) -> Mapping[str, Any]:
    return plugin.draw(seed)


def _as_json(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"a configuration cannot hold a {type(value).__name__}")
