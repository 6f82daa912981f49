"""`grader exercises`."""

import click

from grader.cli.json_files import json_option, print_json
from grader.cli.posing import installed_catalogue, warn_of_faults
from grader.cli.tables import print_table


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
