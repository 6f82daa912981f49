"""`grader grade`."""

from collections.abc import Mapping
from dataclasses import fields
from difflib import get_close_matches
from typing import IO, Any

import click

from grader.cli import posing
from grader.cli.json_files import (
    errors_also_as_json,
    errors_as_json,
    json_option,
    parse_json,
    print_json,
    read_text,
)
from grader.cli.tables import print_table, written
from grader.errors import AuthorError, InputError, Message
from grader.marking import Result, Rules, mark, read_answers
from grader.plugins import Catalogue, Wording


@click.command()
@click.argument("exercise", required=False)
@click.argument("answers", type=click.File("rb"), required=False)
@click.option("--batch", type=click.File("rb"), help="Mark each line of a JSON Lines file.")
@posing.problem_options
@json_option
def grade(
    exercise: str | None,
    answers: IO[bytes] | None,
    batch: IO[bytes] | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Mark a JSON file of {step: answer}. Use - for standard input."""
    if batch and not exercise:
        _grade_batch(batch, posing.choices_from(**options))
        return
    if batch or not (exercise and answers):
        raise click.UsageError("Give EXERCISE and ANSWERS, or --batch alone.")
    with errors_also_as_json(as_json):
        plugin = posing.find_plugin(exercise)
        problem = posing.pose(plugin, posing.choices_from(**options))
        result = mark(problem, read_answers(problem, parse_json(read_text(answers), "answers")))
    posing.warn_of(plugin, problem)
    if as_json:
        print_json(result.to_json())
    else:
        _print_result(result, plugin.wording(problem))


def _grade_batch(batch: IO[bytes], defaults: Mapping[str, Any]) -> None:
    catalogue = posing.installed_catalogue()
    posing.warn_of_faults(catalogue)
    for line in filter(str.strip, read_text(batch).split("\n")):
        try:
            print_json(_grade_line(catalogue, parse_json(line, "line"), defaults).to_json())
        except InputError as error:
            print_json(errors_as_json(error))
        except AuthorError as fault:
            print_json({"errors": {"exercise": str(fault)}})


def _grade_line(catalogue: Catalogue, line: object, defaults: Mapping[str, Any]) -> Result:
    if not isinstance(line, dict):
        raise InputError({"line": Message("Expected an object with an exercise and answers.")})
    _refuse_misspellings(line)
    problem = posing.pose(
        posing.plugin_named(catalogue, line.get("exercise")), {**defaults, **line}
    )
    return mark(problem, read_answers(problem, line.get("answers")))


def _refuse_misspellings(line: Mapping[str, Any]) -> None:
    """Other keys are the caller's own notes, but `decimal` must not pass unnoticed."""
    known = ["exercise", "answers", "variant", "config", *(rule.name for rule in fields(Rules))]
    known.remove("voided")  # Only an assignment has voided steps.
    for key in line.keys() - known:
        if close := get_close_matches(key, known, n=1, cutoff=0.9):
            raise InputError({key: Message("Did you mean {name}?", name=close[0])})


def _print_result(result: Result, wording: Wording) -> None:
    rows = [
        (name, written(step["read"]), written(step["cells"]), f"{step['score']:.0%}")
        for name, step in result.to_json()["steps"].items()
    ]
    print_table(("step", "read as", "marked", "score"), rows)
    for step in result.steps:
        if step.mistake:
            click.echo(f"{step.step.name}: {wording.feedback(step.mistake)} ({step.mistake})")
    if result.first_error:
        click.echo(f"First error: {result.first_error}")
    click.echo(f"Score: {result.score:.1%}")
