"""The demo's assignments, chosen from whichever exercises are installed."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from grader.errors import Message, OperatorError
from grader.plugins import Catalogue, Plugin
from grader.services.assignments.model import AssignmentDraft, ProblemDraft
from grader.services.exercises import DEFAULT_VARIANT

WEEKS = 3
WEEK = timedelta(weeks=1)
GRACE = timedelta(days=2)
MAX_ATTEMPTS = 4
_SHORT = 10  # steps; longer exercises are slow to draw for a whole class


@dataclass(frozen=True)
class Voice:
    """The language in which the demo's titles and names are written."""

    language: str
    say: Callable[[Message], str]


IN_ENGLISH = Voice("en", str)


def syllabus(catalogue: Catalogue, now: datetime, voice: Voice) -> list[AssignmentDraft]:
    """A topic a week. The last week is still open, and the first also has shared numbers."""
    plugins = _one_of_each_topic(catalogue)[:WEEKS]
    if not plugins:
        raise OperatorError("No installed exercise suits a demo. Run `grader check`.")
    last_due = now.replace(hour=23, minute=59, second=0, microsecond=0) + GRACE
    return [
        _week(number, plugin, last_due - (len(plugins) - number) * WEEK, voice)
        for number, plugin in enumerate(plugins, start=1)
    ]


def _week(number: int, plugin: Plugin, due: datetime, voice: Voice) -> AssignmentDraft:
    shared = ProblemDraft(slug="warm-up", exercise=plugin.id, points=2, variant=DEFAULT_VARIANT)
    own = ProblemDraft(slug="own-numbers", exercise=plugin.id, points=8 if number == 1 else 10)
    title = plugin.title(voice.language)
    return AssignmentDraft(
        slug=f"week-{number}",
        title=voice.say(Message("Week {number}: {title}", number=number, title=title)),
        opens=due - WEEK,
        due=due,
        closes=due + GRACE,
        late_penalty=0.2,
        max_attempts=MAX_ATTEMPTS,
        problems=[shared, own] if number == 1 else [own],
    )


def _one_of_each_topic(catalogue: Catalogue) -> list[Plugin]:
    chosen: dict[str, Plugin] = {}
    for plugin in catalogue:
        if plugin.topic not in chosen and plugin.generates and _suits(plugin):
            chosen[plugin.topic] = plugin
    return list(chosen.values())


def _suits(plugin: Plugin) -> bool:
    problem = plugin.pose(plugin.configure())
    return (
        len(problem.steps) <= _SHORT
        and len({twin.mistake for twin in problem.twins}) > 1
        and all(step.kind == "numeric" for step in problem.asked)
    )
