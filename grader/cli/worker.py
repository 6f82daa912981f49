"""`grader worker`"""

import click

from grader.cli.starting import start_site
from grader.services.jobs.worker import work


@click.command()
def worker() -> None:
    """Run background jobs, without serving."""
    site = start_site()
    click.echo("Waiting for jobs. Ctrl+C stops it.")
    work(site)
