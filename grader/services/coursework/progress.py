"""What a student's own attempts say that they should practise, and new numbers on which to do it.

Nothing is stored for this. It is read from the attempts, with only the feedback that the student
was given, so it can tell no mistake that an assignment withholds.
"""

import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, islice

from sqlalchemy import select

from grader.errors import AuthorError, InputError, Message
from grader.marking import Rules
from grader.marking.diagnosis import WRITING_MISTAKES
from grader.plugins import Plugin
from grader.plugins.symptoms import applicable_twins, would_show
from grader.services.attempts.search import Filters
from grader.services.attempts.store import Attempt
from grader.services.base.paging import every_item
from grader.services.base.rate_limit import count_use, help_key, person_key
from grader.services.base.refusals import NotFound
from grader.services.base.rights import Caller, require_person
from grader.services.base.site import Site
from grader.services.coursework.attempt_log import own_attempts, own_versions, view_attempt
from grader.services.coursework.help import helped_attempts
from grader.services.exercises import (
    CoursePlugin,
    can_vary,
    find_plugin,
    pose,
    pose_practice,
    practice_catalogue,
)
from grader.services.people.courses import list_courses
from grader.storage.tables import courses, enrolments, help_uses, paper_entries

TO_CLEAR = 2  # problems
SEEDS = 1_000_000  # short enough to read out to a classmate
_MOST_ATTEMPTS = 500  # the newest; older ones no longer say much about the student
_MOST_UNFINISHED = 10
_DRAWS_EACH, _MOST_DRAWS = 4, 16


@dataclass(frozen=True)
class Practice:
    """A practice worksheet. It has a `course` only if the exercise is that course's own."""

    plugin: Plugin
    variant: str
    course: str | None = None
    attempt_id: int | None = None  # the latest on it


@dataclass(frozen=True)
class Mistake:
    """`plugin` and `course` are where it was last made. `done_since` stops at TO_CLEAR."""

    id: str
    times: int
    done_since: int
    plugin: Plugin | None
    course: str | None

    @property
    def is_cleared(self) -> bool:
        return self.done_since >= TO_CLEAR


@dataclass(frozen=True)
class Progress:
    """Next comes a mistake that is not cleared, else unfinished practice, else `untried`."""

    mistakes: Sequence[Mistake]  # the commonest first, and cleared ones last
    unaided: Sequence[Plugin]
    unfinished: Sequence[Practice]
    untried: Plugin | None


def view_progress(site: Site, caller: Caller) -> Progress:
    newest = every_item(lambda paging: own_attempts(site, caller, Filters(), paging))
    history = _without_typing_errors(site, list(islice(newest, _MOST_ATTEMPTS))[::-1])
    helped = helped_attempts(site, [attempt.id for attempt in history])
    own = own_versions(site, history)
    plugins = {each.id: find_plugin(site, each.exercise, own.get(each.id)) for each in history}
    # The marks of an earlier attempt tell as much as a check does, so a correction is not unaided.
    firsts = {_sheet_of(attempt): attempt.id for attempt in reversed(history)}
    solved = [each for each in history if each.score == 1]
    unaided = [a for a in solved if a.id == firsts[_sheet_of(a)] and a.id not in helped]

    def done_since(mistake: str, last: Attempt) -> int:
        later = (each for each in unaided if each.id > last.id)
        telling = (a for a in later if _would_show(site, caller, plugins[a.id], a, mistake))
        return len(list(islice(telling, TO_CLEAR)))

    last_made = {mistake: attempt for attempt in history for mistake in _named(attempt)}
    times = Counter(mistake for attempt in history for mistake in _named(attempt))
    mistakes = [
        Mistake(name, times[name], done_since(name, last), plugins[last.id], last.course)
        for name, last in last_made.items()
    ]
    done = {plugin.id: plugin for each in unaided if (plugin := plugins[each.id])}
    # Without new numbers, an exercise that was solved with help cannot be done unaided any more.
    spent = {plugin.id for a in solved if (plugin := plugins[a.id]) and not plugin.generates}
    return Progress(
        sorted(mistakes, key=lambda mistake: (mistake.is_cleared, -mistake.times, mistake.id)),
        list(done.values()),
        list(islice(_unfinished(site, caller, history), _MOST_UNFINISHED)),
        next((plugin for plugin in site.catalogue if plugin.id not in done.keys() | spent), None),
    )


def _without_typing_errors(site: Site, history: list[Attempt]) -> list[Attempt]:
    """Leaves out the entries from paper that staff have corrected since."""
    latest = {_sheet_of(attempt): attempt.id for attempt in history}
    earlier = [a.id for a in history if a.submitted_by and a.id != latest[_sheet_of(a)]]
    if not earlier:
        return history
    entered = select(paper_entries.c.attempt_id).where(paper_entries.c.attempt_id.in_(earlier))
    with site.database.read() as connection:
        corrected = set(connection.scalars(entered))
    return [attempt for attempt in history if attempt.id not in corrected]


