"""Finds answers that fit another student's numbers and not the student's own.

Nothing is marked here. Each worksheet is solved once, and an answer is looked up among the keys.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from grader.errors import AuthorError
from grader.marking.tolerance import agree, margin
from grader.services.assignments.model import PER_STUDENT, AssignedProblem
from grader.services.assignments.worksheets import Worksheet, pose_worksheet
from grader.services.insight.work import Usernames, cells_of
from grader.services.site import Site
from grader.storage.tables import worksheets

# Below these, small whole numbers match somebody's by chance.
FEWEST_WRONG_CELLS = 2
FEWEST_VALUES = 3  # distinct, and not 0
MOST_SOURCES = 3
_ROUNDING = 5  # units of the last decimal
_WIDEST = 0.5

Cell = tuple[str, int]


@dataclass(frozen=True)
class Borrowed:
    """`fits` names those whose key the answers match, or who sent the same for a better score."""

    username: str
    attempt_id: int
    score: float
    cells: int
    fits: tuple[str, ...]


@dataclass(frozen=True)
class Keys:
    """For each cell, every student's key, in the order of `owners`. NaN matches nothing."""

    owners: NDArray[np.int64]
    by_cell: Mapping[Cell, NDArray[np.float64]]
    tolerance: float

    def fitting(self, answer: Mapping[Cell, float]) -> set[int]:
        """Each cell narrows the field, so only the first is held against the whole class."""
        left = np.arange(len(self.owners))
        for cell, value in answer.items():
            if cell in self.by_cell:
                left = left[agree(np.asarray(value), self.by_cell[cell][left], self.tolerance)]
                if not left.size:
                    break
        return set(self.owners[left].tolist()) if self.by_cell.keys() & answer else set()


def load_keys(
    site: Site, connection: Connection, problem: AssignedProblem, students: Usernames
) -> Keys:
    query = select(worksheets).where(worksheets.c.problem_id == problem.id)
    shown = connection.execute(query).all() if problem.variant == PER_STUDENT else []
    rows = [row for row in shown if row.enrolment_id in students]
    by_cell = defaultdict[Cell, NDArray[np.float64]](lambda: np.full(len(rows), np.nan))
    tolerance = 0.0
    for place, row in enumerate(rows):
        with suppress(AuthorError):
            worksheet = Worksheet(row.config, row.asked, row.decimals)
            posed = pose_worksheet(site, problem, worksheet).problem
            tolerance = min(_ROUNDING * margin(posed.decimals), _WIDEST)
            for step in posed.asked:
                if step.kind in ("numeric", "exact"):
                    for index, value in enumerate(step.key.flat):
                        by_cell[step.name, index][place] = value
    return Keys(np.array([row.enrolment_id for row in rows], np.int64), dict(by_cell), tolerance)


def borrowed_answers(
    keys: Keys, work: Sequence[Sequence[Any]], students: Usernames
) -> tuple[Borrowed, ...]:
    """At most one attempt of each student."""
    senders = defaultdict(list)
    for row in (row for theirs in work for row in theirs):
        senders[row.digest].append(row)
    found = (next(_borrowed(keys, theirs, senders, students), None) for theirs in work)
    return tuple(filter(None, found)) if keys.by_cell else ()


def _borrowed(
    keys: Keys, theirs: Sequence[Any], senders: Mapping[str, list[Any]], students: Usernames
) -> Iterator[Borrowed]:
    for row in filter(_is_unexplained, theirs):
        answer = {
            (name, index): float(value)
            for name, step in row.steps.items()
            for index, value in enumerate(cells_of(step["read"]))
            if isinstance(value, int | float)
        }
        if len(set(answer.values()) - {0}) < FEWEST_VALUES:
            continue
        # A source's own slip is copied too, and then the answers match no key.
        alike = {each.enrolment_id for each in senders[row.digest] if each.score > row.score}
        sources = sorted((keys.fitting(answer) or alike) - {row.enrolment_id})
        if 0 < len(sources) <= MOST_SOURCES:
            fits = tuple(students[source] for source in sources)
            yield Borrowed(students[row.enrolment_id], row.id, row.score, len(answer), fits)


def _is_unexplained(row: Any) -> bool:
    """One slip or one known mistake on the student's own numbers is the likelier story."""
    wrong = [step for step in row.steps.values() if step["status"] == "wrong"]
    unnamed = (cells_of(step["cells"]).count("wrong") for step in wrong if not step["mistake"])
    return len(wrong) > 1 or sum(unnamed) >= FEWEST_WRONG_CELLS
