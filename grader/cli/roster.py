"""`grader roster`"""

from typing import BinaryIO

import click

from grader.rosters import MAX_FILE_BYTES
from grader.services.base.rights import OPERATOR
from grader.services.base.site import open_site
from grader.services.people.roster import import_roster
from grader.settings import Settings


@click.command()
@click.argument("course")
@click.argument("file", type=click.File("rb"))
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--drop-missing", is_flag=True, help="Drop the students whom FILE does not list.")
def roster(course: str, file: BinaryIO, dry_run: bool, drop_missing: bool) -> None:
    """Import a CSV, TSV or xlsx roster into a course."""
    site = open_site(Settings.from_environment())
    # One byte too many is enough for the reader to refuse the file.
    data = file.read(MAX_FILE_BYTES + 1)
    done = import_roster(site, OPERATOR, course, data, dry_run=dry_run, drop_missing=drop_missing)
    for change in done.changes:
        if change.action != "unchanged":
            person = change.after
            click.echo(f"{change.action}\t{person.username}\t{person.role}\t{person.name or ''}")
    counts = ", ".join(f"{count} {action}" for action, count in done.counts.items())
    click.echo(f"Preview, nothing saved: {counts}." if dry_run else f"{counts}.")
