"""Saving and deleting a course's own exercises."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, delete, insert, select, update

from grader.errors import InputError, Message
from grader.services.assignments.model import revise
from grader.services.authoring.uses import FitCheck, Use, assignments_using, uses_of
from grader.services.authoring.viewing import (
    ExerciseView,
    about,
    check_text,
    count_preview,
    find_own,
    missing_pictures,
    require_own,
    staff_view,
    state_of_exercise,
    stays,
)
from grader.services.base.audit import audit
from grader.services.base.checks import refuse, slug_fault
from grader.services.base.refusals import Conflict, NotFound, StaleRead
from grader.services.base.rights import Access, Caller, Right, authorize
from grader.services.base.site import Site
from grader.services.base.versions import Expected, require_version
from grader.services.exercises import CoursePlugin, ExerciseVersion, Pictures
from grader.services.people.courses import lock_course
from grader.services.pictures import (
    Picture,
    delete_unused_pictures,
    picture_name,
    read_picture,
    store_picture,
    stored_digests,
)
from grader.storage.tables import exercise_versions, exercises, problem_versions

MAX_PICTURES = 20


@dataclass(frozen=True)
class Content:
    """The text and pictures of one version."""

    text: str
    pictures: Pictures

    @classmethod
    def of(cls, own: ExerciseVersion) -> "Content":
        return cls(own.text, own.pictures)


@dataclass(frozen=True)
class Saved:
    """`unreached` says which problems and students a change misses. `findings` are the check's."""

    view: ExerciseView
    is_created: bool
    is_changed: bool
    unreached: tuple[Message, ...]
    findings: tuple[Message, ...]


def save_exercise(
    site: Site,
    caller: Caller,
    course: str,
    slug: str,
    text: str,
    pictures: Pictures | None = None,
    *,
    expected: Expected = None,
) -> Saved:
    """Save the first version or a new one. Nothing is added if it equals the newest.

    Without `pictures`, it keeps those of the newest. Marks stay as they are until a regrade.
    """

    def edit(old: ExerciseVersion | None) -> Content:
        kept = old.pictures if old else {}
        return Content(text, kept if pictures is None else pictures)

    return _save(site, caller, course, slug, edit, expected)


def set_picture(
    site: Site, caller: Caller, course: str, slug: str, name: str, content: bytes | None
) -> Saved:
    """Saves a version with this picture under the name. With no content, it is taken out."""
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.EDIT_ASSIGNMENTS)
        require_own(connection, access, slug)
    added = {} if content is None else upload_picture(site, caller, course, name, content)

    def edit(old: ExerciseVersion | None) -> Content:
        if old is None:
            raise NotFound(Message("The exercise has been deleted."))
        kept = {key: digest for key, digest in old.pictures.items() if key != picture_name(name)}
        return Content(old.text, kept | added)

    return _save(site, caller, course, slug, edit, None)


def upload_picture(
    site: Site, caller: Caller, course: str, name: str, content: bytes
) -> dict[str, str]:
    """Store a picture before any version uses it. Returns its digest under its name."""
    with site.database.write() as connection:
        authorize(connection, caller, course, Right.EDIT_ASSIGNMENTS)
        count_preview(site, connection, caller)
    name = picture_name(name) or "picture"
    return store_pictures(site, caller, course, {name: read_picture(name, content)})


def create_exercise(site: Site, caller: Caller, course: str, slug: str, content: Content) -> Saved:
    """As `save_exercise`, but it never makes a version of another exercise."""

    def edit(old: ExerciseVersion | None) -> Content:
        if old:
            raise Conflict(Message("This course already has an exercise called {id}.", id=slug))
        return content

    return _save(site, caller, course, slug, edit, None)


def set_practice(
    site: Site, caller: Caller, course: str, slug: str, in_practice: bool
) -> ExerciseView:
    with site.database.write() as connection:
        access = _lock(connection, caller, course)
        own = require_own(connection, access, slug)
        if own.in_practice != in_practice:
            _change(connection, own.exercise_id, in_practice=in_practice)
            action = "exercise.opened" if in_practice else "exercise.closed"
            audit(connection, access, action, {"exercise": slug}, site.clock())
    with site.database.read() as connection:
        return staff_view(site, connection, replace(own, in_practice=in_practice))


def delete_exercise(
    site: Site, caller: Caller, course: str, slug: str, *, expected: Expected = None
) -> None:
    """Refused while an assignment uses it. Practice attempts are kept, with their marks."""
    with site.database.write() as connection:
        access = _lock(connection, caller, course)
        own = require_own(connection, access, slug)
        require_version(expected, state_of_exercise(own), {})
        # Locking the versions waits for any assignment that is being saved with one of them.
        versions = select(exercise_versions.c.pictures).where(
            exercise_versions.c.exercise_id == own.exercise_id
        )
        digests = {
            d for each in connection.scalars(versions.with_for_update()) for d in each.values()
        }
        if uses := uses_of(connection, own.exercise_id):
            titles = ", ".join(dict.fromkeys(use.assignment.title for use in uses))
            raise Conflict(
                Message(
                    "This exercise cannot be deleted, because these assignments use it: {titles}.",
                    titles=titles,
                )
            )
        connection.execute(delete(exercises).where(exercises.c.id == own.exercise_id))
        delete_unused_pictures(connection, own.course_id, site.clock(), digests)
        audit(connection, access, "exercise.deleted", {"exercise": slug}, site.clock())


