"""Finds an exercise, installed or a course's own, and poses problems from it.

Within a course, an id means the course's own exercise if it has one, and else the installed one.
An assigned problem keeps to the version that it was given: see `AssignedProblem.own`.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, select

from grader.errors import AuthorError, Message
from grader.formulas import FormulaError
from grader.marking import Problem, Rules
from grader.plugins import Catalogue, Plugin, formula_plugin, review
from grader.plugins.topics import OWN_TOPIC
from grader.services.base.checks import refuse, text_fault
from grader.services.base.refusals import NotFound
from grader.services.base.rights import Access, Caller, Right, accesses, authorize
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.storage.tables import exercise_versions, exercises

DEFAULT_VARIANT = "default"
Config = Mapping[str, Any]
# The digest of each picture, by the name that a statement uses.
Pictures = Mapping[str, str]

VERSIONS = select(
    *exercise_versions.c["id", "exercise_id", "version", "title", "text", "pictures", "saved_at"],
    *exercises.c["course_id", "slug", "newest_version", "in_practice"],
).join_from(exercise_versions, exercises)
IS_NEWEST = exercise_versions.c.version == exercises.c.newest_version


@dataclass(frozen=True)
class ExerciseVersion:
    """One saved version of a course's own exercise. Its text reveals the answer key."""

    id: int
    exercise_id: int
    course_id: int
    slug: str
    version: int
    title: str
    text: str = field(repr=False)
    pictures: Pictures
    saved_at: datetime
    newest_version: int
    in_practice: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class CoursePlugin(Plugin):
    """A course's own exercise, whose pictures are in the database."""

    course_id: int
    slug: str
    stored_pictures: Pictures

    @property
    def id(self) -> str:
        return self.slug

    @property
    def topic(self) -> str:
        return OWN_TOPIC


@dataclass(frozen=True)
class CourseCatalogue:
    """The newest versions of a course's own exercises, and then the installed ones."""

    site: Site
    own: Mapping[str, ExerciseVersion]

    def __iter__(self) -> Iterator[Plugin]:
        yield from filter(None, map(self.find, self.own))
        yield from (plugin for plugin in self.site.catalogue if plugin.id not in self.own)

    def find(self, exercise_id: str) -> Plugin | None:
        return find_plugin(self.site, exercise_id, self.own.get(exercise_id))


@dataclass(frozen=True)
class Posed:
    """An exercise solved on one set of numbers.

    It holds the answer key, so show students only `describe()`.
    """

    plugin: Plugin
    config: Config
    problem: Problem


# Finding an exercise


def find_plugin(site: Site, exercise: str, own: ExerciseVersion | None) -> Plugin | None:
    """None if it is not installed, or no longer loads."""
    with suppress(AuthorError):
        return require_plugin(site, exercise, own)
    return None


def require_plugin(site: Site, exercise: str, own: ExerciseVersion | None) -> Plugin:
    """The course's version if one is given, and else the installed exercise."""
    if own is None:
        if plugin := site.catalogue.find(exercise):
            return plugin
        raise AuthorError("The exercise is not loaded.", "Run `grader check`.", exercise)
    key = (own.course_id, own.slug, own.version, own.text, *own.pictures.items())
    try:
        return site.course_exercises.get(
            key, lambda: course_plugin(own.course_id, own.slug, own.version, own.text, own.pictures)
        )
    except FormulaError as error:
        raise AuthorError(str(error), "Save a new version in the editor.", exercise) from error


def course_plugin(
    course_id: int, slug: str, version: int, text: str, pictures: Pictures
) -> CoursePlugin:
    """Raises FormulaError."""
    # A course's exercise ids allow more characters than a plugin's, so a placeholder id is used.
    plugin = formula_plugin("course-exercise", text, version)
    return from_row(CoursePlugin, plugin, course_id=course_id, slug=slug, stored_pictures=pictures)


def load_versions(connection: Connection, *wanted: ColumnElement[bool]) -> list[ExerciseVersion]:
    query = VERSIONS.where(*wanted).order_by(exercises.c.id, exercise_versions.c.version.desc())
    return [from_row(ExerciseVersion, row) for row in connection.execute(query)]


def course_catalogue(site: Site, course_id: int, *wanted: ColumnElement[bool]) -> CourseCatalogue:
    """The caller must check rights. A student may see the titles, but not the problems."""
    with site.database.read() as connection:
        own = load_versions(connection, exercises.c.course_id == course_id, IS_NEWEST, *wanted)
    return CourseCatalogue(site, {each.slug: each for each in own})


@lru_cache(maxsize=256)
def can_vary(plugin: Plugin) -> bool:
    """Whether numbers can be drawn for it. If no draw meets its conditions, it uses defaults."""
    return plugin.generates and (plugin.text is None or review(plugin).can_vary)


# Practice


def practice_catalogue(site: Site, caller: Caller, course: str | None) -> CourseCatalogue:
    """The exercises that the caller may practise.

    With a course, that includes its own exercises that are open for practice, or all of them for
    its staff.
    """
    if course is None:
        return CourseCatalogue(site, {})
    refuse({"course": text_fault(course)})
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_COURSE)
    shown = [] if access.may(Right.VIEW_ASSIGNMENTS) else [exercises.c.in_practice]
    return course_catalogue(site, access.course.id, *shown)


def own_practice(site: Site, caller: Caller) -> list[tuple[Access, list[ExerciseVersion]]]:
    """Each of the caller's courses that offers its own exercises for practice, with those."""
    with site.database.read() as connection:
        courses = accesses(connection, caller)
        among = exercises.c.course_id.in_([access.course.id for access in courses])
        offered = load_versions(connection, among, IS_NEWEST, exercises.c.in_practice)
    return [
        (access, theirs)
        for access in courses
        if (theirs := [each for each in offered if each.course_id == access.course.id])
    ]


def find_exercise(catalogue: Catalogue | CourseCatalogue, exercise: str) -> Plugin:
    plugin = catalogue.find(exercise)
    if plugin is None:
        raise no_such_exercise(exercise)
    return plugin


def no_such_exercise(exercise: str) -> NotFound:
    return NotFound(Message("There is no exercise called {name}.", name=exercise))


# Posing. A cache key holds the plugin itself, since ids repeat across courses and versions.


def pose(site: Site, plugin: Plugin, config: Config, rules: Rules) -> Posed:
    """Run the solver, unless this worker has lately done so on the same numbers and rules."""

    def make() -> Posed:
        return Posed(plugin, config, plugin.pose(config, rules))

    return site.posed_problems.get((plugin, json.dumps(config), repr(rules)), make, _room)


def pose_practice(site: Site, plugin: Plugin, variant: str = DEFAULT_VARIANT) -> Posed:
    refuse({"variant": text_fault(variant)})

    def make() -> Posed:
        config = plugin.configure(variant, None)
        return Posed(plugin, config, plugin.pose(config, Rules()))

    return site.posed_problems.get((plugin, variant), make, _room)


def _room(posed: Posed) -> float:
    """An estimate of the problem's size in memory, in units of about 50 kB."""
    cells = sum(step.key.size for step in posed.problem.steps)
    return len(posed.problem.steps) / 30 + (cells + len(repr(posed.config))) / 2000
