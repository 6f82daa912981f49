"""The background worker. To give it new work, add a line to KINDS, TASKS or SWEEPS."""

import faulthandler
import time
from collections.abc import Callable, Mapping
from threading import Event, Thread

from huey.consumer import Consumer, Scheduler

from grader.services.base.jobs import (
    RUN_JOB,
    Batch,
    claim_job,
    enqueue,
    register_task,
    run_job,
    unattended_jobs,
)
from grader.services.base.site import Site
from grader.services.coursework.collecting import COLLECT_QUIZ, collect_quiz, sweep_quizzes
from grader.services.demo import DEMO_JOB, demo_batch
from grader.services.grades.changes import ANNOUNCE_JOB, announce_batch
from grader.services.lms.courses import SYNC_ROSTER, sweep_rosters, sync_lms_roster
from grader.services.lms.passback import SEND_GRADES, send_grades, sweep_outbox
from grader.services.regrades.regrading import REGRADE_JOB, regrade_batch
from grader.storage.queue import open_queue

THREADS = 4
SWEEP_SECONDS = 5
STOP_SECONDS = 5
FROZEN_SECONDS = 15
_POLL_SECONDS = 0.5


def resume_job(site: Site, stopping: Event, job_id: int) -> None:
    if running := claim_job(site, job_id):
        run_job(site, running, KINDS[running.job.kind], lambda _: not stopping.is_set())


def sweep_jobs(site: Site) -> None:
    for job_id in unattended_jobs(site):
        enqueue(site, RUN_JOB, job_id)


# What a batch of each kind of job does.
KINDS: Mapping[str, Batch] = {
    REGRADE_JOB: regrade_batch,
    DEMO_JOB: demo_batch,
    ANNOUNCE_JOB: announce_batch,
}
# What `enqueue` can ask for. A task is given the site, an event that asks it to stop, and its
# arguments. It may run twice or never: huey forgets a task before it runs it.
TASKS: Mapping[str, Callable[..., None]] = {
    RUN_JOB: resume_job,
    COLLECT_QUIZ: collect_quiz,
    SEND_GRADES: send_grades,
    SYNC_ROSTER: sync_lms_roster,
}
# Each looks in our tables for work that nobody is doing, and enqueues it.
SWEEPS: tuple[Callable[[Site], None], ...] = (
    sweep_jobs,
    sweep_quizzes,
    sweep_outbox,
    sweep_rosters,
)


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
    register_task(queue, lambda name, *arguments: TASKS[name](site, consumer.stop_flag, *arguments))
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
