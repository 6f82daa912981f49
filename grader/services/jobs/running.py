"""Runs a job batch by batch, in a worker, a command or a request."""

import logging
import time
from collections.abc import Callable

from grader.services.jobs.leases import Lease, LeaseLost
from grader.services.jobs.model import Job, find_job
from grader.services.jobs.queue import enqueue
from grader.services.site import DatabaseUnavailable, Site

logger = logging.getLogger(__name__)

RUN_JOB = "run-job"

# Does a little of the work, well within a lease's term. None says that nothing was left.
Batch = Callable[[Site, Lease], Lease | None]
# Is asked before each batch whether to go on here. If not, the job goes to the workers.
Patience = Callable[[Job], bool]


def leave_to_workers(_: Job) -> bool:
    return False


def while_quick(seconds: float, most: int) -> Patience:
    """For a request, which finishes a small job itself."""
    deadline = time.monotonic() + seconds
    return lambda job: job.total <= most and time.monotonic() < deadline


def run(site: Site, lease: Lease, batch: Batch, patience: Patience) -> Job:
    try:
        return _run(site, lease, batch, patience).job
    except LeaseLost:
        with site.database.read() as connection:
            return find_job(connection, lease.job.id)


def _run(site: Site, lease: Lease, batch: Batch, patience: Patience) -> Lease:
    while patience(lease.job):
        try:
            advanced = batch(site, lease)
        except (LeaseLost, DatabaseUnavailable):
            # Neither is the job's fault. Its lease runs out, and it goes on from its checkpoint.
            raise
        except Exception:
            logger.exception("Job %s (%s) failed", lease.job.id, lease.job.kind)
            return lease.fail(site)
        if advanced is None:
            return lease.finish(site)
        lease = advanced
    released = lease.release(site)
    enqueue(site, RUN_JOB, lease.job.id)
    return released
