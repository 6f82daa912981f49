"""The right to work on a job. One process has it at a time, and loses it by falling silent."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, insert, select, update

from grader.services.jobs.model import Job
from grader.services.rights import Access
from grader.services.rows import from_row
from grader.services.site import Site
from grader.storage.tables import jobs

TERM = timedelta(seconds=15)
# A job that has outlived this many workers without getting on is what kills them.
MOST_TRIES = 5


class LeaseLost(Exception):
    """Another process has the job now, so this one's batch must not be written."""


@dataclass(frozen=True)
class Lease:
    job: Job
    holder: str

    def advance(
        self,
        connection: Connection,
        now: datetime,
        *,
        done: int,
        checkpoint: object,
        counted: Mapping[str, int],
    ) -> "Lease":
        """Call it in the batch's transaction, so that a batch is written once or not at all."""
        job = self.job
        return self._write(
            connection,
            done=job.done + done,
            total=max(job.total, job.done + done),
            checkpoint=checkpoint,
            outcome={name: count + counted.get(name, 0) for name, count in job.outcome.items()},
            leased_until=now + TERM,
            tries=0,
        )

    def finish(self, site: Site) -> "Lease":
        return self._end(site, state="done", total=self.job.done, finished_at=site.clock())

    def fail(self, site: Site) -> "Lease":
        return self._end(site, state="failed", finished_at=site.clock())

    def release(self, site: Site) -> "Lease":
        return self._end(site, state="queued", tries=0)

    def _end(self, site: Site, **values: object) -> "Lease":
        with site.database.write() as connection:
            return self._write(connection, holder=None, leased_until=None, **values)

    def _write(self, connection: Connection, **values: object) -> "Lease":
        held = update(jobs).where(jobs.c.id == self.job.id, jobs.c.holder == self.holder)
        row = connection.execute(held.values(values).returning(jobs)).first()
        if row is None:
            raise LeaseLost
        return Lease(from_row(Job, row), self.holder)


def create_job(
    connection: Connection,
    access: Access,
    kind: str,
    now: datetime,
    *,
    parameters: Mapping[str, object],
    total: int,
    counts: tuple[str, ...],
    assignment_id: int | None = None,
) -> Lease:
    """Its maker holds it first. If the maker dies, a worker takes over as from any other."""
    new = insert(jobs).values(
        course_id=access.course.id,
        assignment_id=assignment_id,
        kind=kind,
        actor=access.caller.username,
        parameters=parameters,
        done=0,
        total=total,
        outcome=dict.fromkeys(counts, 0),
        created_at=now,
        tries=0,
        **_taking(now),
    )
    row = connection.execute(new.returning(jobs)).one()
    return Lease(from_row(Job, row), row.holder)


def claim(site: Site, job_id: int) -> Lease | None:
    """None if the job is finished, or in other hands."""
    now = site.clock()
    free = update(jobs).where(jobs.c.id == job_id, _unattended(now))
    with site.database.write() as connection:
        taken = free.values(tries=jobs.c.tries + 1, **_taking(now))
        row = connection.execute(taken.returning(jobs)).first()
    if row is None:
        return None
    lease = Lease(from_row(Job, row), row.holder)
    if row.tries > MOST_TRIES:
        lease.fail(site)
        return None
    return lease


def unattended_jobs(site: Site) -> list[int]:
    query = select(jobs.c.id).where(_unattended(site.clock())).order_by(jobs.c.id)
    with site.database.read() as connection:
        return list(connection.scalars(query))


def _taking(now: datetime) -> dict[str, object]:
    return {"state": "running", "holder": secrets.token_hex(12), "leased_until": now + TERM}


def _unattended(now: datetime) -> ColumnElement[bool]:
    return (jobs.c.state == "queued") | ((jobs.c.state == "running") & (jobs.c.leased_until < now))
