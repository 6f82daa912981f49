"""What a run of a solver leaves behind."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from grader.engine import Array
from grader.sdk.calls import Call

Kind = Literal["numeric", "exact", "choice", "open"]


@dataclass(frozen=True)
class Tolerance:
    """A cell agrees within `atol + rtol × |key|`, in place of the tolerance from rounding."""

    atol: float = 0.0
    rtol: float = 0.0

    def around(self, expected: Array) -> Array:
        return np.asarray(self.atol + self.rtol * np.abs(expected))


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    call: Call
    key: Array  # for a choice, positions in `options`
    kind: Kind = "numeric"
    askable: bool = True
    tolerance: Tolerance | None = None
    options: tuple[str, ...] = ()
    accepts: Call | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.key.shape


@dataclass(frozen=True, eq=False)
class Twin:
    """A known-wrong way to work out one step."""

    mistake: str
    step: str
    call: Call


@dataclass(frozen=True)
class Plot:
    """Steps to draw as lines over `x`, once the student may see them."""

    x: tuple[float, ...]
    lines: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Work:
    steps: tuple[Step, ...]
    wiring_mistakes: tuple[Twin, ...]
    plots: tuple[Plot, ...]
    pitfalls: tuple[str, ...]
