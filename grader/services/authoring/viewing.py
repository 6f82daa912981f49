"""A course's own exercises as its staff see them, and the preview of a text that is not saved."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from grader.errors import AuthorError, InputError, Message
from grader.formulas import LONGEST_TEXT
from grader.plugins import Review, review
from grader.services.assignments.validation import practice_warning
from grader.services.authoring.uses import (
    FitCheck,
    Use,
    count_older_marks,
    count_students,
    trial_numbers,
    uses_of,
)
from grader.services.base.checks import range_fault, refuse, slug_fault, text_fault
from grader.services.base.rate_limit import count_use, person_key
from grader.services.base.refusals import NotFound
from grader.services.base.rights import Access, Caller, Right, authorize
from grader.services.base.site import Site
from grader.services.base.versions import State, state_of
from grader.services.exercises import (
    DEFAULT_VARIANT,
    IS_NEWEST,
    CoursePlugin,
    ExerciseVersion,
    Pictures,
    Posed,
    course_plugin,
    load_versions,
    no_such_exercise,
)
from grader.services.pictures import Picture, picture_name, pictures_named, stored_picture
from grader.storage.tables import exercise_versions, exercises

PREVIEWS_A_MINUTE = 120
# Markdown takes far more than linear time over these, if they are left open.
_MOST_MARKS = {"$$": 100, "{{": 200, "[": 1000}
_MOST_VERSIONS = 2**31 - 1
# A preview tries this many students' worksheets. Saving tries them all.
_WORKSHEETS_PREVIEWED = 3


@dataclass(frozen=True)
class UseView:
    """`older_marks` counts the attempts that a regrade would mark by a newer version."""

    assignment: str
    title: str
    problem: str
    version: int
    students: int
    older_marks: int


@dataclass(frozen=True)
class ExerciseView:
    own: ExerciseVersion
    uses: tuple[UseView, ...]
    warnings: tuple[Message, ...]

    @property
    def state(self) -> State:
        return state_of_exercise(self.own)


@dataclass(frozen=True)
class Preview:
    posed: Posed
    review: Review
    warnings: tuple[Message, ...]


def state_of_exercise(own: ExerciseVersion | None) -> State:
    """A version never changes, so its identity stands for its content."""
    if own is None:
        return {}
    return state_of({"id": own.id, "version": own.version, "saved_at": own.saved_at})


def list_exercises(site: Site, caller: Caller, course: str) -> list[ExerciseView]:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_ASSIGNMENTS)
        newest = load_versions(connection, exercises.c.course_id == access.course.id, IS_NEWEST)
        return [staff_view(site, connection, own) for own in newest]


def view_exercise(
    site: Site, caller: Caller, course: str, slug: str, version: int | None = None
) -> ExerciseView:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_ASSIGNMENTS)
        return staff_view(site, connection, require_own(connection, access, slug, version))


def list_versions(site: Site, caller: Caller, course: str, slug: str) -> dict[int, datetime]:
    """The time at which each version was saved, newest first."""
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_ASSIGNMENTS)
        query = select(*exercise_versions.c["version", "saved_at"]).where(
            exercise_versions.c.exercise_id == require_own(connection, access, slug).exercise_id
        )
        rows = connection.execute(query.order_by(exercise_versions.c.version.desc()))
        return {row.version: row.saved_at for row in rows}


def view_picture(site: Site, caller: Caller, course: str, slug: str, name: str) -> Picture:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_ASSIGNMENTS)
        own = require_own(connection, access, slug)
    return stored_picture(site, own.course_id, own.pictures.get(picture_name(name)))


def find_own(
    connection: Connection, access: Access, slug: str, version: int | None = None
) -> ExerciseVersion | None:
    """The newest version, unless another is named."""
    refuse({"version": range_fault(version, 1, _MOST_VERSIONS)})
    if slug_fault(slug):
        return None
    which = IS_NEWEST if version is None else exercise_versions.c.version == version
    named = (exercises.c.course_id == access.course.id) & (exercises.c.slug == slug)
    return next(iter(load_versions(connection, named, which)), None)


def require_own(
    connection: Connection, access: Access, slug: str, version: int | None = None
) -> ExerciseVersion:
    if own := find_own(connection, access, slug, version):
        return own
    if version is None:
        raise no_such_exercise(slug)
    raise NotFound(Message("{name} has no version {version}.", name=slug, version=version))


def staff_view(site: Site, connection: Connection, own: ExerciseVersion) -> ExerciseView:
    uses = uses_of(connection, own.exercise_id)
    views = (
        UseView(
            use.assignment.slug,
            use.assignment.title,
            use.problem.slug,
            use.own.version,
            count_students(connection, use),
            count_older_marks(connection, use),
        )
        for use in uses
    )
    warnings = (
        about(use, warning) for use in uses if (warning := practice_warning(site, use.problem))
    )
    return ExerciseView(own, tuple(views), tuple(warnings))


def about(use: Use, warning: Message) -> Message:
    return Message(
        "{assignment}, problem {problem}: {warning}",
        assignment=use.assignment.title,
        problem=use.problem.slug,
        warning=warning,
    )


def stays(use: Use, cause: Message) -> Message:
    kept = Message("It stays on version {version}. {cause}", version=use.own.version, cause=cause)
    return about(use, kept)


def preview_exercise(
    site: Site,
    caller: Caller,
    course: str,
    slug: str | None,
    text: str,
    pictures: Pictures,
    variant: str = DEFAULT_VARIANT,
) -> Preview:
    """Nothing is saved. `slug` names the exercise that the text would become a version of."""
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.VIEW_ASSIGNMENTS)
        count_preview(site, connection, caller)
        own = find_own(connection, access, slug) if slug else None
    plugin, found = check_text(access, own.slug if own else "preview", 1, text, pictures)
    refuse({"variant": text_fault(variant)})
    try:
        config = trial_numbers(plugin, variant if found.can_vary else DEFAULT_VARIANT)
    except AuthorError as error:
        raise InputError({"variant": Message("{cause}", cause=error.cause)}) from error
    warnings = [*found.warnings, *missing_pictures(plugin)]
    if own:
        check = FitCheck(site, plugin, found.can_vary)
        # For the saved text, try every worksheet, to explain why a problem did not move.
        most = None if text == own.text else _WORKSHEETS_PREVIEWED
        with site.database.read() as connection:
            behind = [use for use in uses_of(connection, own.exercise_id) if use.own.text != text]
            for use in behind:
                if cause := check.misfit(connection, use, most):
                    warnings.append(stays(use, cause))
                else:
                    warnings += [about(use, each) for each in check.kept(connection, use, most)]
    return Preview(Posed(plugin, config, plugin.pose(config)), found, tuple(warnings))


def count_preview(site: Site, connection: Connection, caller: Caller) -> None:
    key = f"preview:{person_key(caller.user_id, caller.enrolment_id)}"
    count_use(connection, key, PREVIEWS_A_MINUTE, site.clock())


def check_text(
    access: Access, slug: str, version: int, text: str, pictures: Pictures
) -> tuple[CoursePlugin, Review]:
    """Raises InputError, which is a FormulaError if a line is at fault."""
    refuse({"text": text_fault(text, LONGEST_TEXT)})
    try:
        plugin = course_plugin(access.course.id, slug, version, text, pictures)
        _check_statement(plugin)
        return plugin, review(plugin)
    except AuthorError as error:
        # Here the author is the one who asks, so they are told the cause.
        raise InputError({"text": Message("{cause}", cause=error.cause)}) from error


def _check_statement(plugin: CoursePlugin) -> None:
    """Refuse a statement that would be slow to typeset, with or without its values filled in."""
    [file] = plugin.statements.values()
    refuse({"text": _markup_fault(file.body + file.hint)})
    wording = plugin.wording(plugin.pose(plugin.configure()))
    refuse({"text": _markup_fault(wording.statement + wording.hint)})


def _markup_fault(words: str) -> Message | None:
    for mark, most in _MOST_MARKS.items():
        if words.count(mark) > most:
            return Message("A statement may hold {mark} up to {most} times.", mark=mark, most=most)
    return text_fault(words, LONGEST_TEXT)


def missing_pictures(plugin: CoursePlugin) -> list[Message]:
    return [
        Message("The statement shows the picture {name}. Upload it.", name=name)
        for name in pictures_named(plugin.text or "")
        if name not in plugin.stored_pictures
    ]
