"""`grader worker`"""

import click

from grader.services.jobs.worker import work
from grader.services.site import open_site
from grader.settings import Settings


@click.command()
def worker() -> None:
    """Run background jobs, without serving."""
    site = open_site(Settings.from_environment())
    for fault in site.catalogue.faults:
        click.echo(f"Warning: {fault}", err=True)
    click.echo("Waiting for jobs. Ctrl+C stops it.")
    work(site)
