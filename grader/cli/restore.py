"""`grader restore`"""

from pathlib import Path

import click

from grader.settings import Settings
from grader.storage import backups


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Put a backup in the SQLite database's place.

    Stop the server first. The database that was there is kept.
    """
    kept = backups.restore(Settings.from_environment(), file)
    click.echo(f"Restored {file}.")
    if kept:
        click.echo(f"The database that was there is now {kept}")