def _sheet_of(attempt: Attempt) -> tuple[str | None, ...]:
    if attempt.assignment:
        return attempt.course, attempt.assignment, attempt.problem
    return attempt.exercise, attempt.variant


def _named(attempt: Attempt) -> set[str]:
    return {step["mistake"] for step in (attempt.steps or {}).values()} - {None}


def _would_show(
    site: Site, caller: Caller, plugin: Plugin | None, attempt: Attempt, mistake: str
) -> bool:
    with suppress(InputError, AuthorError):  # the exercise may have changed since
        if plugin and _knows(plugin, mistake):
            config = view_attempt(site, caller, attempt.id).config
            rules = Rules(ask=tuple(attempt.steps) if attempt.steps else None)
            problem = pose(site, plugin, config, rules).problem
            return plugin.time_limit.run(lambda: would_show(problem, mistake))
    return False


def _unfinished(site: Site, caller: Caller, history: Sequence[Attempt]) -> Iterator[Practice]:
    """Newest first: those with an attempt, and then those on which there was only help."""
    practice = [each for each in reversed(history) if each.variant and not each.assignment]
    seen = {(each.exercise, each.variant) for each in practice if each.score == 1}
    tried = ((each.exercise, each.variant, each.course, each.id) for each in practice)
    is_in = {access.course.slug for access in list_courses(site, caller)}
    for exercise, variant, course, attempt_id in chain(tried, _helped_practice(site, caller)):
        if variant is None or (exercise, variant) in seen:
            continue
        seen.add((exercise, variant))
        plugin = practice_catalogue(site, caller, course if course in is_in else None).find(
            exercise
        )
        if plugin:
            yield Practice(plugin, variant, _own_course(plugin, course), attempt_id)


def _helped_practice(site: Site, caller: Caller) -> list[tuple[str, str, str | None, None]]:
    if caller.is_confined:
        theirs = help_uses.c.enrolment_id == caller.enrolment_id
    else:
        ever = select(enrolments.c.id).where(enrolments.c.user_id == caller.user_id)
        theirs = (help_uses.c.user_id == caller.user_id) | help_uses.c.enrolment_id.in_(ever)
    query = select(*help_uses.c["exercise", "variant"], courses.c.slug)
    query = query.outerjoin_from(help_uses, courses).where(theirs, help_uses.c.variant.is_not(None))
    with site.database.read() as connection:
        rows = connection.execute(query.order_by(help_uses.c.id.desc()).limit(_MOST_ATTEMPTS))
        return [(row.exercise, row.variant, row.slug, None) for row in rows]


def _own_course(plugin: Plugin, course: str | None) -> str | None:
    return course if isinstance(plugin, CoursePlugin) else None


# Practising one mistake


def practice_for(site: Site, caller: Caller, mistake: str, course: str | None = None) -> Practice:
    """New numbers on which the mistake would show, in the shortest exercise that has it."""
    require_person(caller)
    offered = practice_catalogue(site, caller, course)
    with site.database.write() as connection:
        person = person_key(caller.user_id, caller.enrolment_id)
        count_use(connection, help_key(person), site.settings.rate_limit, site.clock())
    fitting = (p for p in sorted(offered, key=_length) if _knows(p, mistake) and can_vary(p))
    for plugin in islice((p for p in fitting for _ in range(_DRAWS_EACH)), _MOST_DRAWS):
        variant = str(secrets.randbelow(SEEDS))
        with suppress(InputError, AuthorError):
            problem = pose_practice(site, plugin, variant).problem
            if plugin.time_limit.run(partial(would_show, problem, mistake)):
                return Practice(plugin, variant, _own_course(plugin, course))
    raise NotFound(Message("No exercise that is open for practice would show this mistake."))


@lru_cache(maxsize=512)
def _length(plugin: Plugin) -> float:
    """The cells to work out, whether they are asked or not."""
    with suppress(InputError, AuthorError):
        return sum(step.key.size for step in plugin.pose(plugin.configure()).steps)
    return float("inf")


def _knows(plugin: Plugin, mistake: str) -> bool:
    return mistake in WRITING_MISTAKES or mistake in _mistakes_of(plugin)


@lru_cache(maxsize=512)
def _mistakes_of(plugin: Plugin) -> frozenset[str]:
    found: set[str] = set()
    with suppress(InputError, AuthorError):
        for preset in plugin.presets:
            problem = plugin.pose(plugin.configure(preset))
            twins = plugin.time_limit.run(partial(applicable_twins, problem))
            found.update(twin.mistake for twin in twins)
    return frozenset(found)
