"""A recorded call, written out: as a formula in symbols, and cell by cell with its numbers."""

import inspect
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from grader.engine.arithmetic import where
from grader.engine.graph import Call, Given, Node, Read, shape_of, value_in
from grader.engine.linear import matmul, outer
from grader.engine.notation import (
    Binding,
    Form,
    Term,
    Text,
    exact_figure,
    joined,
    literal,
    places_in,
    symbol_of,
)
from grader.engine.operation import Array, Cell, Operation
from grader.engine.reductions import lined_up
from grader.engine.shapes import put_back

LONGEST_REPEAT = 12  # pieces; a longer part that is used again gets a name of its own
LONGEST_WORKING = 80  # pieces; what lies deeper in a line is shown by its value
MOST_LEVELS = 24


@dataclass(frozen=True)
class Symbols:
    """How one problem's names are typeset. No two of them look alike."""

    latex: Mapping[str, str]
    derivatives: Mapping[str, str]  # ∂L/∂z, for each step that is the gradient by a name
    columns: Collection[str]  # the names of column vectors

    def of(self, name: str) -> str:
        return self.latex.get(name) or symbol_of(name)


_BY_NAME_ALONE = Symbols({}, {}, ())


def symbols_for(givens: Iterable[str], steps: Sequence[Read], columns: Collection[str]) -> Symbols:
    """A gradient is written ∂L/∂W, unless its author gave it a letter of its own, such as δ."""
    latex: dict[str, str] = {}
    derivatives: dict[str, str] = {}
    symbols = Symbols(latex, derivatives, columns)
    names = dict.fromkeys([*givens, *(step.name for step in steps if step.name.isidentifier())])
    taken: set[str] = set()
    for name in sorted(names, key=lambda name: name.startswith("_")):
        own = symbol_of(name)
        if own in taken and not name.startswith("_"):
            own = rf"\text{{{name}}}"
        while own in taken:
            own = rf"{{{own}}}^{{\prime}}"
        latex[name] = own
        taken.add(own)
    for step in steps:
        of, by = step.gradient or (None, None)
        if isinstance(of, Read) and isinstance(by, Given | Read):
            above, below = symbols.of(of.name), symbols.of(by.name)
            derivatives[step.name] = rf"\frac{{\partial {above}}}{{\partial {below}}}"
            if symbols.of(step.name).startswith(r"\text") or step.name.startswith("_"):
                latex[step.name] = derivatives[step.name]
        elif activated := activated_step(step):
            latex[step.name] = rf"\delta({symbols.of(activated)}){'′' * step.name.count('′')}"
    return symbols


def activated_step(step: Read) -> str | None:
    """`h`, if the backward pass wrote this as `δ(h)`: the gradient by the sum inside `h`."""
    if step.gradient and isinstance(step.gradient[1], Call):
        return step.name.rstrip("′").removeprefix("δ(").removesuffix(")")
    return None


def formula(call: Call, symbols: Symbols = _BY_NAME_ALONE) -> tuple[Term, list[tuple[Text, Term]]]:
    """The call in symbols, and the meaning of each short name that stands for a part of it."""
    uses = Counter(arg for inner in call.calls for arg in inner.args if isinstance(arg, Call))
    terms: dict[Node, Term] = {leaf: Text(leaf.name, symbols.of(leaf.name)) for leaf in call.leaves}
    sizes: dict[Node, int] = {}
    depths: dict[Node, int] = {}
    named: list[tuple[Text, Term]] = []
    for inner in call.calls:
        nodes = [arg for arg in inner.args if isinstance(arg, Node)]
        parts = [terms[arg] if isinstance(arg, Node) else literal(arg) for arg in inner.args]
        terms[inner] = written = _in_symbols(inner, parts)
        if isinstance(written, Form) and (layout := _product_layout(inner, written, symbols)):
            terms[inner] = replace(written, layout=layout)
        sizes[inner] = 1 + sum(sizes.get(arg, 1) for arg in nodes)
        depths[inner] = 1 + max((depths.get(arg, 0) for arg in nodes), default=0)
        is_long_repeat = uses[inner] > 1 and sizes[inner] > LONGEST_REPEAT
        if inner is not call and (is_long_repeat or depths[inner] > MOST_LEVELS):
            number = len(named) + 1
            named.append((Text(f"τ{number}", rf"\tau_{{{number}}}"), terms[inner]))
            terms[inner], sizes[inner], depths[inner] = named[-1][0], 1, 0
    return terms[call], named


