"""`grader show`."""

from typing import Any

import click

from grader.cli import posing
from grader.cli.json_files import errors_also_as_json, json_option, print_json
from grader.cli.tables import print_table, written
from grader.marking import Problem, formula_of, steps_with_formulas
from grader.plugins import Wording
from grader.sdk.steps import Step


@click.command()
@click.argument("exercise")
@posing.problem_options
@posing.language_option
@json_option
def show(exercise: str, language: str, as_json: bool, **options: Any) -> None:
    """Print an exercise as a student gets it."""
    with errors_also_as_json(as_json):
        plugin = posing.find_plugin(exercise)
        problem = posing.pose(plugin, posing.choices_from(**options))
    posing.warn_of(plugin, problem)
    wording = plugin.wording(problem, language)
    if as_json:
        print_json(plugin.describe(problem, language))
        return
    click.echo(f"{wording.title}\n\n{wording.statement}")
    if plugin.shows_formulas:
        click.echo("".join(f"\n    {formula_of(step)}" for step in steps_with_formulas(problem)))
    print_given(problem, wording)
    rows = [(step.name, _form(step), wording.label(step.name)) for step in problem.asked]
    print_table(("asked", "form", ""), rows)
    click.echo(f"Round to {problem.decimals} decimals where you need to.")
    if wording.hint:
        click.echo(f"\nHint: {wording.hint}")


def print_given(problem: Problem, wording: Wording) -> None:
    rows = [(key, written(value), wording.label(key)) for key, value in problem.config.items()]
    print_table(("given", "value", ""), rows)


def _form(step: Step) -> str:
    size = " × ".join(map(str, step.shape)) or "1"
    if step.options:
        return f"{size} of: {', '.join(step.options)}"
    return f"{size} number" if size == "1" else f"{size} numbers"
