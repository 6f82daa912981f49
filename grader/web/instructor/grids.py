"""The boxes for an instructor's own numbers: one grid for each key of a configuration.

A grid takes its form from a value alone, so any exercise has them. Its boxes show the exercise's
value as placeholders. Once anything is typed, the whole value is the instructor's, and the boxes
that are still blank keep what they show.

For a grid called `x`, the fields are `x[kind]`, `x[size 0]`, `x[size 1]`, the cells `x[0,0]`,
`x[0,1]` and so on, and `x[none]`. A single value is the cell `x[]`.
"""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any, Literal, Self, get_args

from grader.errors import InputError, Message
from grader.web.pages.fields import (
    ExactText,
    Field,
    Text,
    Values,
    Whole,
    faults_of,
    form_of,
    number_text,
    read_number,
)

# A table has a word and then its vector in each row. A literal is any other value, as JSON.
Kind = Literal["numbers", "words", "flag", "table", "literal"]
Index = tuple[int, ...]

MOST_AXES = 4
MOST_CELLS = 4096


@dataclass(frozen=True)
class Layout:
    """A value as the text of its boxes."""

    kind: Kind
    shape: Index
    cells: dict[Index, str]

    @classmethod
    def of(cls, value: object) -> Self:
        if isinstance(value, bool):
            return cls("flag", (), {(): json.dumps(value)})
        if isinstance(value, dict) and all(map(_is_word, value)):
            vectors = cls.of(list(value.values()))
            if vectors.kind == "numbers" and len(vectors.shape) == 2:
                cells: dict[Index, str] = {(row, 0): word for row, word in enumerate(value)}
                cells |= {(i[0], i[1] + 1): text for i, text in vectors.cells.items()}
                return cls("table", vectors.shape, cells)
        shape, items = _shape_of(value), dict(_items(value))
        is_even = len(shape) <= MOST_AXES and math.prod(shape) == len(items) <= MOST_CELLS
        if is_even and list(items) == list(_indices(shape)):
            if all(type(item) in (int, float) for item in items.values()):
                return cls("numbers", shape, {i: number_text(item) for i, item in items.items()})
            if all(map(_is_word, items.values())):
                return cls("words", shape, items)
        return cls("literal", (), {} if value is None else {(): json.dumps(value)})

    def values(self, name: str) -> Iterator[tuple[str, str]]:
        """The form fields that show this value as the instructor's own."""
        yield f"{name}[kind]", f"{self.kind} {len(self.shape)}"
        if not self.cells:
            yield f"{name}[none]", "on"
        for axis, size in enumerate(self.shape):
            yield f"{name}[size {axis}]", str(size)
        for index, text in self.cells.items():
            yield _cell_name(name, index), text


@dataclass(frozen=True)
class Box:
    name: str
    index: Index
    text: str
    placeholder: str
    is_word: bool


