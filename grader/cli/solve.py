"""`grader solve`."""

from typing import Any

import click

from grader.cli import posing
from grader.cli.json_files import errors_also_as_json, json_option, print_json
from grader.cli.show import print_given
from grader.marking import worked_solution


@click.command()
@click.argument("exercise")
@posing.problem_options
@posing.language_option
@json_option
def solve(exercise: str, language: str, as_json: bool, **options: Any) -> None:
    """Print the worked solution."""
    with errors_also_as_json(as_json):
        plugin = posing.find_plugin(exercise)
        problem = posing.pose(plugin, posing.choices_from(**options))
    posing.warn_of(plugin, problem)
    if as_json:
        print_json({"config": problem.config, "solution": problem.solution()})
        return
    wording = plugin.wording(problem, language)
    click.echo(wording.title)
    print_given(problem, wording)
    for worked in worked_solution(problem):
        label = wording.label(worked.step.name)
        click.secho(worked.formula + f"    ({label})" * bool(label), bold=True)
        click.echo("".join(f"    {line}\n" for line in worked.lines))
