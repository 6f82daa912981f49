"""Every cell of a problem, opened into the lines of arithmetic that a person writes for it.

The recorded graph works on whole arrays. Here it is unrolled into single numbers, so the first cell
of `z = x @ W + b` becomes

    2×1
    1×(−1)
    (line 1) + (line 2) + 0

A line's parts are numbers that the student is given, and earlier lines. A function that hides its
arithmetic is one line, which has no formula.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from grader.engine import Cell, cross_entropy, exponentials, relu, tanh
from grader.engine import arithmetic as ops
from grader.engine.activations import through_activation
from grader.engine.graph import Call, Given, Node, Read, shape_of, value_of
from grader.engine.notation import Form, Term, Text, exact_figure, places_in
from grader.engine.operation import Operand
from grader.engine.reductions import (
    first_largest,
    largest,
    lined_up,
    max_of,
    product,
    smallest,
    sum_of,
    summed,
)
from grader.engine.shapes import put_back
from grader.engine.softmax import HIGHEST_PEAK, LOWEST_PEAK, masked
from grader.engine.values import UNTRACED, expand, node_of, operand
from grader.engine.writing import cell_at, cell_within
from grader.marking.problem import Problem
from grader.sdk.steps import Step

MOST_LINES = 30_000  # in one problem; the cells that are left then get no formula
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


@dataclass(frozen=True, eq=False)
class Number:
    """A number that anyone may see: a cell of a given, or a constant."""

    value: float
    name: str = ""
    place: int = 0  # row by row


@dataclass(frozen=True, eq=False)
class Line:
    """`paper` and `python` are templates, in which `{0}` is the first part.

    `value` is the line's value in the key. The last line of a step's cell has its `name`.
    """

    paper: str | None
    python: str | None
    function: Callable[..., Any]
    parts: tuple["Part", ...]
    value: float
    is_inline: bool = False  # a sign or a comparison, which is written inside the next line
    name: str = ""
    place: int = 0

    def on(self, values: Sequence[float]) -> float:
        """Its value on other values of its parts. NaN if they break it."""
        try:
            with np.errstate(all="ignore"):
                return float(self.function(*map(np.float64, values)))
        except Exception:  # it may be a plugin's function, on a student's values
            return math.nan


Part = Line | Number
_ZERO = Number(0.0)


def lines_under(last: Line, is_known: Callable[[Line], bool]) -> list[Line]:
    """The line and all that it rests on, each after its parts. Known lines are left out."""
    order: list[Line] = []
    seen, path = {last}, [(last, iter(last.parts))]
    while path:
        for part in path[-1][1]:
            if isinstance(part, Line) and part not in seen and not is_known(part):
                seen.add(part)
                path.append((part, iter(part.parts)))
                break
        else:
            order.append(path.pop()[0])
    return order


def written(line: Line, term_of: Callable[[Line], Term | None]) -> Term | None:
    """As on paper. A part for which `term_of` gives None is written out in its place."""
    if line.paper is None:
        return None
    terms: dict[str, Term] = {}
    for place, part in enumerate(line.parts):
        if isinstance(part, Number):
            terms[str(place)] = Text(exact_figure(part.value))
        elif term := term_of(part) or written(part, term_of):
            terms[str(place)] = term
        else:
            return None
    return Form(line.paper, terms)


def cell_name(name: str, shape: tuple[int, ...], place: int) -> str:
    """`z₁,₂`. A slice is named as formulas index it, from 0, so there is also `K[0]₁,₂`."""
    cell = cell_at(place, shape)
    name = name if name.replace(".", "").isidentifier() or not cell else f"({name})"
    of_slice = str(list(cell[:-2])) if cell[:-2] else ""
    return name + of_slice + ",".join(str(i + 1) for i in cell[-2:]).translate(_SUBSCRIPTS)


@lru_cache(maxsize=64)
def last_lines(problem: Problem, most: int = MOST_LINES) -> Mapping[str, Sequence[Line]]:
    """For each step, the last line of each cell, row by row. They hold the key."""
    unrolling = _Unrolling(problem, most)
    with np.errstate(all="ignore"):
        for step in problem.steps:
            unrolling.add(step)
    return unrolling.steps


def sources_of(problem: Problem, step: Step) -> list[list[tuple[str, int]]]:
    """For each cell, the cells of givens and of asked steps from which it is worked out."""
    asked = {each.name for each in problem.asked}
    room = 3 * MOST_LINES // len(asked)  # a page must stay quick, so later cells may get none

    def sources(last: Line) -> Iterator[tuple[str, int]]:
        nonlocal room
        for line in lines_under(last, lambda line: line.name in asked) if room > 0 else ():
            room -= 1
            for part in line.parts:
                if part.name and (isinstance(part, Number) or part.name in asked):
                    yield part.name, part.place

    cells = last_lines(problem)[step.name]
    return [[] if is_copy_of_a_given(last) else [*dict.fromkeys(sources(last))] for last in cells]


def is_copy_of_a_given(line: Line) -> bool:
    """To show such a line's formula is to show its value."""
    return line.paper == "{0}" and isinstance(line.parts[0], Number)


