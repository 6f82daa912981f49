"""What an instructor decides about how a problem is marked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from grader.errors import InputError, Message

MOST_DECIMALS = 12
LARGEST_SETTING = 1_000_000


@dataclass(frozen=True)
class Rules:
    """None leaves a choice to the exercise."""

    ask: Sequence[str] | Literal["all"] | None = None
    decimals: int | None = None
    atol: float | None = None
    rtol: float | None = None
    weights: Mapping[str, float] = field(default_factory=dict)
    follow_through: float = 1.0
    # These steps count for nothing, and keep their weights in case they are restored.
    voided: Sequence[str] = ()

    def __post_init__(self) -> None:
        if errors := self._errors():
            raise InputError(errors)

    def weight(self, step: str) -> float:
        return 0.0 if step in self.voided else self.weights.get(step, 1.0)

    def _errors(self) -> dict[str, Message]:
        errors = {}
        if self.ask not in (None, "all") and not _are_names(self.ask):
            errors["ask"] = Message('Expected "all" or a list of step names.')
        if self.decimals is not None and not (
            type(self.decimals) is int and 0 <= self.decimals <= MOST_DECIMALS
        ):
            errors["decimals"] = Message(
                "Expected a whole number from {low} to {high}.", low=0, high=MOST_DECIMALS
            )
        for name, value, high in (
            ("atol", 0 if self.atol is None else self.atol, LARGEST_SETTING),
            ("rtol", 0 if self.rtol is None else self.rtol, 1),
            ("follow_through", self.follow_through, 1),
        ):
            if not _is_number(value, high):
                errors[name] = Message("Expected a number from {low} to {high}.", low=0, high=high)
        if not isinstance(self.weights, Mapping) or not all(
            _is_number(weight, LARGEST_SETTING) for weight in self.weights.values()
        ):
            errors["weights"] = Message(
                "Expected step names, each with a weight from 0 to {high}.", high=LARGEST_SETTING
            )
        return errors


def _are_names(ask: object) -> bool:
    return isinstance(ask, list | tuple) and bool(ask) and all(isinstance(n, str) for n in ask)


def _is_number(value: object, high: float) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= high
