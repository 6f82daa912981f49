"""`grader worker`"""

import click

from grader.cli.starting import start_site
from grader.services.jobs.worker import work
from grader.services.memory import settle_in


@click.command()
def worker() -> None:
    """Run background jobs, without serving."""
    site = start_site()
    settle_in()
    click.echo("Waiting for jobs. Ctrl+C stops it.")
    work(site)
