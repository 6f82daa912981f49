"""A mark lists the voids that it has been through, and keeps the weights of its voided steps.

Until now a void overwrote the step's weight with 0, or left a higher mark as it was. Both kinds of
mark get their list here. No score changes.
"""

import json
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

problems = sa.table("problems", sa.column("id"), sa.column("weights"), sa.column("voided"))
attempts = sa.table("attempts", sa.column("id"), sa.column("problem_id"))
marks = sa.table("marks", *map(sa.column, ["id", "attempt_id", "steps", "evidence", "voids"]))


def upgrade() -> None:
    op.add_column("marks", sa.Column("voids", sa.Text()))
    connection = op.get_bind()
    for problem in connection.execute(sa.select(problems).where(problems.c.voided != "[]")).all():
        given = connection.execute(
            sa.select(marks)
            .join(attempts, attempts.c.id == marks.c.attempt_id)
            .where(attempts.c.problem_id == problem.id, marks.c.evidence.is_not(None))
            .order_by(marks.c.attempt_id, marks.c.id.desc())
        ).all()
        for _, (current, *earlier) in groupby(given, lambda mark: mark.attempt_id):
            values = _with_voids(problem, current, [json.loads(mark.evidence) for mark in earlier])
            connection.execute(marks.update().where(marks.c.id == current.id).values(values))


def _with_voids(problem: Any, mark: Any, earlier: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    steps, evidence = json.loads(mark.steps), json.loads(mark.evidence)
    voided = [name for name in json.loads(problem.voided) if name in steps]
    # A voided step still has a weight only where "never lower" left the mark as it was.
    voids = [
        {"step": name, "restored": False, "only_raise": evidence[name]["weight"] > 0}
        for name in voided
    ]
    for name in voided:
        known = (each[name]["weight"] for each in (evidence, *earlier) if name in each)
        weight = next(filter(None, known), json.loads(problem.weights).get(name, 1.0))
        evidence[name] |= {"weight": 0.0, "voided_weight": weight}
        steps[name]["voided"] = True
    # The stored score has the overwritten weights in it, so those voids come first.
    voids.sort(key=lambda void: void["only_raise"])
    values = {"steps": steps, "evidence": evidence, "voids": voids}
    return {name: json.dumps(value, separators=(",", ":")) for name, value in values.items()}
