"""A problem's configuration, sorted into what a page typesets as matrices, tables and words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from grader.engine.notation import exact_figure
from grader.errors import Message
from grader.web.figures.notation import Layout, Notation, Symbol

Kind = Literal["matrix", "table", "words", "value", "setting"]

_USUAL_SETTINGS: dict[str, str | Message] = {"none": Message("none"), "relu": "ReLU"}


@dataclass(frozen=True)
class Given:
    """`cells` run row by row. A table has a row for each of its `words`."""

    name: str
    symbol: Symbol
    label: str
    kind: Kind
    layout: Layout
    cells: list[str | Message]
    words: list[str]


def givens_of(notation: Notation) -> list[Given]:
    """A key that is null is not in use, so it is left out."""
    config = notation.problem.config
    return [_given(name, value, notation) for name, value in config.items() if value is not None]


def _given(name: str, value: Any, notation: Notation) -> Given:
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
    return Given(name, notation.symbol(name), notation.label(name), kind, layout, cells, words)


def _written(value: Any) -> str | Message:
    if isinstance(value, bool):
        return Message("yes") if value else Message("no")
    if isinstance(value, float) and 0 < abs(value) < 1e-4 and round(value, 12) == value:
        return f"{value:.12f}".rstrip("0").replace("-", "−")
    is_number = isinstance(value, int | float) or value in ("inf", "-inf")
    return exact_figure(float(value)) if is_number else str(value)
