"""The causal mask: row i sees columns 1 to i."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from grader.engine.operation import Array


@lru_cache
def _visible(rows: int, columns: int) -> NDArray[np.bool_]:
    return np.tri(rows, columns, dtype=bool)


def masked(scores: Array, causal: bool, fill: float = -np.inf) -> Array:
    return np.where(_visible(*scores.shape[-2:]), scores, fill) if causal else scores


def visible_rows(scores: Array, causal: bool) -> list[Array]:
    rows = np.atleast_2d(scores)
    return [row[: index + 1] if causal else row for index, row in enumerate(rows)]
