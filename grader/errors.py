"""Errors, split by who can put them right, and the translatable text that they carry."""

from collections.abc import Callable, Mapping
from pathlib import Path


class Message:
    """A sentence for a user, kept apart from its values until the language is known.

    The template must be a string literal, so that it can be collected for translation.
    """

    __slots__ = ("template", "values")

    def __init__(self, template: str, /, **values: object) -> None:
        self.template = template
        self.values = values

    def render(self, translate: Callable[[str], str]) -> str:
        values = {
            name: value.render(translate) if isinstance(value, Message) else value
            for name, value in self.values.items()
        }
        return translate(self.template).format(**values)

    def __str__(self) -> str:
        return self.render(str)

    def __repr__(self) -> str:
        return f"Message({str(self)!r})"


class InputError(Exception):
    """What a user sent cannot be used. `errors` gives the cause for each field or step."""

    def __init__(self, errors: Mapping[str, Message]) -> None:
        super().__init__("; ".join(f"{field}: {cause}" for field, cause in errors.items()))
        self.errors = dict(errors)


class AuthorError(Exception):
    """A plugin is at fault."""

    def __init__(self, cause: str, fix: str, where: Path | str | None = None) -> None:
        super().__init__(cause, fix)
        self.cause = cause
        self.fix = fix
        self.where = where

    def __str__(self) -> str:
        place = f"{self.where}: " if self.where else ""
        return f"{place}{self.cause} {self.fix}".rstrip()


class OperatorError(Exception):
    """The installation is at fault. The text states the cause and the fix."""
