"""The installed exercises, and the problems posed from them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from grader.errors import Message
from grader.marking import Problem, Rules
from grader.plugins import Plugin
from grader.services.checks import refuse, text_fault
from grader.services.refusals import NotFound
from grader.services.site import Site

DEFAULT_VARIANT = "default"
Config = Mapping[str, Any]


@dataclass(frozen=True)
class Posed:
    """A problem, with the plugin that words it. It holds the key: show only `describe()`."""

    plugin: Plugin
    config: Config
    problem: Problem


def find_exercise(site: Site, exercise: str) -> Plugin:
    plugin = site.catalogue.find(exercise)
    if plugin is None:
        raise NotFound(Message("There is no exercise called {name}.", name=exercise))
    return plugin


def pose(site: Site, plugin: Plugin, config: Config, rules: Rules) -> Posed:
    """Run the solver, unless this worker has lately done so on the same numbers and rules."""
    key = (plugin.id, json.dumps(config), repr(rules))

    def make() -> Posed:
        return Posed(plugin, config, plugin.pose(config, rules))

    return site.posed_problems.get(key, make, _room)


def pose_practice(site: Site, exercise: str, variant: str = DEFAULT_VARIANT) -> Posed:
    plugin = find_exercise(site, exercise)
    refuse({"variant": text_fault(variant)})

    def make() -> Posed:
        config = plugin.configure(variant, None)
        return Posed(plugin, config, plugin.pose(config, Rules()))

    return site.posed_problems.get((plugin.id, variant), make, _room)


def _room(posed: Posed) -> float:
    """An estimate of its memory, in which 1 is about 50 kB."""
    cells = sum(step.key.size for step in posed.problem.steps)
    return len(posed.problem.steps) / 30 + (cells + len(repr(posed.config))) / 2000
