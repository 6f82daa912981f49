"""Starts a regrade, or voids a step."""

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
from grader.services.jobs.leases import Lease, create_job
from grader.services.jobs.model import Job
from grader.services.jobs.running import Patience, run, while_quick
from grader.services.regrades.batch import KIND, regrade_batch
from grader.services.regrades.plan import COUNTS, Order
from grader.services.rights import Access, Right, authorize
from grader.services.site import Site
from grader.storage.tables import attempts, problems, worksheets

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
        assignment = find_assignment(site, connection, access.course.id, slug)
        lease = _create(connection, access, assignment, order, now)
        if apply:
            details = {"job": lease.job.id, "problem": problem, "only_raise": only_raise}
            audit(
                connection, access, "regrade.applied", details, now, assignment=slug, reason=reason
            )
    return _run(site, lease, patience)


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
    """The other steps share its points, in the marks already given and in those to come."""
    now = site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, address.course, Right.CHANGE_GRADES)
        seen = find_assignment(site, connection, access.course.id, address.assignment)
        revise(connection, seen.id)
        assignment = load_assignment(connection, seen.id)
        problem = assignment.problem(address.problem)
        steps = [name for name in problem.voided if name != step] + ([step] if voided else [])
        if voided or step not in problem.voided:
            _check(replace(problem, voided=steps), step, _asked(site, connection, problem))
        connection.execute(update(problems).where(problems.c.id == problem.id), {"voided": steps})
        order = Order(True, only_raise, problem.slug, step)
        lease = _create(connection, access, assignment, order, now)
        details = {"job": lease.job.id, "problem": problem.slug, "step": step}
        action = "step.voided" if voided else "step.restored"
        audit(connection, access, action, details, now, assignment=seen.slug, reason=reason)
    return _run(site, lease, patience)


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


def _create(
    connection: Connection, access: Access, assignment: Assignment, order: Order, now: datetime
) -> Lease:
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


def _run(site: Site, lease: Lease, patience: Patience | None) -> Job:
    return run(site, lease, regrade_batch, patience or while_quick(QUICK_SECONDS, SMALL))
