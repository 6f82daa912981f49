"""`grader exercises`, `new` and `check`, for people who write exercises."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

import click

from grader.cli.console import json_option, print_json, print_table
from grader.cli.problems import installed_catalogue, plugin_named, warn_of_faults
from grader.errors import AuthorError, InputError
from grader.plugins import Plugin
from grader.plugins.catalogue import plugins_in, refuse_duplicate
from grader.plugins.check import Report, check_plugin, record_keys
from grader.plugins.plugin import load_plugin
from grader.plugins.scaffold import write_formulas, write_plugin


@click.command()
@json_option
def exercises(as_json: bool) -> None:
    """List the exercises, in the order of a course."""
    catalogue = installed_catalogue()
    warn_of_faults(catalogue)
    if as_json:
        print_json(
            [
                {
                    "id": plugin.id,
                    "title": plugin.title(),
                    "version": plugin.version,
                    "presets": plugin.presets,
                    "topic": plugin.topic,
                }
                for plugin in catalogue
            ]
        )
        return
    print_table(
        ("topic", "exercise", "title", "presets"),
        [
            (plugin.topic, plugin.id, plugin.title(), ", ".join(plugin.presets))
            for plugin in catalogue
        ],
    )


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


@click.command()
@click.argument("targets", metavar="[EXERCISE|FILE|FOLDER]...", nargs=-1)
@click.option("--seeds", type=click.IntRange(1), default=20, help="Generated variants to try.")
@click.option("--record", is_flag=True, help="First record the presets' keys as they are now.")
@json_option
def check(targets: tuple[str, ...], seeds: int, record: bool, as_json: bool) -> None:
    """Try plugins on simulated students; all of them by default."""
    reports = [
        _check(found, seeds, record)
        if isinstance(found, Plugin)
        else Report("(not loaded)", faults=[str(found)])
        for found in _find(targets)
    ]
    if as_json:
        print_json([_as_json(report) for report in reports])
    else:
        _print(reports)
    raise SystemExit(1 if any(report.faults for report in reports) else 0)


def _check(plugin: Plugin, seeds: int, record: bool) -> Report:
    if record:
        record_keys(plugin)
    return check_plugin(plugin, seeds)


def _find(targets: tuple[str, ...]) -> Iterator[Plugin | AuthorError]:
    catalogue = installed_catalogue()
    if not targets:
        yield from (*catalogue, *catalogue.faults)
    known = dict(catalogue.plugins)
    for target in targets:
        if catalogue.find(target) or not Path(target).exists():
            try:
                yield plugin_named(catalogue, target)
            except InputError:
                if not catalogue.faults:
                    raise
                yield from catalogue.faults  # one of them may be the exercise that is meant
            continue
        for folder in plugins_in(Path(target)) or [Path(target)]:
            try:
                plugin = load_plugin(folder)
                refuse_duplicate(plugin, known.setdefault(plugin.id, plugin))
                yield plugin
            except AuthorError as fault:
                yield fault


def _figures(report: Report) -> dict[str, Any]:
    classroom = report.classroom
    return {
        "false_rejections": classroom.false_rejections,
        "habits_rejected": classroom.habits_rejected,
        "slips_charged_once": classroom.slips_charged_once,
        "mistakes_named": classroom.mistakes_named,
        "lazy_rewarded": classroom.lazy_rewarded,
        "no_work_rewarded": classroom.no_work_rewarded,
        "distinct_keys": report.distinct_keys,
    }


def _milliseconds(report: Report) -> float:
    return round(1000 * fmean(report.classroom.marking_seconds or [0]), 2)


def _as_json(report: Report) -> dict[str, Any]:
    return {
        "exercise": report.exercise,
        "faults": report.faults,
        "warnings": report.warnings,
        "hidden_by_preset": report.hidden_by_preset,
        "ms_per_marking": _milliseconds(report),
    } | {name: asdict(tally) for name, tally in _figures(report).items()}


def _print(reports: list[Report]) -> None:
    names = [name.replace("_", " ") for name in _figures(reports[0])]
    print_table(
        ("exercise", "result", *names, "ms per marking"),
        [
            (r.exercise, "FAULT" if r.faults else "ok", *_figures(r).values(), _milliseconds(r))
            for r in reports
        ],
    )
    if hiding := [
        (report.exercise, preset, ", ".join(hidden))
        for report in reports
        for preset, hidden in report.hidden_by_preset.items()
        if hidden
    ]:
        print_table(("exercise", "preset", "mistakes that it hides"), hiding)
    for report in reports:
        for warning in report.warnings:
            click.echo(f"Warning: {report.exercise}: {warning}")
        for fault in report.faults:
            click.echo(f"Fault: {fault}")
