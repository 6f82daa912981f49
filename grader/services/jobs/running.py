"""Creates jobs and runs them batch by batch, in a worker, a command or a request.

Each batch renews the job's lease. If the lease runs out, another process goes on from the last one.
"""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from sqlalchemy import ColumnElement, Connection, insert, select

from grader.services.jobs.leases import Lease, new_holder, take_lease
from grader.services.jobs.model import Job, find_job
from grader.services.jobs.queue import enqueue
from grader.services.rights import Access
from grader.services.rows import from_row
from grader.services.site import DatabaseUnavailable, Site
from grader.storage.tables import jobs

TERM = timedelta(seconds=15)
# If this many workers have died on a job without progress, the job itself is killing them.
MOST_TRIES = 5

logger = logging.getLogger(__name__)

RUN_JOB = "run-job"


class LeaseLost(Exception):
    """Another process has the job now, so this one's batch must not be written."""


@dataclass(frozen=True)
class RunningJob:
    """A job whose lease this process holds. Each method raises LeaseLost once that is lost."""

    lease: Lease

    @cached_property
    def job(self) -> Job:
        return from_row(Job, self.lease.row)

    def advance(
        self,
        connection: Connection,
        now: datetime,
        *,
        done: int,
        checkpoint: object,
        counted: Mapping[str, int],
    ) -> "RunningJob":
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

    def finish(self, site: Site) -> "RunningJob":
        return self._end(site, state="done", total=self.job.done, finished_at=site.clock())

    def fail(self, site: Site) -> "RunningJob":
        return self._end(site, state="failed", finished_at=site.clock())

    def release(self, site: Site) -> "RunningJob":
        return self._end(site, state="queued", tries=0)

    def _end(self, site: Site, **values: object) -> "RunningJob":
        with site.database.write() as connection:
            return self._write(connection, holder=None, leased_until=None, **values)

    def _write(self, connection: Connection, **values: object) -> "RunningJob":
        lease = self.lease.write(connection, **values)
        if lease is None:
            raise LeaseLost
        return RunningJob(lease)


# Does a little of the work, well within a lease's term. It returns None if nothing was left.
Batch = Callable[[Site, RunningJob], RunningJob | None]
# Says before each batch whether this process goes on. If not, the job goes to the workers.
Patience = Callable[[Job], bool]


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
) -> RunningJob:
    """The caller has the first lease. If its process dies, a worker takes the job over."""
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
        holder=new_holder(),
        **_running_from(now),
    )
    return RunningJob(Lease(jobs, connection.execute(new.returning(jobs)).one()))


def claim(site: Site, job_id: int) -> RunningJob | None:
    """None if the job is finished, or another process has it."""
    now = site.clock()
    values = {"tries": jobs.c.tries + 1, **_running_from(now)}
    with site.database.write() as connection:
        lease = take_lease(connection, jobs, job_id, _unattended(now), **values)
    if lease is None:
        return None
    if lease.row.tries > MOST_TRIES:
        RunningJob(lease).fail(site)
        return None
    return RunningJob(lease)


def unattended_jobs(site: Site) -> list[int]:
    query = select(jobs.c.id).where(_unattended(site.clock())).order_by(jobs.c.id)
    with site.database.read() as connection:
        return list(connection.scalars(query))


def _running_from(now: datetime) -> dict[str, object]:
    return {"state": "running", "leased_until": now + TERM}


def _unattended(now: datetime) -> ColumnElement[bool]:
    return (jobs.c.state == "queued") | ((jobs.c.state == "running") & (jobs.c.leased_until < now))


def leave_to_workers(_: Job) -> bool:
    return False


def while_quick(seconds: float, most: int) -> Patience:
    """For a request, which finishes a small job itself."""
    deadline = time.monotonic() + seconds
    return lambda job: job.total <= most and time.monotonic() < deadline


def run(site: Site, running: RunningJob, batch: Batch, patience: Patience) -> Job:
    try:
        return _run(site, running, batch, patience).job
    except LeaseLost:
        with site.database.read() as connection:
            return find_job(connection, running.job.id)


def _run(site: Site, running: RunningJob, batch: Batch, patience: Patience) -> RunningJob:
    while patience(running.job):
        try:
            advanced = batch(site, running)
        except (LeaseLost, DatabaseUnavailable):
            # Neither is the job's fault. Its lease runs out, and it goes on from its checkpoint.
            raise
        except Exception:
            logger.exception("Job %s (%s) failed", running.job.id, running.job.kind)
            return running.fail(site)
        if advanced is None:
            return running.finish(site)
        running = advanced
    released = running.release(site)
    enqueue(site, RUN_JOB, running.job.id)
    return released
