"""`grader db`"""

import click

from grader.settings import Settings
from grader.storage.backups import copy_to_postgresql


@click.group()
def db() -> None:
    """Move the database."""


@db.command()
@click.argument("url")
def copy(url: str) -> None:
    """Copy the SQLite database into the empty PostgreSQL one at URL, and verify it.

    Stop the server first. The SQLite file stays where it is.
    """
    copy_to_postgresql(
        Settings.from_environment(), url, lambda table, rows: click.echo(f"{rows:>12,}  {table}")
    )
    click.echo("Copied and verified. Set GRADER_DATABASE_URL to that address, and start again.")
