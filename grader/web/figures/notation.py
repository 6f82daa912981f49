"""How one problem's names, labels, arrays and givens appear on its pages."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import prod
from typing import Any, Literal

import numpy as np
from markupsafe import Markup

from grader.engine.graph import Given, Read
from grader.engine.notation import exact_figure, has_phrase, is_in_words, symbol_of
from grader.engine.writing import Symbols, activated_step
from grader.errors import Message
from grader.marking import Problem, latex_of, symbols_of
from grader.plugins.statements import Wording
from grader.sdk.steps import Headings, Step
from grader.web.figures.markup import element
from grader.web.figures.typesetting import equation, mathml, spelt, verbatim
from grader.web.languages import translate

# Names such as `dW` and `dL_dz` are only a way to type the derivative.
_TYPED_DERIVATIVE = re.compile(r"_|∂|d(?!elta)")

Kind = Literal["matrix", "table", "words", "value", "setting"]

_USUAL_SETTINGS: dict[str, str | Message] = {"none": Message("none"), "relu": "ReLU"}


@dataclass(frozen=True)
class Layout:
    """Where the cells of an array stand. Headings may hold `$LaTeX$`."""

    shape: tuple[int, ...]
    is_column: bool = False
    row_headings: Sequence[str] = ()
    column_headings: Sequence[str] = ()

    @property
    def width(self) -> int:
        return self.shape[-1] if self.shape and not self.is_column else 1

    @property
    def slices(self) -> Iterator[tuple[list[int], range]]:
        """Each matrix in the array, as its index and its cells.

        A lone matrix has an empty index.
        """
        size = prod(self.shape[-2:])
        for number, index in enumerate(np.ndindex(self.shape[:-2])):
            yield list(index), range(number * size, (number + 1) * size)

    def headings_of(self, cell: int) -> list[str]:
        row, column = divmod(cell, self.width)
        return [*self.row_headings[row : row + 1], *self.column_headings[column : column + 1]]


@dataclass(frozen=True)
class Symbol:
    """A name, typeset and as plain text."""

    html: Markup
    text: str

    def __html__(self) -> Markup:
        return self.html


@lru_cache(maxsize=4096)
def symbol(name: str, latex: str | None = None) -> Symbol:
    """Typeset a name. A whole word is set as code, as in statements."""
    latex = latex or symbol_of(name)
    text = spelt(latex)
    if is_in_words(latex):
        return Symbol(element("code", text, class_="symbol"), text)
    return Symbol(element("span", mathml(latex), class_="symbol"), text)


@lru_cache(maxsize=1024)
def _equated(own: Symbol, derivative: str) -> Symbol:
    meaning = symbol("", derivative)
    return Symbol(own.html + element("span", "=", class_="equals") + meaning.html, own.text)


@dataclass(frozen=True)
class Notation:
    """One problem's symbols and layouts. Labels, options and headings keep any `$LaTeX$`."""

    problem: Problem
    wording: Wording

    def symbol(self, name: str) -> Symbol:
        """A step's symbol. A named gradient shows its derivative too, as in δ₃ = ∂L/∂z₃."""
        latex, derivative = self._symbols.of(name), self._symbols.derivatives.get(name)
        if derivative is None or (latex == derivative and _TYPED_DERIVATIVE.match(name)):
            return symbol(name, latex)
        return _equated(symbol(name, None if latex == derivative else latex), derivative)

    def name(self, name: str) -> str:
        return self.symbol(name).text

    def label(self, name: str) -> str:
        """A step's label. Steps that the backward pass adds get a generated one."""
        step, label = self._steps.get(name), self.wording.label(name)
        if label or step is None or step.askable or not step.node.gradient:
            return label
        if activated := activated_step(step.node):
            words = Message("gradient before the activation of {step}", step=self.name(activated))
        else:
            words = Message("gradient with respect to {name}", name=self.name(_by(step) or ""))
        return translate(words)

    def option(self, option: str) -> str:
        words = self.wording.option(option)
        return verbatim(words) if words in self._tokens else words

    def layout(self, name: str, shape: tuple[int, ...]) -> Layout:
        """An array's layout. Headings are dropped if they do not fit, as with an old answer."""
        step, every = self._steps.get(name), self.problem.work.headings
        headings = every.get(name) or every.get((step and _by(step)) or "", Headings())
        is_column = len(shape) == 1 and name in self.problem.work.columns
        sides = (headings.columns, ()) if is_column else (headings.rows, headings.columns)
        lengths = (shape[0], 0) if is_column else (0, 0, *shape)[-2:]
        rows, columns = (
            [verbatim(word) if word in self._tokens else word for word in words]
            if len(words) == length
            else []
            for words, length in zip(sides, lengths, strict=True)
        )
        return Layout(shape, is_column, rows, columns)

    def formulas(self, step: Step) -> list[Markup]:
        """The step's formula, and then those of the short names that it uses.

        Formulas that contain an English phrase are shown only with an English statement.
        """
        lines = latex_of(step, self._symbols)
        if self.wording.file.language != "en" and any(map(has_phrase, lines)):
            return []
        return [equation(line) for line in lines]

    @cached_property
    def _symbols(self) -> Symbols:
        return symbols_of(self.problem)

    @cached_property
    def _steps(self) -> dict[str, Step]:
        return {step.name: step for step in self.problem.steps}

    @cached_property
    def _tokens(self) -> set[str]:
        """The words among the givens. They are data, so they are never typeset."""
        lists = (value for value in self.problem.config.values() if isinstance(value, list | dict))
        return {word for words in lists for word in words if isinstance(word, str)}


def _by(step: Step) -> str | None:
    """If this step is a gradient, the name that it is taken with respect to."""
    by = step.node.gradient[1] if step.node.gradient else None
    return by.name if isinstance(by, Given | Read) else None


@dataclass(frozen=True)
class GivenView:
    """One given on a page.

    `cells` run row by row, and a table has a row for each of its `words`.
    """

    name: str
    symbol: Symbol
    label: str
    kind: Kind
    layout: Layout
    cells: list[str | Message]
    words: list[str]


def givens_of(notation: Notation) -> list[GivenView]:
    """The givens to show. A key whose value is null is not in use, so it is left out."""
    config = notation.problem.config
    return [_given(name, value, notation) for name, value in config.items() if value is not None]


def _given(name: str, value: Any, notation: Notation) -> GivenView:
    words = list(value) if isinstance(value, Mapping) else []
    array = np.array(list(value.values()) if words else value, dtype=object)
    # Only a Python plugin has words among its givens. A formula file spells infinity as one.
    has_words = notation.wording.file.is_template and all(isinstance(c, str) for c in array.flat)
    kind: Kind
    cells: list[str | Message]
    if has_words and array.ndim:
        kind, cells = "words", list(array.flat)
    elif has_words:
        options = notation.wording.file.options
        kind, cells = "setting", [options.get(value) or _USUAL_SETTINGS.get(value, value)]
    else:
        kind = "table" if words else "matrix" if array.ndim else "value"
        cells = [_written(cell) for cell in array.flat]
    layout = notation.layout(name, array.shape[1:] if words else array.shape)
    return GivenView(name, notation.symbol(name), notation.label(name), kind, layout, cells, words)


def _written(value: Any) -> str | Message:
    if isinstance(value, bool):
        return Message("yes") if value else Message("no")
    if isinstance(value, float) and 0 < abs(value) < 1e-4 and round(value, 12) == value:
        return f"{value:.12f}".rstrip("0").replace("-", "−")
    is_number = isinstance(value, int | float) or value in ("inf", "-inf")
    return exact_figure(float(value)) if is_number else str(value)
