"""The background worker. To give it new work, add a line to KINDS, TASKS or SWEEPS."""

import faulthandler
import time
from collections.abc import Callable, Mapping
from threading import Event, Thread

from huey.consumer import Consumer, Scheduler

from grader.services.demo import filling
from grader.services.grades import announcing
from grader.services.jobs.queue import enqueue, register
from grader.services.jobs.running import RUN_JOB, Batch, claim, run, unattended_jobs
from grader.services.lms.passback import PAY_LINK, pay_link, sweep_debts
from grader.services.lms.roster_sync import SYNC_ROSTER, sweep_rosters, sync_roster
from grader.services.regrades import batch
from grader.services.site import Site
from grader.storage.queue import open_queue

THREADS = 4
SWEEP_SECONDS = 5
STOP_SECONDS = 5
FROZEN_SECONDS = 15
_POLL_SECONDS = 0.5


def run_job(site: Site, stopping: Event, job_id: int) -> None:
    if running := claim(site, job_id):
        run(site, running, KINDS[running.job.kind], lambda _: not stopping.is_set())


def sweep_jobs(site: Site) -> None:
    for job_id in unattended_jobs(site):
        enqueue(site, RUN_JOB, job_id)


# What a batch of each kind of job does.
KINDS: Mapping[str, Batch] = {
    batch.KIND: batch.regrade_batch,
    filling.KIND: filling.demo_batch,
    announcing.KIND: announcing.announce_batch,
}
# What `enqueue` can ask for. A task is given the site, an event that asks it to stop, and its
# arguments. It may run twice or never: huey forgets a task before it runs it.
TASKS: Mapping[str, Callable[..., None]] = {
    RUN_JOB: run_job,
    PAY_LINK: pay_link,
    SYNC_ROSTER: sync_roster,
}
# Each looks in our tables for work that nobody is doing, and enqueues it.
SWEEPS: tuple[Callable[[Site], None], ...] = (sweep_jobs, sweep_debts, sweep_rosters)


class _Scheduler(Scheduler):  # type: ignore[misc]
    periodic_task_seconds = SWEEP_SECONDS


class _Consumer(Consumer):  # type: ignore[misc]
    scheduler_class = _Scheduler


def work(site: Site) -> None:
    """Run tasks and sweeps until SIGTERM or SIGINT."""
    queue = open_queue(site.database)
    consumer = _Consumer(
        queue,
        workers=THREADS,
        max_delay=_POLL_SECONDS,
        graceful_signal="TERM",
        shutdown_timeout=STOP_SECONDS,
    )
    register(queue, lambda name, *arguments: TASKS[name](site, consumer.stop_flag, *arguments))
    for sweep in SWEEPS:
        periodic = queue.periodic_task(lambda _: True, name=sweep.__name__, expires=SWEEP_SECONDS)
        periodic(lambda sweep=sweep: sweep(site))
    Thread(target=_exit_if_frozen, daemon=True).start()
    consumer.run()


def _exit_if_frozen() -> None:
    """This timer fires even while a plugin's native code keeps every Python thread from running."""
    while True:
        faulthandler.dump_traceback_later(FROZEN_SECONDS, exit=True)
        time.sleep(_POLL_SECONDS)
