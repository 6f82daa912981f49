"""What a regrade has found so far: who moves, and which attempts no longer fit."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from grader.services.assignments.store import find_assignment
from grader.services.callers import Caller
from grader.services.jobs.model import Job, find_job
from grader.services.paging import MAX_LIMIT, Page, Paging
from grader.services.regrades.plan import Order, Unfit
from grader.services.regrades.previews import job_that_applied
from grader.services.rights import Right, authorize
from grader.services.site import Site
from grader.storage.tables import enrolments, jobs, regrade_findings

_LONGEST_PAGE = Paging(limit=MAX_LIMIT)


@dataclass(frozen=True)
class Finding:
    """A student's points on the assignment. They are equal if only `unfit` is news."""

    username: str
    name: str | None
    before: float | None
    after: float | None
    unfit: tuple[Unfit, ...]


@dataclass(frozen=True)
class Report:
    """`applied_by` is the id of the job that applied this preview, if one has."""

    job: Job
    order: Order
    findings: Page[Finding]
    applied_by: int | None

    @property
    def changes(self) -> list[Finding]:
        return [finding for finding in self.findings.items if finding.before != finding.after]


def regrade_report(
    site: Site, caller: Caller, course: str, slug: str, job_id: int, paging: Paging = _LONGEST_PAGE
) -> Report:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.CHANGE_GRADES)
        assignment = find_assignment(site, connection, access.course.id, slug)
        job = find_job(connection, job_id, jobs.c.assignment_id == assignment.id)
        query = (
            select(regrade_findings, *enrolments.c["id", "username", "name"])
            .join_from(regrade_findings, enrolments)
            .where(regrade_findings.c.job_id == job.id)
        )
        rows = connection.execute(paging.oldest_first(query, regrade_findings.c.enrolment_id)).all()
        applied = job_that_applied(connection, assignment, job.id)
    findings = paging.page(rows, _finding)
    return Report(job, Order(**job.parameters), findings, applied.id if applied else None)


def _finding(row: Any) -> Finding:
    unfit = tuple(Unfit(**each) for each in row.unfit)
    return Finding(row.username, row.name, row.points_before, row.points_after, unfit)
