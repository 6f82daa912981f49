"""Copies of an exercise: from the catalogue, between courses, and with an assignment or course."""

import json
import re
from collections.abc import Collection
from datetime import datetime
from itertools import pairwise

from markdown_it import MarkdownIt
from sqlalchemy import Connection, insert, select

from grader.errors import Message
from grader.plugins import Plugin
from grader.plugins.statements import nearest_statement
from grader.services.authoring.editing import (
    Content,
    Saved,
    create_exercise,
    insert_version,
    store_pictures,
)
from grader.services.authoring.viewing import require_own
from grader.services.base.checks import numbered_names, refuse, slug_fault
from grader.services.base.refusals import Conflict
from grader.services.base.rights import Access, Caller, Right, authorize
from grader.services.base.rows import to_row
from grader.services.base.site import Site
from grader.services.exercises import IS_NEWEST, ExerciseVersion, find_exercise, load_versions
from grader.services.people.courses import lock_course, open_course
from grader.services.pictures import (
    Picture,
    load_picture,
    pictures_of,
    plugin_picture,
    read_picture,
    store_picture,
)
from grader.storage.tables import exercise_versions, exercises

_BLOCK = re.compile(r"^```network\n.*?^```$", re.DOTALL | re.MULTILINE)
_CATALOGUE_LINE = re.compile(r"^(?:topic|version)\(.*\)\n+", re.MULTILINE)
_LABEL_PADDING = re.compile(r"(?<=\S) {3,}(?=# )")
# Chinese has no spaces between its words.
_BREAK_IN_CHINESE = re.compile(
    r"(?<=[\u3000-\u9fff\uff00-\uffef])\n(?=[\u3000-\u9fff\uff00-\uffef])"
)
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


def start_from(site: Site, caller: Caller, course: str, installed: str, language: str) -> Content:
    """An installed formula exercise as a draft, with its pictures stored in the course."""
    open_course(site, caller, course, Right.EDIT_ASSIGNMENTS)
    plugin = find_exercise(site.catalogue, installed)
    if plugin.text is None:
        raise Conflict(Message("This exercise is written in Python, so it cannot be edited here."))
    files = {name: plugin_picture(site, plugin, name) for name in pictures_of(plugin)}
    pictures = {name: read_picture(name, file.content) for name, file in files.items()}
    text = _for_the_editor(_translated(plugin, plugin.text, language))
    return Content(text, store_pictures(site, caller, course, pictures))


def copy_exercise(
    site: Site, caller: Caller, course: str, slug: str, target: str, new_slug: str | None = None
) -> Saved:
    """The newest version becomes a new exercise in `target`. The two go separate ways."""
    with site.database.read() as connection:
        own = require_own(
            connection, authorize(connection, caller, course, Right.EDIT_ASSIGNMENTS), slug
        )
        refuse({"course": slug_fault(target), "id": slug_fault(new_slug or slug)})
        there = authorize(connection, caller, target, Right.EDIT_ASSIGNMENTS)
        files = _pictures(connection, own)
    content = Content(own.text, store_pictures(site, caller, target, files))
    return create_exercise(site, caller, target, new_slug or free_slug(site, there, slug), content)


def carry_over(
    connection: Connection, access: Access, own: ExerciseVersion, now: datetime
) -> ExerciseVersion:
    """Copy the exercise into the course of `access`, unless that has an identical one.

    Call it in the transaction that copies an assignment.
    """
    course_id = access.course.id
    lock_course(connection, course_id)
    present = load_versions(connection, exercises.c.course_id == course_id, IS_NEWEST)
    for each in present:
        if Content.of(each) == Content.of(own):
            return each
    for picture in _pictures(connection, own).values():
        store_picture(connection, course_id, picture, now)
    slug = _numbered(own.slug, [each.slug for each in present])
    insert_version(connection, access, slug, own.title, Content.of(own), now)
    return require_own(connection, access, slug)


def carry_all_over(
    connection: Connection, source_id: int, course_id: int, now: datetime
) -> dict[int, ExerciseVersion]:
    """Give a new course every version of another's exercises. Returns them by the old ids."""
    originals = load_versions(connection, exercises.c.course_id == source_id)
    made: dict[str, int] = {}
    for own in originals:
        if own.slug not in made:
            row = to_row(own, exercises) | {"course_id": course_id}
            del row["id"]
            new = insert(exercises).returning(exercises.c.id)
            made[own.slug] = connection.execute(new, row).scalar_one()
        row = to_row(own, exercise_versions) | {"exercise_id": made[own.slug]}
        del row["id"]
        connection.execute(insert(exercise_versions), row)
    for digest in {digest for own in originals for digest in own.pictures.values()}:
        store_picture(connection, course_id, load_picture(connection, source_id, digest), now)
    copies = load_versions(connection, exercises.c.course_id == course_id)
    return {own.id: copy for own, copy in zip(originals, copies, strict=True)}


def free_slug(site: Site, access: Access, wanted: str) -> str:
    own = select(exercises.c.slug).where(exercises.c.course_id == access.course.id)
    with site.database.read() as connection:
        return _numbered(wanted, {*connection.scalars(own), *site.catalogue.plugins})


def _numbered(wanted: str, taken: Collection[str]) -> str:
    """The id itself, or else with the first number that makes it new."""
    return next(slug for slug in numbered_names(wanted) if slug not in taken)


def _pictures(connection: Connection, own: ExerciseVersion) -> dict[str, Picture]:
    return {n: load_picture(connection, own.course_id, key) for n, key in own.pictures.items()}


def _for_the_editor(text: str) -> str:
    """Undo a file's wrapping and padding, since the editor is narrow and wraps by itself.

    The lines that place a file in the catalogue mean nothing in a course, and are dropped.
    """
    lines = text.split("\n")
    for opening, words in reversed([*pairwise(_MARKDOWN.parse(text))]):
        is_prose = opening.type == "paragraph_open" and not opening.level
        has_breaks = any(part.type == "hardbreak" for part in words.children or ())
        if is_prose and opening.map and not has_breaks and "$$" not in words.content:
            joined = _BREAK_IN_CHINESE.sub("", words.content).replace("\n", " ")
            lines[slice(*opening.map)] = [joined]
    return _BLOCK.sub(
        lambda block: _LABEL_PADDING.sub("  ", _CATALOGUE_LINE.sub("", block[0])), "\n".join(lines)
    )


def _translated(plugin: Plugin, text: str, language: str) -> str:
    """The formula file with its English statement, labels and feedback translated."""
    own, wanted = (nearest_statement(plugin.statements, each) for each in ("en", language))
    found = _BLOCK.search(text)
    if wanted is own or not found:
        return text
    block = found[0]
    for name, label in own.labels.items():
        block = block.replace(f"# {label}\n", f"# {wanted.labels.get(name, label)}\n")
    for mistake, words in own.mistakes.items():
        feedback = json.dumps(wanted.mistakes.get(mistake, words), ensure_ascii=False)
        block = block.replace(f'"{words}"', feedback)
    hint = f"\n## Hint\n\n{wanted.hint.strip()}\n" if wanted.hint.strip() else ""
    return f"# {wanted.title}\n\n{wanted.body.strip()}\n\n{block}\n{hint}"
