"""`grader regrade`"""

from functools import partial

import click

from grader.cli.progress import require_done, watching
from grader.services.base.paging import every_item
from grader.services.base.rights import OPERATOR
from grader.services.base.site import open_site, tune_garbage_collector
from grader.services.regrades import regrading
from grader.services.regrades.regrading import Finding, regrade_report
from grader.settings import Settings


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
    with watching("Marking") as keep_running:
        if preview is None:
            start = partial(regrading.regrade, apply=apply, only_raise=only_raise, problem=problem)
        else:
            start = partial(regrading.apply_preview, preview_id=preview)
        job = start(site, OPERATOR, course, assignment, reason=reason, keep_running=keep_running)
    require_done(job)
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
