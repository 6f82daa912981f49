"""`grader demo`, `regrade` and `export`, which make, change or export a course's work."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import click
from rich.console import Console
from rich.progress import Progress

from grader.errors import OperatorError
from grader.rosters import GRADEBOOK_FORMATS
from grader.services.attempts.marks import AttemptStatus
from grader.services.attempts.search import Filters
from grader.services.base.jobs import Job, KeepRunning
from grader.services.base.paging import every_item
from grader.services.base.rights import OPERATOR
from grader.services.base.site import Site, open_site, tune_garbage_collector
from grader.services.coursework.attempt_log import FORMATS, export_attempts
from grader.services.demo import STUDENTS, start_demo
from grader.services.grades.gradebook import export_gradebook
from grader.services.people.personal_data import export_person
from grader.services.regrades import regrading
from grader.services.regrades.regrading import Finding, regrade_report
from grader.settings import Settings

# Opened at the first write, so that a refusal leaves an older export as it was.
_output = click.option(
    "-o", "--output", type=click.File("wb", lazy=True), default="-", help="[default: print it]"
)


@contextmanager
def _progress_bar(description: str) -> Iterator[KeepRunning]:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task(description, total=None)

        def show(job: Job) -> bool:
            progress.update(bar, completed=job.done, total=job.total)
            return True

        yield show


def _require_done(job: Job) -> None:
    if job.state == "failed":
        raise OperatorError(f"Job {job.id} failed at {job.done} of {job.total}, as logged above.")
    if not job.is_finished:
        raise OperatorError(f"Job {job.id} was too slow here, and a worker has taken it over.")


@click.command()
@click.option("--slug", help="The course's name in addresses.  [default: demo, demo-2, ...]")
@click.option("--students", default=STUDENTS, show_default=True)
@click.option("--instructor", metavar="USERNAME", help="Put this person on it as its instructor.")
def demo(slug: str | None, students: int, instructor: str | None) -> None:
    """Fill a new course with simulated students."""
    site = open_site(Settings.from_environment())
    with _progress_bar("Simulating students") as keep_running:
        made = start_demo(
            site,
            OPERATOR,
            slug=slug,
            students=students,
            instructor=instructor,
            keep_running=keep_running,
        )
    _require_done(made.job)
    click.echo(
        f"Made the course {made.course}: {students} simulated students, "
        f"{made.job.outcome['attempts']} attempts.\n"
        f"{f'{instructor} and administrators' if instructor else 'Administrators'} can open it "
        f"in a browser. For its grades, run: grader export gradebook {made.course}"
    )


@click.command()
@click.argument("course")
@click.argument("assignment")
@click.option("--apply", is_flag=True, help="Save the new marks. Without it, this is a preview.")
@click.option(
    "--preview", type=int, metavar="ID", help="With --apply: do what that preview showed."
)
@click.option("--only-raise", is_flag=True, help="Lower no mark and no grade.")
@click.option("--problem", metavar="SLUG", help="Only this problem.")
@click.option("--reason", help="Kept in the audit log.")
def regrade(
    course: str,
    assignment: str,
    apply: bool,
    preview: int | None,
    only_raise: bool,
    problem: str | None,
    reason: str | None,
) -> None:
    """Mark an assignment's stored answers again."""
    if preview is not None and (only_raise or problem or not apply):
        raise click.UsageError("--preview needs --apply, and keeps the preview's other options.")
    site = open_site(Settings.from_environment())
    tune_garbage_collector()
    with _progress_bar("Marking") as keep_running:
        if preview is None:
            start = partial(regrading.regrade, apply=apply, only_raise=only_raise, problem=problem)
        else:
            start = partial(regrading.apply_preview, preview_id=preview)
        job = start(site, OPERATOR, course, assignment, reason=reason, keep_running=keep_running)
    _require_done(job)
    for finding in every_item(
        lambda paging: regrade_report(site, OPERATOR, course, assignment, job.id, paging).findings
    ):
        _print(finding)
    summary = (
        "{total} attempts: {remarked} with a new mark, {newly_marked} marked for the first time, "
        "{kept_higher} kept higher, {unfit} unfit. Grades: {raised} up, {lowered} down."
    ).format(total=job.total, **job.outcome)
    click.echo(summary)
    if not apply:
        click.echo(f"Preview, nothing saved. --apply --preview {job.id} saves it.")
    if skipped := job.outcome["skipped"]:
        raise click.ClickException(
            f"Students skipped, since they would not move as previewed: {skipped}. Preview again."
        )


def _print(finding: Finding) -> None:
    if finding.before != finding.after:
        before, after = ("none" if p is None else f"{p:g}" for p in (finding.before, finding.after))
        click.echo(f"{finding.username}\t{before} -> {after}")
    for unfit in finding.unfit:
        click.echo(f"{finding.username}\tattempt {unfit.attempt_id} keeps its mark: {unfit.cause}")
    for attempt_id in finding.below_marker:
        click.echo(
            f"{finding.username}\tattempt {attempt_id}: staff give less than the marker does"
        )


@click.group()
def export() -> None:
    """Write a gradebook, attempts or a person's data."""


@export.command()
@click.argument("course")
@click.option("--format", type=click.Choice(GRADEBOOK_FORMATS), default="plain", show_default=True)
@click.option("--assignment", metavar="SLUG", help="Only this assignment.")
@click.option("--section", metavar="NAME", help="Only this section.")
@_output
def gradebook(
    course: str, format: str, assignment: str | None, section: str | None, output: BinaryIO
) -> None:
    """A course's grades, as CSV."""
    _write(output, export_gradebook(_site(), OPERATOR, course, format, assignment, section))


@export.command()
@click.option("--format", type=click.Choice(FORMATS), default="csv", show_default=True)
@click.option("--course", metavar="SLUG")
@click.option("--section", metavar="NAME", help="It needs --course.")
@click.option("--assignment", metavar="SLUG")
@click.option("--problem", metavar="SLUG")
@click.option("--username")
@click.option("--exercise", metavar="ID")
@click.option("--status", type=click.Choice([status.value for status in AttemptStatus]))
@click.option("--mistake", metavar="ID")
@click.option(
    "--since",
    type=datetime.fromisoformat,
    metavar="TIME",
    help="Such as 2030-01-31T08:00, in the course's zone or else UTC.",
)
@click.option("--until", type=datetime.fromisoformat, metavar="TIME")
@_output
def attempts(format: str, output: BinaryIO, **filters: Any) -> None:
    """The attempt log, newest first."""
    _write(output, export_attempts(_site(), OPERATOR, Filters(**filters), format))


@export.command()
@click.argument("username")
@click.option("--course", metavar="SLUG", help="Only their data in this course.")
@click.option("--id", "person_id", metavar="ID", help="Which one, if the name fits several people.")
@_output
def person(username: str, course: str | None, person_id: str | None, output: BinaryIO) -> None:
    """All that is stored about a person, as JSON."""
    data = export_person(_site(), OPERATOR, username, course, person_id)
    _write(output, [json.dumps(data, ensure_ascii=False, indent=2), "\n"])


def _site() -> Site:
    return open_site(Settings.from_environment())


def _write(output: BinaryIO, lines: Iterable[str]) -> None:
    """Nothing is written until the export is complete, so a failure leaves no part of one."""
    with TemporaryFile() as draft:
        draft.writelines(line.encode() for line in lines)
        draft.seek(0)
        shutil.copyfileobj(draft, output)
