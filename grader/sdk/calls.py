"""A recorded call: an operation and where its arguments came from, so that it can run again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from grader.engine import Array, Operation


@dataclass(frozen=True)
class Read:
    """An argument that is an earlier step's value."""

    step: str


@dataclass(frozen=True, eq=False)
class Call:
    """Each argument is a `Read`, another `Call`, or a constant."""

    operation: Operation
    args: tuple[Any, ...]
    settings: Mapping[str, Any]
    shape: tuple[int, ...]

    @cached_property
    def reads(self) -> frozenset[str]:
        direct = frozenset(arg.step for arg in self.args if isinstance(arg, Read))
        return direct.union(*(arg.reads for arg in self.args if isinstance(arg, Call)))

    def arguments(self, values: Mapping[str, Array]) -> list[Any]:
        return [_resolve(arg, values) for arg in self.args]

    def run(self, values: Mapping[str, Array]) -> Any:
        return self.operation.function(*self.arguments(values), **self.settings)

    def run_batch(self, values: Mapping[str, Array], batches: Mapping[str, Array]) -> Array:
        """Run once for each row of `batches`, which stand in for the values of the same name."""
        args = [_resolve_batch(arg, values, batches) for arg in self.args]
        run = self._run_together if self.operation.batched else self._run_row_by_row
        return np.asarray(run(args)).reshape(-1, *self.shape)

    def _run_together(self, args: list[Any]) -> Any:
        # With equal ranks, a batch of vectors cannot be mistaken for one matrix.
        rank = max(arg.ndim for arg in args if isinstance(arg, np.ndarray))
        aligned = [
            arg.reshape(len(arg), *[1] * (rank - arg.ndim), *arg.shape[1:])
            if isinstance(arg, np.ndarray) and arg.ndim < rank
            else arg
            for arg in args
        ]
        return self.operation.function(*aligned, **self.settings)

    def _run_row_by_row(self, args: list[Any]) -> list[Any]:
        rows = max(len(arg) for arg in args if isinstance(arg, np.ndarray))
        return [
            self.operation.function(
                *[arg[row % len(arg), ...] if isinstance(arg, np.ndarray) else arg for arg in args],
                **self.settings,
            )
            for row in range(rows)
        ]

    def inlining(self, calls: Mapping[str, "Call"]) -> "Call":
        """The same call, working out the steps in `calls` for itself rather than reading them."""
        args = (calls.get(arg.step, arg) if isinstance(arg, Read) else arg for arg in self.args)
        return replace(
            self, args=tuple(arg.inlining(calls) if isinstance(arg, Call) else arg for arg in args)
        )


def _resolve(arg: Any, values: Mapping[str, Array]) -> Any:
    if isinstance(arg, Read):
        return values[arg.step]
    return arg.run(values) if isinstance(arg, Call) else arg


def _resolve_batch(arg: Any, values: Mapping[str, Array], batches: Mapping[str, Array]) -> Any:
    if isinstance(arg, Read) and arg.step in batches:
        return batches[arg.step]
    if isinstance(arg, Call) and not arg.reads.isdisjoint(batches):
        return arg.run_batch(values, batches)
    value = _resolve(arg, values)
    return value[None] if isinstance(value, np.ndarray) else value
