"""Starts a preview or a regrade, applies a preview, and voids or restores a step."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import datetime

from sqlalchemy import Connection, func, select, update

from grader.errors import InputError, Message
from grader.services.assignments.model import AssignedProblem, Assignment
from grader.services.assignments.store import find_assignment, load_assignment, revise
from grader.services.assignments.worksheets import Address, draw_worksheet
from grader.services.attempts.filters import by_anyone_at
from grader.services.audit import audit
from grader.services.callers import Caller
from grader.services.jobs.model import Job, find_job
from grader.services.jobs.running import Patience, RunningJob, create_job, run, while_quick
from grader.services.regrades.batch import KIND, regrade_batch
from grader.services.regrades.plan import COUNTS, Order
from grader.services.regrades.previews import (
    earlier_regrades,
    job_that_applied,
    require_applicable,
    with_fingerprint,
)
from grader.services.rights import Access, Right, authorize
from grader.services.site import Site
from grader.storage.tables import assignments, attempts, jobs, problems, worksheets

SMALL = 2000  # attempts
QUICK_SECONDS = 5


def regrade(
    site: Site,
    caller: Caller,
    course: str,
    slug: str,
    *,
    apply: bool = False,
    only_raise: bool = False,
    problem: str | None = None,
    reason: str | None = None,
    patience: Patience | None = None,
) -> Job:
    """Without `apply` it is a preview. A small job comes back finished; a worker does the rest."""
    order, now = Order(apply, only_raise, problem), site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.CHANGE_GRADES)
        assignment = _lock(site, connection, access, slug)
        if apply:
            running = _create_applying(connection, access, assignment, order, reason, now)
        else:
            order = with_fingerprint(site, connection, assignment, order)
            running = _create(connection, access, assignment, order, now)
    return _run(site, running, patience)


def apply_preview(
    site: Site,
    caller: Caller,
    course: str,
    slug: str,
    preview_id: int,
    *,
    reason: str | None = None,
    patience: Patience | None = None,
) -> Job:
    """Do what a preview showed, or raise Conflict. Applying it again gives the first job."""
    now = site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.CHANGE_GRADES)
        assignment = _lock(site, connection, access, slug)
        preview = find_job(connection, preview_id, jobs.c.assignment_id == assignment.id)
        if first := job_that_applied(connection, assignment, preview.id):
            return first
        require_applicable(site, connection, assignment, preview)
        order = replace(Order(**preview.parameters), apply=True, preview=preview.id)
        running = _create_applying(connection, access, assignment, order, reason, now)
    return _run(site, running, patience)


def void_step(
    site: Site,
    caller: Caller,
    address: Address,
    step: str,
    voided: bool = True,
    *,
    only_raise: bool = False,
    reason: str | None = None,
    patience: Patience | None = None,
) -> Job:
    """The other steps share its points, in the marks already given and in those to come.

    Repeating the last order for a step gives that order's job, unless it failed.
    """
    now = site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, address.course, Right.CHANGE_GRADES)
        assignment = _lock(site, connection, access, address.assignment)
        problem = assignment.problem(address.problem)
        order = Order(True, only_raise, problem.slug, step, restored=not voided)
        if (step in problem.voided) == voided and (
            first := _repeated(connection, assignment, order)
        ):
            return first
        steps = [name for name in problem.voided if name != step] + ([step] if voided else [])
        if voided or step not in problem.voided:
            _check(replace(problem, voided=steps), step, _asked(site, connection, problem))
        revise(connection, assignment.id)
        connection.execute(update(problems).where(problems.c.id == problem.id), {"voided": steps})
        running = _create(connection, access, assignment, order, now)
        details = {"job": running.job.id, "problem": problem.slug, "step": step}
        action = "step.voided" if voided else "step.restored"
        audit(connection, access, action, details, now, assignment=assignment.slug, reason=reason)
    return _run(site, running, patience)


def _lock(site: Site, connection: Connection, access: Access, slug: str) -> Assignment:
    """Of two requests that come together, the second waits here and then finds the first's job."""
    seen = find_assignment(site, connection, access.course.id, slug)
    row = select(assignments.c.id).where(assignments.c.id == seen.id)
    # FOR NO KEY UPDATE, which lets submissions go on.
    connection.execute(row.with_for_update(key_share=True))
    return load_assignment(connection, seen.id)


def _repeated(connection: Connection, assignment: Assignment, order: Order) -> Job | None:
    for job, earlier in earlier_regrades(connection, assignment):
        if (earlier.problem, earlier.step) == (order.problem, order.step):
            return job if earlier == order and job.state != "failed" else None
    return None


def _asked(site: Site, connection: Connection, problem: AssignedProblem) -> Sequence[str]:
    shown = select(worksheets.c.asked).where(
        worksheets.c.problem_id == problem.id, worksheets.c.asked.is_not(None)
    )
    return connection.scalar(shown.limit(1)) or draw_worksheet(site, problem, 0).asked or ()


def _check(problem: AssignedProblem, step: str, asked: Sequence[str]) -> None:
    if step not in asked:
        cause = Message("No such step is asked. The steps are: {steps}.", steps=", ".join(asked))
        raise InputError({"step": cause})
    if not any(problem.rules().weight(name) for name in asked):
        cause = Message("No other step would count. Give the problem 0 points instead.")
        raise InputError({"step": cause})


def _create_applying(
    connection: Connection,
    access: Access,
    assignment: Assignment,
    order: Order,
    reason: str | None,
    now: datetime,
) -> RunningJob:
    running = _create(connection, access, assignment, order, now)
    details = {"job": running.job.id, "problem": order.problem, "only_raise": order.only_raise}
    slug = assignment.slug
    audit(connection, access, "regrade.applied", details, now, assignment=slug, reason=reason)
    return running


def _create(
    connection: Connection, access: Access, assignment: Assignment, order: Order, now: datetime
) -> RunningJob:
    total = select(func.count()).where(by_anyone_at(assignment.id))
    if order.problem is not None:
        total = total.where(attempts.c.problem_id == assignment.problem(order.problem).id)
    return create_job(
        connection,
        access,
        KIND,
        now,
        parameters=asdict(order),
        total=connection.execute(total).scalar_one(),
        counts=COUNTS,
        assignment_id=assignment.id,
    )


def _run(site: Site, running: RunningJob, patience: Patience | None) -> Job:
    return run(site, running, regrade_batch, patience or while_quick(QUICK_SECONDS, SMALL))
