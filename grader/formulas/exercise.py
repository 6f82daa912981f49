"""A formula file as an exercise: its givens become a configuration, and its lines a solver."""

import ast
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, ClassVar, Self

import numpy as np

from grader.errors import InputError, Message
from grader.formulas.solver import (
    WHOLE_LINES,
    Solver,
    arguments,
    as_array,
    at_line,
    called,
    mistake_line,
    misused,
    text_of,
)
from grader.formulas.syntax import Document, FormulaError, Line, literal, normal_name, parse
from grader.sdk import Config, Exercise, Numbers, Random, Sheet
from grader.sdk.config import Unfit, unknown_keys
from grader.sdk.exercise import EXERCISE_ID, LONGEST_ID, MOST_DECIMALS, MOST_DRAWS

MOST_GIVEN_CELLS = 2000
MOST_GIVEN_AXES = 4
DRAWING_EFFORT = 60_000  # operations, over all the draws for one student
GIVEN_CELLS_TO_AN_OPERATION = 10  # drawing and reading so many takes as long

# JSON has no infinity, so a configuration spells it.
_SPELT = {"inf": math.inf, "-inf": -math.inf}


class Givens(Config):
    """The numbers of a formula exercise, by name. Each exercise has a subclass with its names."""

    names: ClassVar[tuple[str, ...]] = ()
    values: dict[str, Any]

    @classmethod
    def _read(cls, raw: Mapping[str, Any]) -> Self:
        errors, givens = unknown_keys(raw, cls.names), cls()
        givens.values = {name: _from_json(raw.get(name)) for name in cls.names}
        room = MOST_GIVEN_CELLS
        for name, cells in givens.values.items():
            if cells is None:
                errors[name] = _NOT_NUMBERS
            elif (room := room - cells.size) < 0:
                errors[name] = _TOO_MANY
        if errors:
            raise InputError(errors)
        return givens


_NOT_NUMBERS = Message(
    "Expected a number, or rows of numbers of equal length, with at most {most} axes.",
    most=MOST_GIVEN_AXES,
)
_TOO_MANY = Message("The givens have more than {most} cells in all.", most=MOST_GIVEN_CELLS)


def _from_json(raw: Any) -> Any:
    """A read-only array; None if it is not one."""

    def numbers(item: Any, axes: int) -> Any:
        if isinstance(item, list) and item and axes:
            return [numbers(each, axes - 1) for each in item]
        if isinstance(item, str) and item in _SPELT:
            return _SPELT[item]
        if type(item) not in (int, float) or not abs(item) < 1e300:
            raise ValueError
        return item

    try:
        cells = np.array(numbers(raw, MOST_GIVEN_AXES), dtype=float)
    except ValueError:
        return None
    cells.flags.writeable = False
    return cells


def _as_json(numbers: Any) -> Any:
    if isinstance(numbers, list):
        return [_as_json(each) for each in numbers]
    if isinstance(numbers, float):
        return "inf" if numbers > 0 else "-inf"
    return int(numbers) if numbers.denominator == 1 and abs(numbers) < 2**53 else float(numbers)


@dataclass(frozen=True)
class Range:
    """What each entry of a given is drawn from: low, low + step, and so on."""

    shape: tuple[int, ...]
    low: Fraction
    step: Fraction
    count: int

    def draw(self, random: Random) -> Any:
        def numbers(places: Any) -> Any:
            if isinstance(places, list):
                return [numbers(place) for place in places]
            return self.low + places * self.step

        return _as_json(numbers(np.asarray(random.integers(self.count, size=self.shape)).tolist()))


# `exp` is there for a sigmoid that is spelt out.
_ACTIVATIONS = {"relu", "leaky_relu", "sigmoid", "tanh", "gelu", "silu", "softplus", "exp"}
_OF_MAXIMUM = {
    "skipped-activation": Message("max(0, …) was not applied. A negative value becomes 0."),
    "activation-on-output": Message("max(0, …) was applied to a value that may stay negative."),
    "skipped-activation-gradient": Message(
        "The gradient passed max(0, …) unchanged. It is 0 wherever the value was negative."
    ),
}


