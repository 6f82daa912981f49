"""Shows a job's progress while a command does the job itself."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

from grader.errors import OperatorError
from grader.services.base.jobs import Job, KeepRunning


@contextmanager
def watching(description: str) -> Iterator[KeepRunning]:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task(description, total=None)

        def show(job: Job) -> bool:
            progress.update(bar, completed=job.done, total=job.total)
            return True

        yield show


def require_done(job: Job) -> None:
    if job.state == "failed":
        raise OperatorError(f"Job {job.id} failed at {job.done} of {job.total}, as logged above.")
    if not job.is_finished:
        raise OperatorError(f"Job {job.id} was too slow here, and a worker has taken it over.")
