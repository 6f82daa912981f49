"""`grader backup`, `restore` and `db`, which work on the whole database."""

from pathlib import Path

import click

from grader.settings import Settings
from grader.storage import backups
from grader.storage.backups import back_up, copy_to_postgresql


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
