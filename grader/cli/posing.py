"""The options that choose an exercise and its numbers, shared by `show`, `solve` and `grade`."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, TypeVar

import click

from grader.cli.json_files import parse_json, read_text
from grader.errors import InputError, Message
from grader.marking import Problem, Rules
from grader.plugins import LANGUAGES, Catalogue, Plugin, load_catalogue
from grader.plugins.plugin import formula_files, load_plugin
from grader.sdk.exercise import SOURCE_FILE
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
    """By its id or, for an author at work, by its formula file or its folder."""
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
