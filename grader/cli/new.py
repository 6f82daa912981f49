"""`grader new`."""

from pathlib import Path

import click

from grader.cli.posing import installed_catalogue
from grader.plugins.scaffold import write_plugin


@click.command()
@click.argument("exercise_id", metavar="ID")
@click.option(
    "--dir",
    "parent",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    default=".",
    help="The folder to write it in.",
)
def new(exercise_id: str, parent: Path) -> None:
    """Write a small working plugin to start from."""
    try:
        folder = write_plugin(exercise_id, parent, installed_catalogue())
    except OSError as error:
        raise click.FileError(str(parent / exercise_id), error.strerror) from error
    click.echo(
        f"Wrote {folder}. Edit exercise.py and statement.en.md there, and then:\n\n"
        f"    grader solve {folder}\n"
        f"    grader check --record {folder}\n\n"
        f"To serve it, set GRADER_EXERCISE_PATH={folder.resolve().parent}"
    )
