"""Each of a plugin's statements must be complete."""

from collections.abc import Iterator

from grader.errors import AuthorError
from grader.marking import Problem
from grader.plugins.plugin import Plugin
from grader.plugins.statements import fill_in


def wording_faults(plugin: Plugin, problem: Problem) -> Iterator[AuthorError]:
    for file in plugin.statements.values():
        wording = fill_in(file, problem)
        if not wording.statement:
            yield AuthorError("The statement is empty.", "Write it under the title.", file.path)
        if not wording.hint:
            yield AuthorError("There is no hint.", "Write one under `## Hint`.", file.path)
        for name in (*problem.config, *(s.name for s in problem.steps if not s.is_gradient)):
            if not wording.label(name):
                fix = f"Add a line under `## Labels`: - `{name}`: what it is"
                yield AuthorError(f"{name!r} has no label.", fix, file.path)
        for mistake in (twin.mistake for twin in problem.twins):
            if not wording.feedback(mistake):
                fix = f"Add a line under `## Mistakes`: - `{mistake}`: what went wrong"
                yield AuthorError(f"The mistake {mistake!r} has no feedback.", fix, file.path)
