"""The result of running a solver: its steps, and the known mistakes that fit them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from grader.engine import Array
from grader.engine.graph import Call, Given, Node, Read, shape_of, value_of
from grader.engine.linear import affine, linear, matmul, outer
from grader.engine.mistakes import known_mistakes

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
    node: Read  # how later steps read it
    kind: Kind = "numeric"
    askable: bool = True
    tolerance: Tolerance | None = None
    options: tuple[str, ...] = ()
    accepts: Call | None = None
    # Whether the author passed its operation to `Sheet.step`. If so, that operation's twins and
    # pitfalls count as the author's own, and generated variants must respect them.
    is_declared: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.key.shape

    @property
    def is_gradient(self) -> bool:
        return self.node.gradient is not None

    def pitfalls(self) -> Iterator[tuple[str, bool]]:
        """Each reason why its numbers make a poor exercise, and whether the author declared it."""
        for call in self.call.calls:
            find = call.operation.find_pitfall
            if find and (pitfall := find(*map(value_of, call.args), **call.settings)):
                yield pitfall, self.is_declared and call is self.call


@dataclass(frozen=True, eq=False)
class Twin:
    """The wrong version of one step, as a student who makes a known mistake would work it out.

    An `inferred` twin was found in the graph, and not declared by the author. If a declared twin
    gives the same result, that one is named. A generated variant may hide an inferred twin.
    """

    mistake: str
    step: str
    call: Call
    inferred: bool = False


@dataclass(frozen=True)
class Plot:
    """Steps to draw as lines over `x`, once the student may see them."""

    x: tuple[float, ...]
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Headings:
    """Words over a value's columns and beside its rows. A vector has its words in `columns`."""

    rows: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Work:
    steps: tuple[Step, ...]
    wiring_mistakes: tuple[Twin, ...] = ()
    plots: tuple[Plot, ...] = ()
    pitfalls: tuple[str, ...] = ()
    headings: Mapping[str, Headings] = field(default_factory=dict)

    @property
    def keys(self) -> dict[str, Array]:
        return {step.name: step.key for step in self.steps}

    @cached_property
    def twins(self) -> tuple[Twin, ...]:
        users = defaultdict(list)
        for step in self.steps:
            for leaf in step.call.leaves:
                users[leaf].append(step.node)
        declared = [
            Twin(mistake, step.name, Call(wrong, step.call.args, step.call.settings, step.shape))
            for step in self.steps
            for mistake, wrong in (step.call.operation.twins if step.is_declared else ())
        ]
        of_operations = {(twin.step, twin.call.operation) for twin in declared}
        with np.errstate(all="ignore"):
            inferred = [
                Twin(mistake, step.name, call, inferred=True)
                for step in self.steps
                for mistake, call in known_mistakes(step.node, users[step.node])
                if (step.name, call.operation) not in of_operations
            ]
        return (*declared, *self.wiring_mistakes, *inferred)

    @cached_property
    def columns(self) -> frozenset[str]:
        """The givens and steps that the formulas use as column vectors, as `x` in `W @ x`."""
        alike: dict[Node, set[Node]] = defaultdict(set)
        columns: list[Node] = []
        rows: set[Node] = set()

        def link(one: object, other: object) -> None:
            nodes = [n for n in (one, other) if isinstance(n, Node) and len(n.shape) == 1]
            for node in nodes:
                alike[node].update(nodes)

        for step in self.steps:
            link(step.node, step.node.gradient[1] if step.node.gradient else step.call)
            for call in () if step.is_gradient else step.call.calls:
                ranks = [len(shape_of(arg)) for arg in call.args[:2]]
                if call.operation not in (matmul, linear, affine, outer):
                    for arg in call.args:
                        link(call, arg)
                elif ranks == [2, 1]:
                    columns += [n for n in (call, *call.args[1:]) if isinstance(n, Node)]
                elif ranks == [1, 2] and isinstance(call.args[0], Node):
                    rows.add(call.args[0])
        found = set(columns)
        while columns:
            new = alike[columns.pop()] - found - rows
            found |= new
            columns += new
        return frozenset(node.name for node in found if isinstance(node, Given | Read))