def _save(
    site: Site,
    caller: Caller,
    course: str,
    slug: str,
    edit: Callable[[ExerciseVersion | None], Content],
    expected: Expected,
) -> Saved:
    """`edit` makes the new content from the newest version. It runs again if that changes."""
    while True:
        with suppress(StaleRead), site.database.read() as connection:
            access = authorize(connection, caller, course, Right.EDIT_ASSIGNMENTS)
            old = find_own(connection, access, slug)
            return _save_over(site, connection, access, slug, old, edit(old), expected)


def _save_over(
    site: Site,
    connection: Connection,
    access: Access,
    slug: str,
    old: ExerciseVersion | None,
    content: Content,
    expected: Expected,
) -> Saved:
    """The slow checks run before the transaction, because submissions wait while it is open."""
    is_changed = old is None or content != Content.of(old)
    if is_changed:
        require_version(expected, state_of_exercise(old), {})
    if old is None:
        _require_free(site, slug)
    version = (old.version if old else 0) + is_changed
    plugin, found = check_text(access, slug, version, content.text, content.pictures)
    findings = (*found.warnings, *missing_pictures(plugin))
    check = FitCheck(site, plugin, found.can_vary)
    kept = [
        about(use, each)
        for use in (uses_of(connection, old.exercise_id) if old else ())
        if use.own.version != version and not check.misfit(connection, use)
        for each in check.kept(connection, use)
    ]
    with site.database.transaction(connection):
        access = _lock(connection, access.caller, access.course.slug)
        if find_own(connection, access, slug) != old:
            raise StaleRead
        if is_changed:
            _check_pictures(connection, plugin)
            insert_version(connection, access, slug, plugin.title(), content, site.clock())
        own = require_own(connection, access, slug)
        staying = _move_problems(site, connection, access, own, check)
    view = staff_view(site, connection, own)
    return Saved(view, old is None, is_changed, (*staying, *kept), findings)


def _require_free(site: Site, slug: str) -> None:
    refuse({"id": slug_fault(slug)})
    if site.catalogue.find(slug):
        cause = Message("An installed exercise is called {id}. Choose another name.", id=slug)
        raise Conflict(cause)


def insert_version(
    connection: Connection, access: Access, slug: str, title: str, content: Content, now: datetime
) -> None:
    """Add the exercise's next version, or its first. The caller must hold the course's lock."""
    old = find_own(connection, access, slug)
    version = old.version + 1 if old else 1
    if old is None:
        new = insert(exercises).values(
            course_id=access.course.id, slug=slug, newest_version=version, in_practice=False
        )
        exercise_id = connection.execute(new.returning(exercises.c.id)).scalar_one()
    else:
        exercise_id = old.exercise_id
        _change(connection, exercise_id, newest_version=version)
    row = {"exercise_id": exercise_id, "version": version, "title": title, "saved_at": now}
    connection.execute(insert(exercise_versions), row | vars(content))
    audit(connection, access, "exercise.saved", {"exercise": slug, "version": version}, now)


def _check_pictures(connection: Connection, plugin: CoursePlugin) -> None:
    if len(plugin.stored_pictures) > MAX_PICTURES:
        cause = Message("An exercise may have {most} pictures.", most=MAX_PICTURES)
        raise InputError({"picture": cause})
    stored = stored_digests(connection, plugin.course_id)
    for name, digest in plugin.stored_pictures.items():
        if digest not in stored:
            cause = Message("The picture {name} is no longer stored. Upload it again.", name=name)
            raise InputError({"picture": cause})


def _move_problems(
    site: Site, connection: Connection, access: Access, own: ExerciseVersion, check: FitCheck
) -> tuple[Message, ...]:
    """Move each problem that fits to the new version. Returns why the others do not fit."""

    def behind() -> list[Use]:
        return [use for use in uses_of(connection, own.exercise_id) if use.own.id != own.id]

    # From here on, no student is given a worksheet that the check would miss.
    for use in behind():
        revise(connection, use.assignment.id)
    staying = []
    for use in behind():
        if cause := check.misfit(connection, use):
            staying.append(stays(use, cause))
            continue
        row = update(problem_versions).where(problem_versions.c.problem_id == use.problem.id)
        connection.execute(row.values(version_id=own.id))
        moved = {
            "problem": use.problem.slug,
            "version": {"from": use.own.version, "to": own.version},
        }
        audit(
            connection, access, "problem.moved", moved, site.clock(), assignment=use.assignment.slug
        )
    return tuple(staying)


def _change(connection: Connection, exercise_id: int, **values: object) -> None:
    """Workers cache these values with each assignment that uses the exercise."""
    for assignment_id in assignments_using(connection, exercise_id):
        revise(connection, assignment_id)
    connection.execute(update(exercises).where(exercises.c.id == exercise_id).values(values))


def store_pictures(
    site: Site, caller: Caller, course: str, files: dict[str, Picture]
) -> dict[str, str]:
    if not files:
        return {}
    with site.database.write() as connection:
        course_id, now = _lock(connection, caller, course).course.id, site.clock()
        delete_unused_pictures(connection, course_id, now)
        return {name: store_picture(connection, course_id, f, now) for name, f in files.items()}


def _lock(connection: Connection, caller: Caller, course: str) -> Access:
    """A course's exercises are changed one at a time."""
    access = authorize(connection, caller, course, Right.EDIT_ASSIGNMENTS)
    lock_course(connection, access.course.id)
    return access