def _in_symbols(call: Call, parts: list[Term]) -> Term:
    operation = call.operation
    if operation.write_formula:
        written: Term = operation.write_formula(*parts, **call.settings)
        return written
    if operation is put_back and not shape_of(call.args[0]):
        return Form("{a} × {b}", {"a": parts[0], "b": Form("one_hot({at})", {"at": parts[1]})})
    if operation.formula is None:
        settings = [Form(f"{key}={{x}}", {"x": literal(v)}) for key, v in call.settings.items()]
        name = "f" if operation.name == "<lambda>" else operation.name
        return joined(", ", [*parts, *settings], f"{name}({{}})")
    template = operation.formula
    if operation.along_axis and (axis := _axis_to_state(call)) is not None:
        keeps = ", keepdims" * bool(call.settings.get("keepdims"))
        template = template.replace("})", f"}}, axis={axis}{keeps})", 1)
    return _filled(operation, template, parts, call.settings)


def _product_layout(call: Call, form: Form, symbols: Symbols) -> str | None:
    """The sign of a product depends on the shapes of its factors."""
    shapes = [shape_of(arg) for arg in call.args]
    if call.operation is outer and any(leaf.name in symbols.columns for leaf in call.leaves):
        left = "#a" if form.parts["a"].binding is Binding.ATOM else "(#a)"
        right = "!b" if form.parts["b"].binding is Binding.ATOM else "(#b)"
        return rf"{left} \, {{{right}}}^{{\top}}"
    if call.operation is matmul and list(map(len, shapes)) == [1, 1]:
        return r"@A \cdot @B"
    factors = re.fullmatch(r"\{(\w+)\} × \{(\w+)\}", form.template)
    if factors and call.operation.elementwise and all(np.prod(shape) > 1 for shape in shapes):
        return rf"@{factors[1]} \odot @{factors[2]}"
    return None


def _axis_to_state(call: Call) -> object:
    """None where it goes without saying."""
    axes = np.ravel(call.settings.get("axis", ())).tolist()
    if len(axes) in (0, len(shape_of(call.args[0]))):
        return None
    return axes[0] if len(axes) == 1 else tuple(axes)


def _filled(
    operation: Operation, template: str, parts: Sequence[Any], settings: Mapping[str, Any]
) -> Form:
    bound = _signature(operation.function).bind(*parts, **settings)
    bound.apply_defaults()
    terms: dict[str, Any] = {}
    for name in places_in(template):
        part = bound.arguments[name]
        if bound.signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL:
            part = joined(operation.separator, part)
        elif name in ("size", "stride", "padding"):
            part = _one_if_alike(part)
        terms[name] = part if isinstance(part, Term | _Cell) else literal(part)
    return Form(template, terms)


_signature: Callable[[Any], inspect.Signature] = lru_cache(maxsize=512)(inspect.signature)


def _one_if_alike(setting: Any) -> Any:
    """A stride of (2, 2) is a stride of 2."""
    return setting[0] if isinstance(setting, tuple) and len(set(setting)) == 1 else setting


@dataclass(frozen=True)
class _Cell:
    """One cell of an argument, which is either opened further or shown by its value."""

    of: Any
    at: Cell


