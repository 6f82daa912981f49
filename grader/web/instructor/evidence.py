"""Why each cell of a mark got its verdict, for settling a dispute."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from grader.errors import Message
from grader.services.attempts.marks import Mark
from grader.web.student.answer_view import SIGNS, written
from grader.web.student.boxes import flat

_RULES = {
    "key": Message("Agrees with the key"),
    "own-correct-values": Message("Follows from the student's own right values"),
    "own-earlier-values": Message("Follows from the student's earlier slip"),
    "mistake-already-charged": Message("The same mistake has cost marks already"),
    "accepted": Message("Meets the open question's test"),
    "no-match": Message("Agrees with neither the key nor the student's earlier values"),
    "blank": Message("Left blank"),
}


@dataclass(frozen=True)
class CellEvidence:
    name: str
    status: str
    sign: str
    read: str
    key: str
    tolerance: str
    rule: Message | str
    weight: float


def cell_evidence(mark: Mark) -> Iterator[CellEvidence]:
    for name, step in (mark.steps or {}).items():
        evidence = (mark.evidence or {})[name]
        shape = np.shape(step["cells"])
        tolerances = np.broadcast_to(evidence["tolerance"], shape).ravel().tolist()
        parts = (step["cells"], step["read"], evidence["key"], evidence["rule"])
        cells = zip(np.ndindex(shape), tolerances, *map(flat, parts), strict=True)
        for place, tolerance, status, read, key, rule in cells:
            yield CellEvidence(
                name=f"{name}{[index + 1 for index in place] or ''}",
                status=status,
                sign=SIGNS[status],
                read=written(read),
                key=written(key),
                tolerance=f"±{tolerance or 0:.4g}",
                rule=_RULES.get(rule, rule),
                weight=evidence["weight"],
            )
