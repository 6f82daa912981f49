"""A problem's configuration, sorted into what a page typesets as matrices, tables and words."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from markupsafe import Markup

from grader.engine import figure
from grader.errors import Message
from grader.plugins.statements import Wording
from grader.web.figures.markup import element

_LETTER_AND_INDEX = re.compile(r"([A-Za-z])(?:_([A-Za-z0-9]+)|(\d+)|(?<=[A-Zb])([a-z]))?")
_USUAL_SETTINGS: dict[str, str | Message] = {"none": Message("none"), "relu": "ReLU"}


@dataclass(frozen=True)
class Given:
    """A table's rows begin with their word. Words, and a single value, are one row."""

    name: str
    label: str
    kind: Literal["matrix", "table", "words", "value", "setting"]
    rows: list[list[str | Message]]

    @property
    def symbol(self) -> Markup:
        return symbol(self.name)


def givens_of(config: Mapping[str, Any], wording: Wording) -> list[Given]:
    """A key that is null is not in use, so it is left out."""
    return [_given(name, value, wording) for name, value in config.items() if value is not None]


def symbol(name: str) -> Markup:
    """`W1` and `W_out` as a formula has them, and a longer name as code."""
    parts = _LETTER_AND_INDEX.fullmatch(name)
    if parts is None:
        return element("code", name, class_="symbol")
    letter, *indices = filter(None, parts.groups())
    return element("var", letter, *(element("sub", index) for index in indices), class_="symbol")


def _given(name: str, value: Any, wording: Wording) -> Given:
    label = wording.label(name)
    if isinstance(value, Mapping):
        return Given(name, label, "table", [[word, *_row(row)] for word, row in value.items()])
    if isinstance(value, str):
        return Given(name, label, "setting", [[_setting(value, wording)]])
    if not isinstance(value, list):
        return Given(name, label, "value", [_row(value)])
    if all(isinstance(item, str) for item in value):
        return Given(name, label, "words", [value])
    rows = value if isinstance(value[0], list) else [value]
    return Given(name, label, "matrix", [_row(row) for row in rows])


def _setting(value: str, wording: Wording) -> str | Message:
    return wording.file.options.get(value) or _USUAL_SETTINGS.get(value, value)


def _row(values: Any) -> list[str | Message]:
    return [_written(value) for value in (values if isinstance(values, list) else [values])]


def _written(value: object) -> str | Message:
    if isinstance(value, bool):
        return Message("yes") if value else Message("no")
    if isinstance(value, float) and 0 < abs(value) < 1e-4 and round(value, 12) == value:
        return f"{value:.12f}".rstrip("0").replace("-", "−")
    return figure(value) if isinstance(value, int | float) else str(value)
