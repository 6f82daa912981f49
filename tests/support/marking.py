"""Poses and marks problems in one line."""

from functools import cache

from grader.marking import Rules, mark, read_answers
from grader.marking.problem import pose
from grader.plugins import load_catalogue
from grader.sdk import Config, Exercise

_catalogue = cache(load_catalogue)


def plugin(exercise):
    return _catalogue().plugins[exercise]


def posed(exercise, variant="default", config=None, **rules):
    return plugin(exercise).pose(plugin(exercise).configure(variant, config), Rules(**rules))


def posed_solver(solve, **rules):
    """A problem from a bare `solve(sheet)`."""
    exercise = Exercise(
        id="bare",
        version=1,
        config=Config,
        solve=lambda _, sheet: solve(sheet),
        presets={"default": {}},
    )
    return pose(exercise, {}, Rules(**rules), {})


def marked(problem, answers):
    return mark(problem, read_answers(problem, answers)).to_json()


def statuses(result):
    return {name: step["status"] for name, step in result["steps"].items()}


def mistakes(result):
    return {name: step["mistake"] for name, step in result["steps"].items() if step["mistake"]}
