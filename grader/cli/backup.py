"""`grader backup`"""

from pathlib import Path

import click

from grader.settings import Settings
from grader.storage.backups import back_up


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path))
def backup(file: Path | None) -> None:
    """Copy the SQLite database, even while serving.

    The copy is verified, and its path is printed. FILE may be a folder; by default it is the
    folder `backups` beside the database.
    """
    settings = Settings.from_environment()
    click.echo(back_up(settings, file))
    if settings.secret_key:
        click.echo("GRADER_SECRET_KEY is set, so it is not in the backup. Keep it too.", err=True)
