"""An exercise's numbers and settings: the kinds of field, and how each is checked.

A solver sees a configuration only after every key has passed its field's check.
"""

import copy
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn, Self, TypeVar

import numpy as np

from grader.engine import Array
from grader.engine.values import given
from grader.errors import InputError, Message

LONGEST_AXIS = 16
LARGEST_NUMBER = 1_000_000
LONGEST_WORD = 32

Axis = str | int


class Unfit(Exception):
    """A value does not fit its use. The code that catches this adds the field or the line."""

    def __init__(self, message: Message) -> None:
        super().__init__(message)
        self.message = message


class Sizes:
    """The length of each named axis, and the key that first gave it."""

    def __init__(self) -> None:
        self.key = ""
        self.known: dict[Axis, tuple[int, str]] = {}

    def fit(self, axes: tuple[Axis, ...], shape: tuple[int, ...] | None) -> None:
        if shape is None or len(shape) != len(axes) or 0 in shape:
            raise Unfit(Message("Expected a list of shape {shape}.", shape=self._expected(axes)))
        if max(shape) > LONGEST_AXIS:
            raise Unfit(Message("At most {most} rows and columns are allowed.", most=LONGEST_AXIS))
        known = dict(self.known)
        lengths = [
            axis if isinstance(axis, int) else known.setdefault(axis, (length, self.key))[0]
            for axis, length in zip(axes, shape, strict=True)
        ]
        if lengths != list(shape):
            raise Unfit(
                Message(
                    "Expected shape {shape}, but got {got}.",
                    shape=self._expected(axes),
                    got=list(shape),
                )
            )
        self.known = known

    def _expected(self, axes: tuple[Axis, ...]) -> str:
        """`[3, n] (m = 3: x)`"""
        lengths = (self.known[axis][0] if axis in self.known else axis for axis in axes)
        origins = [f"{axis} = {n}: {key}" for axis, (n, key) in self.known.items() if axis in axes]
        shape = f"[{', '.join(map(str, lengths))}]"
        return f"{shape} ({'; '.join(origins)})" if origins else shape


@dataclass(frozen=True)
class Field:
    read: Callable[[Any, Sizes], Any]
    optional: bool = False
    options: tuple[str, ...] = ()


def numbers(*axes: Axis, optional: bool = False) -> Any:
    """A vector or a matrix. Axes of the same name have the same length in every key."""
    return Field(lambda raw, sizes: _array(raw, axes, sizes), optional)


def number(
    low: float = -LARGEST_NUMBER, high: float = LARGEST_NUMBER, *, optional: bool = False
) -> Any:
    return Field(lambda raw, sizes: _number(raw, low, high), optional)


def whole(low: int, high: int, *, optional: bool = False) -> Any:
    return Field(lambda raw, sizes: _whole(raw, low, high), optional)


def wholes(axis: Axis, low: int, high: int) -> Any:
    """A list of whole numbers, read as a tuple."""
    return _listed(axis, lambda item: _whole(item, low, high))


def words(axis: Axis) -> Any:
    """A list of short texts, such as tokens, read as a tuple."""
    return _listed(axis, _word)


def flag() -> Any:
    def read(raw: Any, sizes: Sizes) -> bool:
        if not isinstance(raw, bool):
            raise Unfit(Message("Expected true or false."))
        return raw

    return Field(read)


def one_of(*options: str) -> Any:
    def read(raw: Any, sizes: Sizes) -> Any:
        if raw not in options:
            raise Unfit(Message("Expected one of: {options}.", options=", ".join(options)))
        return raw

    return Field(read, options=options)


def vectors(axis: Axis) -> Any:
    """A table from words to vectors, such as embeddings."""

    def read(raw: Any, sizes: Sizes) -> dict[str, Array]:
        if not isinstance(raw, dict) or not 0 < len(raw) <= LONGEST_AXIS:
            raise Unfit(
                Message("Expected an object with 1 to {most} words and vectors.", most=LONGEST_AXIS)
            )
        return {_word(word): _array(vector, (axis,), sizes) for word, vector in raw.items()}

    return Field(read)


