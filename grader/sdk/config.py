"""An exercise's numbers and settings, checked before a solver sees them."""

import copy
from collections.abc import Collection, Mapping
from typing import Any, NoReturn, Self, TypeVar

from grader.engine.values import given
from grader.errors import InputError, Message
from grader.sdk.fields import Field, Sizes, Unfit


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
