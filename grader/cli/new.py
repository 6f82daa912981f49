"""`grader new`."""

from pathlib import Path

import click

from grader.cli.posing import installed_catalogue
from grader.plugins.scaffold import write_formulas, write_plugin


@click.command()
@click.argument("exercise_id", metavar="ID")
@click.option(
    "--dir",
    "parent",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    default=".",
    help="The folder to write it in.",
)
@click.option("--formulas", is_flag=True, help="Write one Markdown file, and not a Python plugin.")
def new(exercise_id: str, parent: Path, formulas: bool) -> None:
    """Write a small working exercise to start from. An ID that ends in .md implies --formulas."""
    formulas |= exercise_id.endswith(".md")
    write = write_formulas if formulas else write_plugin
    try:
        place = write(exercise_id.removesuffix(".md"), parent, installed_catalogue())
    except OSError as error:
        raise click.FileError(str(parent / exercise_id), error.strerror) from error
    click.echo(
        f"Wrote {place}. Edit {'it' if formulas else 'exercise.py and statement.en.md there'}, "
        f"and then:\n\n    grader solve {place}\n"
        f"    grader check {'' if formulas else '--record '}{place}\n\n"
        f"To serve it, set GRADER_EXERCISE_PATH={place.resolve().parent}"
    )