def only_picks(line: Line) -> bool:
    """Whether its value is one of its parts, give or take a sign, as with a copy or a ReLU."""
    picking = (relu, ops.maximum, ops.minimum, ops.where, ops.absolute, ops.negative, ops.rounded)
    functions: list[object] = [float, max, min, *(each.function for each in picking)]
    return line.function in functions


# As Python, for `grader solve --json`


def working_of(problem: Problem) -> dict[str, list[list[dict[str, Any]]]]:
    """The lines of each cell of the solution. They take in the hidden steps that it rests on."""
    steps = last_lines(problem, 100 * MOST_LINES)
    solved = {step.name: step for step in problem.steps if step.askable}
    return {
        name: [
            [] if step.kind in ("choice", "open") else _as_python(last, solved)
            for last in steps[name]
        ]
        for name, step in solved.items()
    }


def _as_python(last: Line, solved: Mapping[str, Step]) -> list[dict[str, Any]]:
    """A cell whose arithmetic cannot be written in Python ends with its bare value."""
    lines = lines_under(last, lambda line: line.name in solved)
    folded: set[Line] = set()

    def formula(line: Line) -> str:
        if line.python is None or not math.isfinite(line.value):
            return _in_python(line.value)
        is_sum, texts = line.function is _sum, []
        for part in line.parts:
            if isinstance(part, Line) and not part.name and is_sum and part.python == "{0}*{1}":
                folded.add(part)
                texts.append(formula(part))
            else:
                text = _in_python(part.value)
                texts.append(f"({text})" if text[0] == "-" and line.python != "{0}" else text)
        return line.python.format(*texts)

    formulas = {line: formula(line) for line in lines}
    return [
        {"formula": formulas[line], "value": line.value}
        for line in lines
        if line is last or not (line in folded or line.is_inline or line.python is None)
        if line is last or math.isfinite(line.value)
    ]


def _in_python(number: float) -> str:
    return repr(number + 0.0).removesuffix(".0")


# Unrolling the graph


def _sum(*terms: float) -> float:
    return sum(terms)


