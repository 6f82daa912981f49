"""An exercise's numbers and settings, checked before a solver sees them."""

import copy
from collections.abc import Mapping
from typing import Any, NoReturn, Self, TypeVar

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


C = TypeVar("C", bound=Config)


def fields_of(config_type: type[Config]) -> dict[str, Field]:
    return {
        key: field
        for base in reversed(config_type.__mro__)
        for key, field in vars(base).items()
        if isinstance(field, Field)
    }


def read_config(config_type: type[C], raw: Mapping[str, Any]) -> C:
    fields = fields_of(config_type)
    errors = {
        key: Message("There is no such key. The keys are: {keys}.", keys=", ".join(fields))
        for key in raw
        if key not in fields
    }
    config, sizes = config_type(), Sizes()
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