@dataclass(frozen=True, kw_only=True, eq=False)
class FormulaExercise(Exercise[Givens]):
    """Its words are plain Markdown, and never a template."""

    insists = False

    document: Document
    labels: Mapping[str, str]
    feedback: Mapping[str, str]  # for each of the file's own mistakes
    shows_formulas: bool
    cautions: Sequence[Message]  # about lines that are allowed, but are seldom what is meant
    effort: int  # of one draw, in operations

    @property
    def most_draws(self) -> int:
        return min(MOST_DRAWS, DRAWING_EFFORT // self.effort)

    @property
    def reworded(self) -> Mapping[str, Message]:
        """Built-in feedback that needs other words here.

        `maximum(0, z)` is marked as ReLU, but in a hinge loss nobody calls it an activation.
        """
        nodes = (node for line in self.document.lines if line.name for node in ast.walk(line.value))
        called = {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}
        return _OF_MAXIMUM if "maximum" in called and not called & _ACTIVATIONS else {}


@dataclass
class _Declared:
    """What the lines say without being worked out."""

    defaults: dict[str, Any] = field(default_factory=dict)
    ranges: dict[str, Range] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    mistake_ids: dict[int, str] = field(default_factory=dict)
    feedback: dict[str, str] = field(default_factory=dict)
    first_lines: dict[str, int] = field(default_factory=dict)
    cells: int = 0

    def read(self, place: int, line: Line) -> None:
        kind = called(line.value)
        if line.name:
            self._note(line.name, line.number)
            if kind == "vary":
                self._vary(line.name, line.value)
            elif (numbers := literal(line.value)) is not None and not line.name.startswith("_"):
                self._give(line.name, numbers)
        elif kind == "mistake":
            self.mistake_ids[place] = self._mistake(arguments(line.value, mistake_line))
        elif kind in ("decimals", "version", "topic", "show_formulas"):
            self._note(f"{kind}()", line.number)
            self._setting(kind, line.value)
        elif kind not in ("require", "names"):
            cause = Message(
                "This line has no name. Write name = formula, or one of: {forms}.",
                forms=", ".join(name for name, form in WHOLE_LINES.items() if " = " not in form),
            )
            raise Unfit(cause)

    def _note(self, name: str, number: int) -> None:
        if normal_name(name) in self.first_lines:
            cause = Message(
                "{name} is set already, on line {line}. Give the new value a name of its own, "
                "such as {name}_new.",
                name=name.removesuffix("()"),
                line=self.first_lines[normal_name(name)],
            )
            raise Unfit(cause)
        self.first_lines[normal_name(name)] = number

    def _give(self, name: str, numbers: Any) -> tuple[int, ...]:
        cells = as_array(numbers)
        self.cells += cells.size
        if cells.ndim > MOST_GIVEN_AXES or self.cells > MOST_GIVEN_CELLS:
            raise Unfit(_TOO_MANY if cells.ndim <= MOST_GIVEN_AXES else _NOT_NUMBERS)
        self.defaults[name] = _as_json(numbers)
        return tuple(cells.shape)

    def _vary(self, name: str, node: ast.expr) -> None:
        if name.startswith("_"):
            raise Unfit(Message("Students must see a number that varies. Remove the _ in front."))
        given = arguments(node, lambda default, low, high, step=1: None)
        numbers = {"step": Fraction(1)} | {key: literal(each) for key, each in given.items()}
        default, low, high, step = (numbers[key] for key in ("default", "low", "high", "step"))
        if default is None or not all(isinstance(each, Fraction) for each in (low, high, step)):
            cause = Message("vary takes plain numbers: {form}.", form=WHOLE_LINES["vary"])
            raise Unfit(cause)
        if step <= 0 or low > high or (high - low) / step > 1e15:
            raise Unfit(Message("In vary, low must not pass high, and step must be above 0."))
        self.ranges[name] = Range(self._give(name, default), low, step, (high - low) // step + 1)

    def _mistake(self, given: Mapping[str, ast.expr]) -> str:
        """Lines with the same feedback are one mistake, so it is charged once."""
        feedback = text_of(given["feedback"], "mistake") if "feedback" in given else ""
        if "id" in given:
            mistake_id = text_of(given["id"], "mistake")
            if not EXERCISE_ID.fullmatch(mistake_id) or len(mistake_id) > LONGEST_ID:
                raise Unfit(Message("Use lower-case words joined by hyphens."))
        elif not feedback or not isinstance(given["step"], ast.Name):
            raise misused("mistake")
        else:
            stem = f"wrong-{given['step'].id.strip('_')}"
            ids = (stem if n == 1 else f"{stem}-{n}" for n in range(1, len(self.feedback) + 2))
            same = (known for known, words in self.feedback.items() if words == feedback)
            mistake_id = next(same, None) or next(new for new in ids if new not in self.feedback)
        if feedback:
            self.feedback.setdefault(mistake_id, feedback)
        return mistake_id

    def _setting(self, kind: str, node: ast.expr) -> None:
        if kind == "show_formulas":
            arguments(node, lambda: None)
            self.settings["shows_formulas"] = True
        elif kind == "topic":
            given = arguments(node, lambda name, lesson=0: None)
            self.settings["topic"] = text_of(given["name"], kind)[:LONGEST_ID]
            self.settings["lesson"] = _whole(given["lesson"], 0, 9999) if "lesson" in given else 0
        else:
            limits = (0, MOST_DECIMALS) if kind == "decimals" else (1, 1_000_000)
            self.settings[kind] = _whole(arguments(node, lambda n: None)["n"], *limits)


def _whole(node: ast.expr, low: int, high: int) -> int:
    number = literal(node)
    if not isinstance(number, Fraction) or number.denominator != 1 or not low <= number <= high:
        raise Unfit(Message("Expected a whole number from {low} to {high}.", low=low, high=high))
    return int(number)


def read_exercise(exercise_id: str, text: str, version: int | None = None) -> FormulaExercise:
    """Raises FormulaError. Without a `version`, the text's own counts."""
    document, declared = parse(text), _Declared()
    for place, line in enumerate(document.lines):
        with at_line(line):
            declared.read(place, line)
    named = [line.name for line in document.lines if line.name]
    if all(name in declared.defaults or name.startswith("_") for name in named):
        cause = Message("Nothing is asked. Add a step, such as z = W @ x + b.")
        raise FormulaError(document.block_line, cause)

    def run(givens: Givens, sheet: Sheet) -> Solver:
        solver = Solver(document.lines, givens.values, sheet)
        solver.run(declared.mistake_ids)
        return solver

    def solve(givens: Givens, sheet: Sheet) -> None:
        run(givens, sheet)

    def generate(random: Random) -> Numbers:
        return {name: entries.draw(random) for name, entries in declared.ranges.items()}

    config: type[Givens] = type("Givens", (Givens,), {"names": tuple(declared.defaults)})
    try:
        with np.errstate(all="ignore"):
            trial = run(config._read(declared.defaults), Sheet())
    except FormulaError as error:
        raise FormulaError(error.line, error.cause) from None
    settings: dict[str, Any] = {"version": 1, "shows_formulas": False} | declared.settings
    if version:
        settings["version"] = version
    return FormulaExercise(
        id=exercise_id,
        config=config,
        solve=solve,
        generate=generate if declared.ranges else None,
        presets={"default": declared.defaults},
        document=document,
        labels={line.name: line.label for line in document.lines if line.name and line.label},
        feedback=declared.feedback,
        cautions=trial.cautions,
        effort=trial.effort + declared.cells // GIVEN_CELLS_TO_AN_OPERATION,
        **settings,
    )