def _listed(axis: Axis, read_item: Callable[[Any], Any]) -> Field:
    def read(raw: Any, sizes: Sizes) -> tuple[Any, ...]:
        sizes.fit((axis,), (len(raw),) if isinstance(raw, list) else None)
        return tuple(map(read_item, raw))

    return Field(read)


def _number(raw: Any, low: float = -LARGEST_NUMBER, high: float = LARGEST_NUMBER) -> float:
    if type(raw) not in (int, float) or not low <= raw <= high:
        raise Unfit(Message("Expected a number from {low} to {high}.", low=low, high=high))
    return float(raw)


def _whole(raw: Any, low: int, high: int) -> int:
    if type(raw) not in (int, float) or not low <= raw <= high or raw % 1:
        raise Unfit(Message("Expected a whole number from {low} to {high}.", low=low, high=high))
    return int(raw)


def _word(raw: Any) -> str:
    if isinstance(raw, str) and raw.strip() and raw.isprintable() and len(raw) <= LONGEST_WORD:
        return raw
    raise Unfit(Message("Expected text of 1 to {most} characters.", most=LONGEST_WORD))


def _array(raw: Any, axes: tuple[Axis, ...], sizes: Sizes) -> Array:
    sizes.fit(axes, _shape(raw))
    array = np.array([list(map(_number, row)) if len(axes) == 2 else _number(row) for row in raw])
    array.flags.writeable = False
    return array


def _shape(raw: Any) -> tuple[int, ...] | None:
    """The shape of a vector or a matrix; None for anything else."""
    if not isinstance(raw, list):
        return None
    widths = {len(row) if isinstance(row, list) else None for row in raw}
    if len(widths) != 1:
        return None
    width = widths.pop()
    return (len(raw),) if width is None else (len(raw), width)


class Config:
    """Subclass this with a field for each key: `x: Array = numbers("m")`."""

    def check(self) -> None:
        """Override this to `refuse` values that are each fine, and do not fit together."""

    def refuse(self, key: str, cause: str, **values: object) -> NoReturn:
        """`cause` may name `values` in braces."""
        raise InputError({key: Message(cause, **values)})

    def replace(self, **changes: Any) -> Self:
        """A copy with some values changed, to run a solver on."""
        changed = copy.copy(self)
        vars(changed).update(changes)
        return changed

    @classmethod
    def _read(cls, raw: Mapping[str, Any]) -> Self:
        """Raises InputError, with the cause for each key that does not fit."""
        fields = fields_of(cls)
        errors = unknown_keys(raw, fields)
        config, sizes = cls(), Sizes()
        for key, field in fields.items():
            sizes.key = key
            absent = raw.get(key) is None and field.optional
            try:
                setattr(config, key, None if absent else field.read(raw.get(key), sizes))
            except Unfit as unfit:
                errors[key] = unfit.message
        if errors:
            raise InputError(errors)
        config.check()
        return config

    def _recording(self) -> Self:
        """A copy whose numbers know their names, and record what is done to them."""
        return self.replace(
            **{key: given(key, getattr(self, key)) for key in fields_of(type(self))}
        )


C = TypeVar("C", bound=Config)


def fields_of(config_type: type[Config]) -> dict[str, Field]:
    return {
        key: field
        for base in reversed(config_type.__mro__)
        for key, field in vars(base).items()
        if isinstance(field, Field)
    }


def read_config(config_type: type[C], raw: Mapping[str, Any]) -> C:
    return config_type._read(raw)


def unknown_keys(raw: Mapping[str, Any], keys: Collection[str]) -> dict[str, Message]:
    cause = Message("There is no such key. The keys are: {keys}.", keys=", ".join(keys))
    return {key: cause for key in raw if key not in keys}
