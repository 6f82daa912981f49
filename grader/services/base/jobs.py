"""Long work, done in batches whose progress is stored, so that any process can resume it.

A lease lets one process at a time work on a row: a job, or an LMS link whose grades are being sent.
Taking a lease puts a random name in the row's `holder`. Later writes succeed only while that name
is still there, so a process that was presumed dead and replaced can change nothing.

A job's lease is renewed for as long as its process lives and the job makes progress, however long a
batch takes. If the lease runs out, a worker goes on from the last batch.
"""

import logging
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from threading import Event, Thread
from typing import Any, Literal, get_args

from huey import Huey
from sqlalchemy import ColumnElement, Connection, Table, func, insert, select, update

from grader.errors import Message
from grader.services.base.paging import FIRST_PAGE, Page, Paging
from grader.services.base.refusals import NotFound
from grader.services.base.rights import Access, Caller, Right, authorize
from grader.services.base.rows import from_row
from grader.services.base.site import DatabaseUnavailable, Site
from grader.storage.columns import LARGEST_ID
from grader.storage.queue import open_queue
from grader.storage.tables import jobs

JobState = Literal["queued", "running", "done", "failed"]
JOB_STATES = get_args(JobState)

logger = logging.getLogger(__name__)


# Jobs


@dataclass(frozen=True)
class Job:
    """`outcome` holds what has been counted so far, and `checkpoint` says where to resume."""

    id: int
    kind: str
    state: JobState
    actor: str
    course_id: int
    assignment_id: int | None
    parameters: Mapping[str, Any]
    done: int
    total: int
    checkpoint: Any
    outcome: Mapping[str, int]
    created_at: datetime
    finished_at: datetime | None

    @property
    def is_finished(self) -> bool:
        return self.finished_at is not None


def view_job(site: Site, caller: Caller, course: str, job_id: int) -> Job:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.CHANGE_GRADES)
        return find_job(connection, job_id, jobs.c.course_id == access.course.id)


def list_jobs(site: Site, caller: Caller, course: str, paging: Paging = FIRST_PAGE) -> Page[Job]:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.CHANGE_GRADES)
        query = select(jobs).where(jobs.c.course_id == access.course.id)
        rows = connection.execute(paging.newest_first(query, jobs.c.id)).all()
    return paging.page(rows, lambda row: from_row(Job, row))


def find_job(connection: Connection, job_id: int, *within: ColumnElement[bool]) -> Job:
    query = select(jobs).where(jobs.c.id == job_id, *within)
    row = connection.execute(query).first() if 0 < job_id <= LARGEST_ID else None
    if row is None:
        raise NotFound(Message("There is no such job."))
    return from_row(Job, row)


# Leases


@dataclass(frozen=True)
class Lease:
    """`row` is as it was when the lease was taken or last written."""

    table: Table
    row: Any

    def write(self, connection: Connection, **values: object) -> "Lease | None":
        """Update the row. None if the lease has been lost."""
        is_held = self.table.c.holder == self.row.holder
        return _update_lease(connection, self.table, self.row.id, is_held, values)


def take_lease(
    connection: Connection,
    table: Table,
    row_id: int,
    is_free: ColumnElement[bool],
    **values: object,
) -> Lease | None:
    """None if the row is not free. `values` say, among other things, when the lease runs out."""
    return _update_lease(connection, table, row_id, is_free, {**values, "holder": new_holder()})


def new_holder() -> str:
    return secrets.token_hex(12)


def _update_lease(
    connection: Connection,
    table: Table,
    row_id: int,
    condition: ColumnElement[bool],
    values: dict[str, object],
) -> Lease | None:
    change = update(table).where(table.c.id == row_id, condition).values(values)
    row = connection.execute(change.returning(table)).first()
    return None if row is None else Lease(table, row)


# Waking a worker


Perform = Callable[..., object]