@dataclass(frozen=True)
class Grid:
    """The boxes for one value.

    `given` is the exercise's, and `example` stands in if that is None.
    """

    key: str
    name: str
    values: Values
    given: object
    example: object = None
    options: Mapping[str, str] = field(default_factory=dict)
    is_optional: bool = False

    @cached_property
    def form(self) -> tuple[Kind, int]:
        """The kind of value and its number of axes. They stay fixed once something is typed."""
        kind, _, axes = self.values.get(f"{self.name}[kind]", "").partition(" ")
        if self._typed and (kind, axes) in _FORMS:
            return _FORMS[kind, axes]
        return self._usual.kind, len(self._usual.shape)

    @property
    def kind(self) -> Kind:
        return self.form[0]

    @cached_property
    def usual_shape(self) -> Index:
        """The shape to use where the size boxes are blank."""
        return self._usual.shape if self._fits_usual else (1,) * self.form[1]

    @cached_property
    def shape(self) -> Index:
        """The shape that was typed, or the usual shape if the sizes cannot be read."""
        with suppress(InputError):
            return self._read_shape()
        return self.usual_shape

    @property
    def is_none(self) -> bool:
        return f"{self.name}[none]" in self.values

    @property
    def may_be_none(self) -> bool:
        return self.is_none or (self.is_optional and self.given is not None)

    @cached_property
    def is_own(self) -> bool:
        is_resized = self.shape != self.usual_shape
        return self.is_none or is_resized or any(box.text.strip() for box in self.boxes)

    @cached_property
    def boxes(self) -> list[Box]:
        """The boxes, row by row."""
        is_table = self.kind == "table"
        shown = self._usual.cells if self._fits_usual and self.given is not None else {}
        return [
            Box(
                name := _cell_name(self.name, index),
                index,
                self.values.get(name, ""),
                shown.get(index, ""),
                is_word=self.kind == "words" or (is_table and index[1] == 0),
            )
            for index in _indices((self.shape[0], self.shape[1] + 1) if is_table else self.shape)
        ]

    @property
    def slices(self) -> dict[Index, list[list[Box]]]:
        """The boxes as matrices, keyed by their index along all but the last two axes."""
        rows: dict[Index, list[Box]] = {}
        for box in self.boxes:
            rows.setdefault(box.index[:-1], []).append(box)
        found: dict[Index, list[list[Box]]] = {}
        for index, row in rows.items():
            found.setdefault(index[:-1], []).append(row)
        return found

    @property
    def out_of_sight(self) -> dict[str, str]:
        """Typed cells outside the current shape. They reappear if the grid grows again."""
        drawn = {box.name for box in self.boxes}
        return {name: text for name, text in self._typed.items() if name not in drawn}

    def read(self) -> object:
        """The instructor's value, else the exercise's. Raises InputError."""
        if self.is_none:
            return None
        shape = self._read_shape()
        if not self.is_own:
            return self.given
        cells = self._read_cells()
        if self.kind != "table":
            return _nested(cells, shape)
        table = {word: vector for word, *vector in _nested(cells, (shape[0], shape[1] + 1))}
        if len(table) < shape[0]:
            raise InputError({self.name: Message("Each row needs a word of its own.")})
        return table

    def clear(self) -> None:
        for name in [name for name in self.values if name.startswith(f"{self.name}[")]:
            del self.values[name]

    @cached_property
    def _usual(self) -> Layout:
        return Layout.of(self.example if self.given is None else self.given)

    @property
    def _fits_usual(self) -> bool:
        return self.form == (self._usual.kind, len(self._usual.shape))

    @cached_property
    def _typed(self) -> dict[str, str]:
        start = f"{self.name}["
        return {
            name: text
            for name, text in self.values.items()
            if text and name.startswith(start) and not name[len(start) :][:1].isalpha()
        }

    def _read_shape(self) -> Index:
        names = (f"{self.name}[size {axis}]" for axis in range(self.form[1]))
        sizes = zip(names, self.usual_shape, strict=True)
        form = form_of({name: Whole(blank=size) for name, size in sizes}, self.values)
        shape = tuple(each.data for each in form)
        if faults_of(form) or min(shape, default=1) < 1 or math.prod(shape) > MOST_CELLS:
            cause = Message(
                "Give each size as a whole number from 1, with at most {most} boxes in all.",
                most=MOST_CELLS,
            )
            raise InputError({self.name: cause})
        return shape

    def _read_cells(self) -> list[object]:
        texts = Values({b.name: b.text if b.text.strip() else b.placeholder for b in self.boxes})
        form = form_of({box.name: self._field(box, texts[box.name]) for box in self.boxes}, texts)
        if faults := faults_of(form):
            raise InputError({self.name: next(iter(faults.values())), **faults})
        return [each.data for each in form]

    def _field(self, box: Box, text: str) -> object:
        if box.is_word:
            # A token may begin with a space.
            return ExactText() if text else Text(required=True)
        return (_Literal if self.kind in ("flag", "literal") else _Cell)(required=True)


_FORMS: dict[tuple[str, str], tuple[Kind, int]] = {
    (kind, str(axes)): (kind, axes)
    for kind in get_args(Kind)
    for axes in (range(MOST_AXES + 1) if kind in ("numbers", "words") else [2 * (kind == "table")])
}


class _Cell(Field):
    def parse(self, text: str) -> float:
        """Keep a whole number as an int, since an exercise may count or index with it."""
        number = read_number(text)
        return int(number) if number.is_integer() and abs(number) < 2**53 else number


class _Literal(Field):
    def parse(self, text: str) -> object:
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        raise ValueError(Message("Give a number, or a list such as [[1, 2], [3, 4]]."))


def _cell_name(name: str, index: Index) -> str:
    return f"{name}[{','.join(map(str, index))}]"


def _is_word(value: object) -> bool:
    return isinstance(value, str) and value.isprintable() and bool(value.strip())


def _indices(shape: Index) -> Iterator[Index]:
    return product(*map(range, shape))


def _shape_of(value: object) -> Index:
    return (len(value), *_shape_of(value[0])) if isinstance(value, list) and value else ()


def _items(value: object, index: Index = ()) -> Iterator[tuple[Index, Any]]:
    if isinstance(value, list) and value:
        for place, item in enumerate(value):
            yield from _items(item, (*index, place))
    else:
        yield index, value


def _nested(cells: list[Any], shape: Index) -> Any:
    for size in reversed(shape):
        cells = [cells[start : start + size] for start in range(0, len(cells), size)]
    return cells[0]
