"""`grader show`, `solve` and `grade`, which work on one problem and need no database."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, TypeVar

import click

from grader.cli.console import (
    errors_also_as_json,
    errors_as_json,
    json_option,
    parse_json,
    print_json,
    print_table,
    read_text,
    written,
)
from grader.errors import AuthorError, InputError, Message
from grader.marking import (
    Problem,
    Result,
    Rules,
    formula_of,
    mark,
    read_answers,
    steps_with_formulas,
    worked_solution,
    working_of,
)
from grader.plugins import LANGUAGES, Catalogue, Plugin, Wording, load_catalogue
from grader.plugins.plugin import formula_files, load_plugin
from grader.reading import any_effort
from grader.sdk.exercise import SOURCE_FILE
from grader.sdk.steps import Step
from grader.settings import Settings

Command = TypeVar("Command", bound=Callable[..., None])

language_option = click.option(
    "--language", type=click.Choice(LANGUAGES), default="en", help="The statement's language."
)


def problem_options(command: Command) -> Command:
    for option in (
        click.option("--decimals", type=int, help="The precision asked for."),
        click.option("--ask", metavar="a,b|all", help="The steps asked."),
        click.option("--config", type=click.File("rb"), help="JSON that replaces some numbers."),
        click.option("--variant", help="A preset's name, or a whole number for new numbers."),
    ):
        command = option(command)
    return command


def choices_from(
    variant: str | None, config: IO[bytes] | None, ask: str | None, decimals: int | None
) -> dict[str, Any]:
    """The options, in the form that a line of a batch has."""
    steps = ask if ask in (None, "all") else [name.strip() for name in str(ask).split(",")]
    overrides = parse_json(read_text(config), "config") if config else None
    return {"variant": variant, "config": overrides, "ask": steps, "decimals": decimals}


def pose(plugin: Plugin, choices: Mapping[str, Any]) -> Problem:
    rules = {f.name: choices[f.name] for f in fields(Rules) if choices.get(f.name) is not None}
    config = plugin.configure(choices.get("variant"), choices.get("config"))
    return plugin.pose(config, Rules(**rules))


def installed_catalogue() -> Catalogue:
    settings = Settings.from_environment()
    return load_catalogue(settings.exercise_path, settings.plugin_seconds)


def find_plugin(name: str) -> Plugin:
    catalogue = installed_catalogue()
    try:
        return plugin_named(catalogue, name)
    except InputError:
        warn_of_faults(catalogue)
        raise


def plugin_named(catalogue: Catalogue, name: object) -> Plugin:
    """Find an exercise by its id, or by the path of its formula file or folder."""
    if isinstance(name, str):
        if plugin := catalogue.find(name):
            return plugin
        with suppress(OSError, ValueError):  # such a name is no path
            if _is_plugin(Path(name)):
                return _load(Path(name).resolve())
    if str(name).lower().endswith(".md"):
        cause = Message("There is no such file.")
    elif close := get_close_matches(str(name), catalogue.plugins, n=1):
        cause = Message("There is no such exercise. Did you mean {name}?", name=close[0])
    else:
        cause = Message("There is no such exercise. `grader exercises` lists them.")
    raise InputError({"exercise": cause})


def _is_plugin(path: Path) -> bool:
    if path.is_file():
        return path.suffix.lower() == ".md"
    return (path / SOURCE_FILE).is_file() or bool(path.name and formula_files(path))


def _load(path: Path) -> Plugin:
    return _load_as_of(path, path.stat().st_mtime_ns)


@lru_cache
def _load_as_of(path: Path, changed_at: int) -> Plugin:
    """A batch names the same file on many lines."""
    return load_plugin(path)


def warn_of_faults(catalogue: Catalogue) -> None:
    for fault in catalogue.faults:
        click.echo(f"Warning: a plugin is disabled. {fault}", err=True)


def warn_of(plugin: Plugin, problem: Problem) -> None:
    for warning in (*plugin.cautions, *problem.warnings()):
        click.echo(f"Warning: {warning}", err=True)


@click.command()
@click.argument("exercise")
@problem_options
@language_option
@json_option
def show(exercise: str, language: str, as_json: bool, **options: Any) -> None:
    """Print an exercise as a student gets it."""
    with errors_also_as_json(as_json):
        plugin = find_plugin(exercise)
        problem = pose(plugin, choices_from(**options))
    warn_of(plugin, problem)
    wording = plugin.wording(problem, language)
    if as_json:
        print_json(plugin.describe(problem, language))
        return
    click.echo(f"{wording.title}\n\n{wording.statement}")
    if plugin.shows_formulas:
        click.echo("".join(f"\n    {formula_of(step)}" for step in steps_with_formulas(problem)))
    _print_given(problem, wording)
    rows = [(step.name, _form(step), wording.label(step.name)) for step in problem.asked]
    print_table(("asked", "form", ""), rows)
    click.echo(f"Round to {problem.decimals} decimals where you need to.")
    if wording.hint:
        click.echo(f"\nHint: {wording.hint}")


def _print_given(problem: Problem, wording: Wording) -> None:
    rows = [(key, written(value), wording.label(key)) for key, value in problem.config.items()]
    print_table(("given", "value", ""), rows)


def _form(step: Step) -> str:
    size = " × ".join(map(str, step.shape)) or "1"
    if step.options:
        return f"{size} of: {', '.join(step.options)}"
    return f"{size} number" if size == "1" else f"{size} numbers"


@click.command()
@click.argument("exercise")
@problem_options
@language_option
@json_option
def solve(exercise: str, language: str, as_json: bool, **options: Any) -> None:
    """Print the worked solution."""
    with errors_also_as_json(as_json):
        plugin = find_plugin(exercise)
        problem = pose(plugin, choices_from(**options))
    warn_of(plugin, problem)
    if as_json:
        solved = {"solution": problem.solution(), "working": working_of(problem)}
        print_json({"config": problem.config, **solved})
        return
    wording = plugin.wording(problem, language)
    click.echo(wording.title)
    _print_given(problem, wording)
    for worked in worked_solution(problem):
        label = wording.label(worked.step.name)
        click.secho(worked.formula + f"    ({label})" * bool(label), bold=True)
        click.echo("".join(f"    {line}\n" for line in worked.lines))


@click.command()
@click.argument("exercise", required=False)
@click.argument("answers", type=click.File("rb"), required=False)
@click.option("--batch", type=click.File("rb"), help="Mark each line of a JSON Lines file.")
@problem_options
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
        _grade_batch(batch, choices_from(**options))
        return
    if batch or not (exercise and answers):
        raise click.UsageError("Give EXERCISE and ANSWERS, or --batch alone.")
    with errors_also_as_json(as_json):
        plugin = find_plugin(exercise)
        problem = pose(plugin, choices_from(**options))
        result = mark(problem, read_answers(problem, parse_json(read_text(answers), "answers")))
    warn_of(plugin, problem)
    if as_json:
        print_json(result.to_json())
    else:
        _print_result(result, plugin.wording(problem))


def _grade_batch(batch: IO[bytes], defaults: Mapping[str, Any]) -> None:
    catalogue = installed_catalogue()
    warn_of_faults(catalogue)
    for line in filter(str.strip, read_text(batch).split("\n")):
        try:
            print_json(_grade_line(catalogue, parse_json(line, "line"), defaults).to_json())
        except InputError as error:
            print_json(errors_as_json(error))
        except AuthorError as fault:
            print_json({"errors": {"exercise": str(fault)}})


@any_effort()
def _grade_line(catalogue: Catalogue, line: object, defaults: Mapping[str, Any]) -> Result:
    if not isinstance(line, dict):
        raise InputError({"line": Message("Expected an object with an exercise and answers.")})
    _refuse_misspellings(line)
    problem = pose(plugin_named(catalogue, line.get("exercise")), {**defaults, **line})
    return mark(problem, read_answers(problem, line.get("answers")))


def _refuse_misspellings(line: Mapping[str, Any]) -> None:
    """Refuse a key that looks misspelt, such as `decimal`. Other unknown keys are allowed."""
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