_PYTHON = {
    ops.subtract: "{0} - {1}",
    ops.negative: "-{0}",
    ops.multiply: "{0}*{1}",
    through_activation: "{0}*{1}",
    ops.divide: "{0} / {1}",
    ops.power: "{0}**{1}",
    ops.square: "{0}**2",
    ops.sqrt: "sqrt({0})",
    ops.exp: "exp({0})",
    ops.log: "log({0})",
    ops.log2: "log2({0})",
    ops.sin: "sin({0})",
    ops.cos: "cos({0})",
    ops.absolute: "abs({0})",
    ops.maximum: "max({0}, {1})",
    ops.minimum: "min({0}, {1})",
    relu: "max(0, {0})",
    tanh: "tanh({0})",
}
# Noise can tip these, and then Python's own operator would give another value.
_ROUNDING: dict[Any, tuple[str, Callable[..., float]]] = {
    ops.rounded: ("round({0})", round),
    ops.floor_divide: ("{0} // {1}", lambda a, b: a // b),
    ops.remainder: ("{0} % {1}", lambda a, b: a % b),
}
_EXTREMES = {largest: max, first_largest: max, smallest: min}
_COMPARISONS = (ops.less, ops.less_equal, ops.greater, ops.greater_equal, ops.equal, ops.not_equal)


def _powers(scores: Operand, causal: bool = False) -> Operand:
    seen = masked(scores, causal)
    peak = seen.array.max(axis=-1, keepdims=True)
    is_far = (peak < LOWEST_PEAK) | (peak > HIGHEST_PEAK)
    return ops.exp(seen - ops.where(is_far, max_of(seen, -1, keepdims=True), 0.0))


# These guard against overflow in ways that nobody follows on paper.
_ON_PAPER: dict[Any, Callable[..., Operand]] = {
    exponentials: _powers,
    cross_entropy: lambda logits, label: ops.log(sum_of(ops.exp(logits), -1)) - logits[..., label],
}


class _TooLong(Exception):
    pass


@dataclass
class _Unrolling:
    problem: Problem
    room: int  # how many more lines may be made
    steps: dict[str, list[Line]] = field(default_factory=dict)
    _parts: dict[tuple[Call, Cell], Part] = field(default_factory=dict)
    _expansions: dict[Call, Node | None] = field(default_factory=dict)
    _sources: dict[Call, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._public = {0.0, 1.0, math.inf, *map(abs, _numbers_in(self.problem.config))}

    def add(self, step: Step) -> None:
        self.steps[step.name] = [
            replace(self._last(step, at), name=step.name, place=place, value=float(step.key[at]))
            for place, at in enumerate(np.ndindex(step.shape))
        ]

    def _last(self, step: Step, at: Cell) -> Line:
        key = float(step.key[at])
        if step.kind == "open":
            return _unexplained(key)
        if step.call.operation is ops.identity and not step.call.leaves:
            return replace(_unexplained(key), python=_in_python(key))
        try:
            part = self._part(step.call, at)
        except Exception:  # too many lines, or a plugin's function that cannot run cell by cell
            part = None
        if part is None or not math.isclose(part.value, key, rel_tol=1e-9, abs_tol=1e-9):
            return _unexplained(key)
        if isinstance(part, Number) or part.name:
            return Line("{0}", "{0}", float, (part,), key)
        return replace(part, is_inline=False)

    def _line(
        self, paper: str | None, python: str | None, function: Any, parts: Iterable[Part]
    ) -> Line:
        own = tuple(parts)
        self.room -= 1 + len(own) // 4
        if self.room < 0:
            raise _TooLong
        value = function(*(np.float64(part.value) for part in own))
        return Line(paper, python, function, own, float(value))

    def _part(self, arg: Any, at: Cell) -> Part:
        if isinstance(arg, Read):
            return self.steps[arg.name][_place_of(at, arg.shape)]
        if isinstance(arg, Given):
            return Number(float(np.asarray(arg.value)[at]), arg.name, _place_of(at, arg.shape))
        if not isinstance(arg, Call):
            number = float(np.asarray(arg)[at])
            is_public = not np.ndim(arg) or number.is_integer() or abs(number) in self._public
            return Number(number) if is_public else _unexplained(number)
        if (arg, at) not in self._parts:
            self._parts[arg, at] = self._opened(arg, at)
        return self._parts[arg, at]

    def _opened(self, call: Call, at: Cell) -> Part:
        operation = call.operation
        if operation is UNTRACED:
            number = float(np.asarray(call.value)[at])
            return Number(number) if abs(number) in self._public else _unexplained(number)
        if operation.moves and all(map(_is_setting, call.args[operation.moves :])):
            return self._moved(call, at)
        if operation is put_back and _is_setting(call.args[1]):
            g, sources = call.args
            cells = np.argwhere(np.asarray(value_of(sources)) == _place_of(at, call.shape) + 1)
            return self._added(self._part(g, cell_within(g, tuple(each))) for each in cells)
        if operation in (summed, product) or operation in _EXTREMES:
            return self._reduced(call, at)
        if operation.elementwise and operation.is_primitive:
            return self._cell_by_cell(call, at)
        if call not in self._expansions:
            self._expansions[call] = _expansion(call)
        inner = self._expansions[call]
        return self._whole(call, at) if inner is None else self._part(inner, at)

    def _moved(self, call: Call, at: Cell) -> Part:
        if call not in self._sources:
            self._sources[call] = call.sources([value_of(arg) for arg in call.args])
        place = int(self._sources[call][at]) - 1
        for arg in call.args[: call.operation.moves] if place >= 0 else ():
            if place < (size := math.prod(shape_of(arg))):
                return self._part(arg, cell_at(place, shape_of(arg)))
            place -= size
        return _ZERO

    def _reduced(self, call: Call, at: Cell) -> Part:
        [x], shape = call.args, shape_of(call.args[0])
        if call not in self._sources:
            every = np.arange(math.prod(shape)).reshape(shape)
            self._sources[call] = lined_up(every, call.settings["axis"]).reshape(*call.shape, -1)
        parts = [self._part(x, cell_at(place, shape)) for place in self._sources[call][at]]
        if call.operation is summed or len(parts) == 1:
            return self._added(parts)
        if call.operation is product:
            paper, python = (_joined(sign, parts) for sign in "×*")
            return self._line(paper, python, lambda *factors: math.prod(factors), parts)
        extreme = _EXTREMES[call.operation]
        template = f"{extreme.__name__}({_joined(', ', parts)})"
        return self._line(template, template, extreme, parts)

    def _added(self, parts: Iterable[Part]) -> Part:
        terms = [part for part in parts if not _is_constant(part, 0)]
        if len(terms) < 2:
            return terms[0] if terms else _ZERO
        template = _joined(" + ", terms)
        return self._line(template, template, _sum, terms)

    def _cell_by_cell(self, call: Call, at: Cell) -> Part:
        operation = call.operation
        if operation is ops.where and _is_settled(call.args[0]):
            holds = np.asarray(value_of(call.args[0]))[cell_within(call.args[0], at)]
            chosen = call.args[1 if holds else 2]
            return self._part(chosen, cell_within(chosen, at))
        parts = [self._part(arg, cell_within(arg, at)) for arg in call.args]
        first = parts[0]
        if operation in (ops.add, ops.sum_of_paths):
            # A bias goes on the same line as the products.
            if isinstance(first, Line) and first.function is _sum and not first.name:
                parts[:1] = first.parts
            return self._added(parts)
        if operation is ops.identity or (operation is ops.subtract and _is_constant(parts[1], 0)):
            return first
        if operation is ops.exp and _is_constant(first, -math.inf):
            return _ZERO
        if operation is ops.multiply and any(_is_constant(part, 0) for part in parts):
            return _ZERO
        template = operation.cell_formula or ""
        if call.settings or len(places_in(template)) != len(parts):
            return self._whole(call, at)
        names = operation.function.__code__.co_varnames[: len(parts)]
        paper = template.format(**{name: f"{{{place}}}" for place, name in enumerate(names)})
        line = self._line(paper, _PYTHON.get(operation), operation.function, parts)
        if operation in _ROUNDING:
            python, function = _ROUNDING[operation]
            if math.isclose(function(*(part.value for part in parts)), line.value, abs_tol=1e-12):
                return replace(line, python=python)
        if operation is ops.where:
            return replace(line, python="{1}" if first.value else "{2}")
        if line.python is None and operation.whole:
            line = replace(line, python=_in_python(line.value))
        return replace(line, is_inline=operation is ops.negative or operation in _COMPARISONS)

    def _whole(self, call: Call, at: Cell) -> Line:
        """One line for all that the function does, on every cell of its arguments."""
        nodes = [arg for arg in call.args if isinstance(arg, Node)]
        parts = [self._part(node, cell) for node in nodes for cell in np.ndindex(node.shape)]
        line = self._line(None, None, partial(_run_on_cells, call, at), parts)
        is_picked = call.operation.moves or call.operation.whole
        return replace(line, python=_in_python(line.value)) if is_picked else line


def _unexplained(number: float) -> Line:
    return Line(None, None, lambda: number, (), number)


def _run_on_cells(call: Call, at: Cell, *cells: float) -> float:
    args, start = [], 0
    for arg in call.args:
        if isinstance(arg, Node):
            size, kind = math.prod(arg.shape), np.asarray(arg.value).dtype
            own = np.reshape(cells[start : start + size], arg.shape)
            arg, start = own if kind.kind == "f" else own.round().astype(kind), start + size
        args.append(arg)
    return float(np.asarray(call.apply(args))[at])


def _expansion(call: Call) -> Node | None:
    """Plain numbers are recorded too, if that is what it takes to see the arithmetic on them."""
    if on_paper := _ON_PAPER.get(call.operation):
        first, *others = call.args
        recorded = operand(first) if isinstance(first, Node) else ops.constant(first)
        node: Node = node_of(on_paper(recorded, *map(value_of, others), **call.settings))
        return node
    if call.operation.is_primitive:
        return None
    args = tuple(
        ops.constant(arg).node if type(arg) in (int, float, np.ndarray) else arg
        for arg in call.args
    )
    return expand(replace(call, args=args)) or call.expansion


def _is_setting(arg: Any) -> bool:
    """Whether the student is told it, so that what it picks gives nothing away."""
    if isinstance(arg, Call):
        only_picks = arg.operation.moves or arg.operation.name in ("places", "identity")
        return bool(only_picks) and all(map(_is_setting, arg.args))
    return not isinstance(arg, Read)


def _is_settled(holds: Any) -> bool:
    """A mask, or a guard against dividing by 0 that is not needed."""
    is_guard = isinstance(holds, Call) and holds.operation is ops.equal and not np.any(holds.value)
    return is_guard or _is_setting(holds)


def _is_constant(part: Part, number: float) -> bool:
    return isinstance(part, Number) and not part.name and part.value == number


def _joined(sign: str, parts: Sequence[Part]) -> str:
    return sign.join(f"{{{place}}}" for place in range(len(parts)))


def _numbers_in(value: Any) -> Iterator[float]:
    if isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _numbers_in(item)
    elif isinstance(value, int | float):
        yield value


def _place_of(at: Cell, shape: tuple[int, ...]) -> int:
    place = 0
    for index, length in zip(at, shape, strict=False):
        place = place * length + int(index)
    return place