def enqueue(site: Site, task: str, *arguments: object) -> None:
    """Ask a worker to run a task from `worker.TASKS`. Call it after committing the work's row."""
    queue = open_queue(site.database)
    try:
        register_task(queue, lambda *_: None)(task, *arguments)
    except Exception:
        logger.warning(
            "The task %s could not be queued; a sweep will find it.", task, exc_info=True
        )
    finally:
        queue.storage.close()


def register_task(queue: Huey, perform: Perform) -> Perform:
    """All work goes through one huey task, so a sender need not import the worker's code."""

    def task(name: str, *arguments: object) -> None:
        perform(name, *arguments)

    send: Perform = queue.task()(task)
    return send


# Running a job


LEASE_TERM = timedelta(seconds=15)
# If this many workers have died on a job without progress, the job itself is killing them.
MOST_TRIES = 5
RENEW_SECONDS = 3.0
# A job that shows no progress for this long, beyond the time allowed to a plugin, has hung.
HUNG_SECONDS = 30.0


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
            leased_until=now + LEASE_TERM,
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


# Does a little of the work, and returns None if nothing was left. A batch that has no bound on its
# length calls `note_progress` as it goes. Marking an attempt does that already.
Batch = Callable[[Site, RunningJob], RunningJob | None]
# Says before each batch whether this process goes on. If not, the job goes to the workers.
KeepRunning = Callable[[Job], bool]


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
    """Create a job that this process holds. If the process dies, a worker takes the job over."""
    new = insert(jobs).values(
        course_id=access.course.id,
        assignment_id=assignment_id,
        kind=kind,
        actor=access.caller.username,
        actor_key=access.caller.key,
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


def claim_job(site: Site, job_id: int) -> RunningJob | None:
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
    return {"state": "running", "leased_until": now + LEASE_TERM}


def _unattended(now: datetime) -> ColumnElement[bool]:
    return (jobs.c.state == "queued") | ((jobs.c.state == "running") & (jobs.c.leased_until < now))


def leave_to_workers(_: Job) -> bool:
    return False


def while_quick(seconds: float, most: int) -> KeepRunning:
    """Lets a request run a job of at most `most` items itself, for up to `seconds`."""
    deadline = time.monotonic() + seconds
    return lambda job: job.total <= most and time.monotonic() < deadline


def run_job(site: Site, running: RunningJob, batch: Batch, keep_running: KeepRunning) -> Job:
    try:
        with _keeping(site, running.lease):
            return _run_batches(site, running, batch, keep_running).job
    except LeaseLost:
        with site.database.read() as connection:
            return find_job(connection, running.job.id)


def _run_batches(
    site: Site, running: RunningJob, batch: Batch, keep_running: KeepRunning
) -> RunningJob:
    while keep_running(running.job):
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
        note_progress()
    released = running.release(site)
    enqueue(site, RUN_JOB, running.job.id)
    return released


@dataclass
class _Progress:
    at: float = field(default_factory=time.monotonic)


_PROGRESS: ContextVar[_Progress] = ContextVar("progress")


def note_progress() -> None:
    """Show that the running job has not hung. Outside a job, this does nothing."""
    if progress := _PROGRESS.get(None):
        progress.at = time.monotonic()


@contextmanager
def _keeping(site: Site, lease: Lease) -> Iterator[None]:
    """Renew the lease from another thread, since a batch may be inside one long step."""
    progress, is_over = _Progress(), Event()
    patience = HUNG_SECONDS + site.settings.plugin_seconds

    def renew() -> None:
        while not is_over.wait(RENEW_SECONDS):
            if time.monotonic() - progress.at < patience:
                with suppress(DatabaseUnavailable), site.database.write() as connection:
                    lease.write(connection, leased_until=site.clock() + LEASE_TERM)

    before = _PROGRESS.set(progress)
    Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        is_over.set()
        _PROGRESS.reset(before)


def count_jobs(site: Site) -> dict[str, int]:
    query = select(jobs.c.state, func.count()).group_by(jobs.c.state)
    with site.database.read() as connection:
        return dict.fromkeys(JOB_STATES, 0) | dict(connection.execute(query).tuples().all())
