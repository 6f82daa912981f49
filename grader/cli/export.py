"""`grader export`"""

import json
import shutil
from collections.abc import Iterable
from datetime import datetime
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import click

from grader.rosters import GRADEBOOK_FORMATS
from grader.services.attempts.marks import AttemptStatus
from grader.services.attempts.search import Filters
from grader.services.base.rights import OPERATOR
from grader.services.base.site import Site, open_site
from grader.services.coursework.attempt_log import FORMATS, export_attempts
from grader.services.grades.gradebook import export_gradebook
from grader.services.people.personal_data import export_person
from grader.settings import Settings

# Opened at the first write, so that a refusal leaves an older export as it was.
_output = click.option(
    "-o", "--output", type=click.File("wb", lazy=True), default="-", help="[default: print it]"
)


@click.group()
def export() -> None:
    """Write a gradebook, attempts or a person's data."""


@export.command()
@click.argument("course")
@click.option("--format", type=click.Choice(GRADEBOOK_FORMATS), default="plain", show_default=True)
@click.option("--assignment", metavar="SLUG", help="Only this assignment.")
@_output
def gradebook(course: str, format: str, assignment: str | None, output: BinaryIO) -> None:
    """A course's grades, as CSV."""
    _write(output, export_gradebook(_site(), OPERATOR, course, format, assignment))


@export.command()
@click.option("--format", type=click.Choice(FORMATS), default="csv", show_default=True)
@click.option("--course", metavar="SLUG")
@click.option("--assignment", metavar="SLUG")
@click.option("--problem", metavar="SLUG")
@click.option("--username")
@click.option("--exercise", metavar="ID")
@click.option("--status", type=click.Choice([status.value for status in AttemptStatus]))
@click.option("--mistake", metavar="ID")
@click.option(
    "--since",
    type=datetime.fromisoformat,
    metavar="TIME",
    help="Such as 2030-01-31T08:00, in the course's zone or else UTC.",
)
@click.option("--until", type=datetime.fromisoformat, metavar="TIME")
@_output
def attempts(format: str, output: BinaryIO, **filters: Any) -> None:
    """The attempt log, newest first."""
    _write(output, export_attempts(_site(), OPERATOR, Filters(**filters), format))


@export.command()
@click.argument("username")
@click.option("--course", metavar="SLUG", help="Only their enrolment in this course.")
@_output
def person(username: str, course: str | None, output: BinaryIO) -> None:
    """All that is stored about a person, as JSON."""
    data = export_person(_site(), OPERATOR, username, course)
    _write(output, [json.dumps(data, ensure_ascii=False, indent=2), "\n"])


def _site() -> Site:
    return open_site(Settings.from_environment())


def _write(output: BinaryIO, lines: Iterable[str]) -> None:
    """Nothing is written until the export is complete, so a failure leaves no part of one."""
    with TemporaryFile() as draft:
        draft.writelines(line.encode() for line in lines)
        draft.seek(0)
        shutil.copyfileobj(draft, output)
