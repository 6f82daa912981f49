"""What honest habits of rounding make of a step, beyond what its tolerance allows for.

The tolerance allows for rounding at steps. People also round every product and root on the way,
multiply by a rounded `1 / root`, or cut digits off. A bound on the worst that all of these could do
would pass real slips, so a class of such students is simulated instead, one in each row of a
batch. A cell is right if it lies among their answers.
"""

from itertools import product
from typing import Any

import numpy as np

from grader.engine import Array
from grader.engine.arithmetic import add, as_call, divide, multiply, square, subtract, sum_of_paths
from grader.engine.graph import Call, Given, Node, Read, value_of
from grader.engine.reductions import summed
from grader.marking.replay import Replay, overlay
from grader.marking.tolerance import margin
from grader.sdk.steps import Step

SPREAD = 10  # margins; answers this near the exact one are taken to fill the space between them
FEWEST_UNITS = 10  # nobody rounds a smaller number and then multiplies or divides by it

# Each student cuts or rounds, writes down these lines, and takes the reciprocal of these divisors.
_STUDENTS = list(
    product(
        (False, True),
        ("none", "functions", "all", "some", "some", "some"),
        ("none", "fractions", "some"),
    )
)
_CUTS, _LINES, _RECIPROCALS = map(np.array, zip(*_STUDENTS, strict=True))
_HALVES_UP = np.arange(len(_STUDENTS)) % 2 == 1
_SOME = np.random.default_rng(0).random((251, len(_STUDENTS))) < 0.5
_EVERYONE = np.ones(len(_STUDENTS), dtype=bool)

_SUMS = (add, subtract, summed, sum_of_paths)
_ARITHMETIC = (*_SUMS, multiply, square)


def nearest_by_habit(replay: Replay, step: Step, answer: Array, decimals: int) -> Array:
    """For each cell, the value closest to `answer` that some honest habit gives."""
    expected = replay.expected(step)
    try:
        rows = _Class(replay, decimals).answers(step)
    except Exception:  # a rounded value can leave an operation's domain
        return expected
    rows = np.where(np.isfinite(rows), rows, expected)
    closest = np.take_along_axis(rows, np.nan_to_num(np.abs(rows - answer)).argmin(0)[None], 0)[0]
    if step.kind != "numeric":
        return np.asarray(closest)
    near = np.where(np.abs(rows - expected) <= SPREAD * margin(decimals), rows, expected)
    between = np.clip(answer, near.min(axis=0), near.max(axis=0))
    return np.where(np.abs(between - answer) < np.abs(closest - answer), between, closest)


class _Class:
    """The simulated students. They go on from the cells that the real student has shown."""

    def __init__(self, replay: Replay, decimals: int) -> None:
        self._replay = replay
        self._units = 10.0**decimals
        self._values: dict[Node, Any] = {}
        self._has_rows: set[Node] = set()
        self._draws = 0

    def answers(self, step: Step) -> Array:
        for earlier in self._replay.unseen_steps(step):
            call = as_call(self._replay.call(earlier).written_out)
            for line in call.calls:
                if line not in self._values:
                    self._work_out(line)
            cells = self._in_rows(call)
            if earlier is not step:
                is_rounded = earlier.kind == "numeric"
                written = self._written(cells, _EVERYONE) if is_rounded else cells
                self._values[earlier.node] = overlay(written, self._replay.given.get(earlier.name))
                self._has_rows.add(earlier.node)
        return cells

    def _value(self, arg: Any) -> Any:
        if isinstance(arg, Node) and arg in self._values:
            return self._values[arg]
        return self._replay.values[arg.name] if isinstance(arg, Read) else value_of(arg)

    def _in_rows(self, node: Node) -> Array:
        cells = np.asarray(self._value(node), dtype=float)
        return np.broadcast_to(cells, (len(_STUDENTS), *node.shape))

    def _work_out(self, call: Call) -> None:
        args, has_rows = map(list, zip(*(self._as_used(a, call) for a in call.args), strict=True))
        if call.operation is divide and isinstance(call.args[1], Node) and not self._is_short(call):
            args, has_rows = [args[0], self._as_divisor(call, args[1])], [has_rows[0], True]
        if any(has_rows):
            self._values[call] = call.apply_to_rows(args, has_rows)
            self._has_rows.add(call)
        else:
            self._values[call] = call.apply(args)

    def _as_used(self, arg: Any, user: Call) -> tuple[Any, bool]:
        """An argument as it was written down, and whether that differs between students."""
        value, has_rows = self._value(arg), isinstance(arg, Node) and arg in self._has_rows
        if isinstance(arg, Call) and not (arg.operation.moves or arg.operation.whole):
            who = self._who(_LINES, "all", *["functions"] * (arg.operation not in _ARITHMETIC))
        elif isinstance(arg, Given) and not _are_whole(np.multiply(value, 1e10)):
            who = _LINES != "none"  # a given such as 1/3
        else:
            return value, has_rows
        if not has_rows and _are_whole(np.multiply(value, self._units)):
            return value, False
        cells = self._in_rows(arg)
        keeps_digits = (np.abs(cells) * self._units < FEWEST_UNITS) & (user.operation not in _SUMS)
        return np.where(keeps_digits, cells, self._written(cells, who)), True

    def _is_short(self, division: Call) -> bool:
        """Whether the divisor's reciprocal needs no rounding."""
        below = division.args[1]
        return below not in self._has_rows and _are_whole(self._units / self._value(below))

    def _as_divisor(self, division: Call, below: Any) -> Array:
        """To multiply by a rounded reciprocal is to divide by the reciprocal of that."""
        cells = np.broadcast_to(below, (len(_STUDENTS), *division.args[1].shape))
        who = self._who(_RECIPROCALS, *["fractions"] * (not _are_whole(division.args[1].value)))
        reciprocal = self._written(1 / cells, who)
        return np.where(np.abs(reciprocal) * self._units < FEWEST_UNITS, cells, 1 / reciprocal)

    def _who(self, habits: Any, *always: str) -> Any:
        self._draws += 1
        some = (habits == "some") & _SOME[self._draws % len(_SOME)]
        for habit in always:
            some = some | (habits == habit)
        return some

    def _written(self, cells: Array, who: Any) -> Array:
        """The rows of `who`, to the decimals that are asked."""
        each = (-1, *[1] * (cells.ndim - 1))
        units = np.abs(cells) * self._units + 1e-7  # 0.29 × 100 falls just short of 29
        half = np.where(_CUTS, 0, np.where(_HALVES_UP, 0.5, 0.5 - 2e-7)).reshape(each)
        return np.where(
            who.reshape(each), np.sign(cells) * np.floor(units + half) / self._units, cells
        )


def _are_whole(cells: Any) -> bool:
    return bool(np.all(np.abs(cells - np.round(cells)) <= 1e-7 + 1e-15 * np.abs(cells)))
