"""`grader worker`"""

import click

from grader.cli.starting import start_site
from grader.services.base.site import tune_garbage_collector
from grader.services.worker import work


@click.command()
def worker() -> None:
    """Run background jobs, without serving."""
    site = start_site()
    tune_garbage_collector()
    click.echo("Waiting for jobs. Ctrl+C stops it.")
    work(site)