class Working:
    """The cells of one call, each with the numbers put in.

    `values` are the earlier steps as the reader sees them, and `shorten` rounds a number that is
    worked out on the way.
    """

    def __init__(
        self, call: Call, values: Mapping[str, Array], shorten: Callable[[Any], Array]
    ) -> None:
        self._call = call
        self._values = values
        self._shorten = shorten
        self._found: dict[Node, Any] = {}
        self._sources: dict[Call, Any] = {}
        self._was_shortened = False

    def of(self, cell: Cell) -> tuple[Term | None, float | None]:
        """The working, if there is any, and what it comes to, if nothing in it was rounded."""
        whole = _Cell(self._call, cell)
        line: Any = self._opened(whole)
        if line is whole:
            return None, None
        for _ in range(MOST_LEVELS):
            size = _size(line)
            deeper = _with_cells(line, self._opened)
            if _size(deeper) > max(size, LONGEST_WORKING) or _same(deeper, line):
                break
            line = deeper
        self._was_shortened = False
        written = _with_cells(line, self._number)
        return written, None if self._was_shortened else float(self._value(self._call)[cell])

    def _value(self, arg: Any) -> Any:
        if isinstance(arg, Call) and not arg.is_fixed and arg not in self._found:
            self._found |= arg.run_all(self._values)
        return np.asarray(value_in(arg, self._values, self._found))

    def _number(self, cell: _Cell) -> Term:
        number = self._value(cell.of)[cell.at]
        if number.dtype.kind not in "biuf":
            return Text(str(number))
        if isinstance(cell.of, Call) and (short := self._shorten(number * 1.0)) != number:
            self._was_shortened |= abs(short - number) > 1e-12
            number = short
        return Text(exact_figure(float(number)))

    def _opened(self, cell: _Cell) -> Any:
        """One line deeper, or the cell itself if nothing more can be said of it."""
        call, at = cell.of, cell.at
        if not isinstance(call, Call):
            return cell
        operation = call.operation
        if operation.write_cell:
            args = [self._as_read(arg) for arg in call.args]
            return Text(operation.write_cell(at, *args, **call.settings))
        if operation is where:
            holds = self._value(call.args[0])[cell_within(call.args[0], at)]
            chosen = call.args[1 if holds else 2]
            return self._through(_Cell(chosen, cell_within(chosen, at)))
        if operation.moves:
            return self._moved(call, at)
        if operation is put_back:
            return self._put_back(call, at)
        if operation.cell_formula and operation.along_axis:
            return self._reduced(call, operation.cell_formula, at)
        if operation.cell_formula:
            cells = [_Cell(arg, cell_within(arg, at)) for arg in call.args]
            settings = {key: _Cell(v, cell_within(v, at)) for key, v in call.settings.items()}
            return _filled(operation, operation.cell_formula, cells, settings)
        return cell if call.expansion is None else self._through(_Cell(call.expansion, at))

    def _through(self, cell: _Cell) -> Any:
        """A cell that is another one by a different name."""
        return self._opened(cell) if isinstance(cell.of, Call) else cell

    def _as_read(self, arg: Any) -> Any:
        """As an author's `working` takes it."""
        if not isinstance(arg, Call):
            return value_in(arg, self._values, {})
        value = self._value(arg)
        return self._shorten(value) if value.dtype.kind == "f" else value

    def _moved(self, call: Call, at: Cell) -> Any:
        if call not in self._sources:
            self._sources[call] = call.sources([self._as_read(arg) for arg in call.args])
        place = int(self._sources[call][at]) - 1
        for arg in call.args[: call.operation.moves] if place >= 0 else ():
            if place < (size := int(np.prod(shape_of(arg)))):
                return self._through(_Cell(arg, cell_at(place, shape_of(arg))))
            place -= size
        return Text("0")

    def _put_back(self, call: Call, at: Cell) -> Any:
        g, sources = call.args
        own = np.ravel_multi_index(at, call.shape) + 1 if at else 1
        cells: list[Any] = [
            _Cell(g, tuple(each)) for each in np.argwhere(self._value(sources) == own)
        ]
        return joined(" + ", cells) if cells else Text("0")

    def _reduced(self, call: Call, template: str, at: Cell) -> Any:
        [x], axes = call.args, call.settings["axis"]
        if call not in self._sources:
            every = np.arange(np.prod(shape_of(x), dtype=int)).reshape(shape_of(x))
            self._sources[call] = lined_up(every, axes).reshape(*call.shape, -1)
        cells: list[Any] = [
            _Cell(x, cell_at(place, shape_of(x))) for place in self._sources[call][at]
        ]
        return Form(template, {"x": joined(call.operation.separator, cells)})


def cell_within(arg: Any, at: Cell) -> Cell:
    """The cell of an argument that broadcasting lays over this cell of the result."""
    own = shape_of(arg)
    return tuple(i % length for i, length in zip(at[len(at) - len(own) :], own, strict=False))


def cell_at(place: int, shape: tuple[int, ...]) -> Cell:
    return tuple(map(int, np.unravel_index(place, shape))) if shape else ()


def _with_cells(line: Any, change: Callable[[_Cell], Any]) -> Any:
    if isinstance(line, Form):
        return Form(line.template, {k: _with_cells(v, change) for k, v in line.parts.items()})
    return change(line) if isinstance(line, _Cell) else line


def _size(line: Any) -> int:
    return 1 + sum(map(_size, line.parts.values())) if isinstance(line, Form) else 1


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, Form) and isinstance(other, Form):
        return all(map(_same, one.parts.values(), other.parts.values()))
    return one is other
