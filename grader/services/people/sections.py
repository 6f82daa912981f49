"""A course's sections. There is no list of them: a section exists while a member is in it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, func, select, true

from grader.errors import Message
from grader.rosters import (
    is_in_section,
    join_sections,
    section_key,
    section_order,
    split_joined,
    split_sections,
)
from grader.services.base.checks import refuse, text_fault
from grader.services.base.rights import Caller, Right, authorize
from grader.services.base.site import Site
from grader.storage.tables import enrolments


@dataclass(frozen=True)
class Section:
    name: str
    students: int


def list_sections(site: Site, caller: Caller, course: str) -> list[Section]:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_COURSE)
        if not (access.may(Right.VIEW_ASSIGNMENTS) or access.may(Right.VIEW_WORK)):
            access.require(Right.VIEW_ROSTER)
        return course_sections(connection, access.course.id)


def course_sections(connection: Connection, course_id: int) -> list[Section]:
    """The sections that have students now."""
    query = select(enrolments.c.section, func.count()).where(enrolments.c.section.is_not(None))
    query = query.filter_by(course_id=course_id, role="student", dropped_at=None)
    sizes: Counter[str] = Counter()
    for section, count in connection.execute(query.group_by(enrolments.c.section)):
        sizes.update(dict.fromkeys(split_sections(section), count))
    return [Section(name, sizes[name]) for name in sorted(sizes, key=section_order)]


def in_section(connection: Connection, course_id: int, name: str | None) -> ColumnElement[bool]:
    """A condition on `enrolments`, which everyone meets if no section is named.

    An unknown name is refused, since a typing error would otherwise export an empty class.
    """
    if not name:
        return true()
    refuse({"section": text_fault(name)})
    stored = stored_sections(connection, course_id)
    refuse({"section": unknown_section_fault(name, stored)})
    return enrolments.c.section.in_([each for each in stored if is_in_section(each, name)])


def unknown_section_fault(name: str, stored: Iterable[str]) -> Message | None:
    if any(is_in_section(each, name) for each in stored):
        return None
    return Message("Nobody in this course is in a section called {name}.", name=name)


def stored_sections(connection: Connection, course_id: int, but: int | None = None) -> list[str]:
    """Each value of `section` among the members, with the dropped, except the member `but`."""
    query = select(enrolments.c.section).distinct().filter_by(course_id=course_id)
    if but is not None:
        query = query.where(enrolments.c.id != but)
    return list(connection.scalars(query.where(enrolments.c.section.is_not(None))))


def respelt(
    said: Sequence[str | None], stored: Iterable[str | None], *, from_file: bool = False
) -> list[str | None]:
    """Each person's sections, spelt as the course has them, or else as the list first does.

    A file may join several with "and". A name that the course has is never split.
    """
    spelling = {section_key(name): name for each in set(stored) for name in split_sections(each)}
    known = set(spelling)
    listed = known | {section_key(name) for each in set(said) for name in split_sections(each)}

    def tidy(section: str) -> str:
        names = []
        for name in split_sections(section):
            is_whole = not from_file or section_key(name) in known
            names += [name] if is_whole else split_joined(name, listed)
        return join_sections(spelling.setdefault(section_key(name), name) for name in names)

    tidied = {each: each and tidy(each) for each in dict.fromkeys(said)}
    return [tidied[each] for each in said]
