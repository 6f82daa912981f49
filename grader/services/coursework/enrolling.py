"""Adds and changes members: one at a time, or a whole list from a file or an LMS's script.

An import is stored whole or not at all, and is harmless to repeat.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, select

from grader.errors import InputError, Message
from grader.rosters import NO_CHOICES, Choices, Layout, LeftOut, read_roster
from grader.services.assignments.model import revise
from grader.services.base.audit import audit
from grader.services.base.checks import choice_fault, refuse
from grader.services.base.paging import batches
from grader.services.base.rights import Caller, Right, authorize
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.base.versions import Expected, State, require_version
from grader.services.grades.changes import announce_grades
from grader.services.people.courses import lock_course, open_course
from grader.services.people.issuers import NOTHING, Ending, preview_end
from grader.services.people.matching import SAME_NAME_CHOICES, BadPerson, SameName, key_of
from grader.services.people.roster import (
    ACTIONS,
    Change,
    Member,
    Person,
    change_of,
    check_changes,
    find_member,
    load_members,
    member_state,
    plan_changes,
    write_changes,
)
from grader.services.people.sections import respelt, stored_sections
from grader.storage.columns import folded
from grader.storage.tables import assignments

_NO_FILE = Layout(None, ())


@dataclass(frozen=True)
class ImportOptions:
    dry_run: bool = False
    drop_missing: bool = False
    same_name: SameName = "ask"


@dataclass(frozen=True)
class Import:
    """`ending` is what stops working because an instructor gets another role."""

    dry_run: bool
    changes: tuple[Change, ...]
    ending: Ending
    layout: Layout = _NO_FILE
    left_out: tuple[LeftOut, ...] = ()

    @property
    def counts(self) -> dict[str, int]:
        counted = Counter(change.action for change in self.changes)
        return {action: counted[action] for action in ACTIONS}

    @property
    def state(self) -> State:
        """What a preview shows. Passing its version makes the import do exactly this or nothing."""
        return {
            change.after.username: [change.action, asdict(change.after)]
            for change in self.changes
            if change.action != "unchanged"
        }


def import_roster(
    site: Site,
    caller: Caller,
    course: str,
    file: bytes,
    options: ImportOptions,
    choices: Choices = NO_CHOICES,
    *,
    expected: Expected = None,
) -> Import:
    # Rights come first, so that an outsider cannot make the server unpack a file.
    open_course(site, caller, course, Right.EDIT_ROSTER)
    roster = read_roster(file, choices)
    rows = roster.people
    people = [
        from_row(Person, row, name=row.name or None, login=None, is_test=None) for row in rows
    ]

    def place(index: int) -> Message:
        return Message("row {row}", row=rows[index].line)

    try:
        outcome = _import(site, caller, course, people, options, place, expected, from_file=True)
    except BadPerson as bad:
        line = rows[bad.index].line
        located = {
            field: Message("Row {line}: {cause}", line=line, cause=cause)
            for field, cause in bad.errors.items()
        }
        raise InputError(located) from None
    return replace(outcome, layout=roster.layout, left_out=roster.left_out)


def sync_roster(
    site: Site, caller: Caller, course: str, people: Sequence[Person], options: ImportOptions
) -> Import:
    """An error is keyed by the place in the list, such as `members.2.email`."""
    place = "members.{}".format
    try:
        return _import(site, caller, course, people, options, place, None)
    except BadPerson as bad:
        located = {f"{place(bad.index)}.{field}": cause for field, cause in bad.errors.items()}
        raise InputError(located) from None


def _import(
    site: Site,
    caller: Caller,
    course: str,
    people: Sequence[Person],
    options: ImportOptions,
    place: Callable[[int], object],
    expected: Expected,
    *,
    from_file: bool = False,
) -> Import:
    refuse({"same_name": choice_fault(options.same_name, SAME_NAME_CHOICES)})
    now = site.clock()
    with site.database.read() if options.dry_run else site.database.write() as connection:
        access = authorize(connection, caller, course, Right.EDIT_ROSTER)
        lock_course(connection, access.course.id)
        members = load_members(connection, access.course.id)
        changes = plan_changes(
            members, people, place, options.drop_missing, options.same_name, from_file
        )
        dependents = NOTHING
        for change in changes:
            if change.before and change.before.role == "instructor" and change.ends_access:
                dependents |= change.before.dependents
        outcome = Import(options.dry_run, tuple(changes), preview_end(connection, dependents, now))
        require_version(expected, outcome.state, {})
        check_changes(access, members, changes)
        if not options.dry_run:
            write_changes(connection, access, changes, now)
            _announce_moves(connection, access.course.id, changes, now)
            audit(connection, access, "roster.imported", outcome.counts, now)
    return outcome


def set_member(
    site: Site, caller: Caller, course: str, person: Person, *, expected: Expected = None
) -> Member:
    now = site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.EDIT_ROSTER)
        lock_course(connection, access.course.id)
        members = load_members(connection, access.course.id, about=person)
        meant = _meant(members, person)
        others = stored_sections(connection, access.course.id, but=meant.id if meant else None)
        [section] = respelt([person.section], others)
        change = change_of(meant, replace(person, section=section))
        current = member_state(change.before) if change.before else {}
        require_version(expected, current, asdict(change.after) | {"dropped": False})
        check_changes(access, members, [change])
        write_changes(connection, access, [change], now)
        _announce_moves(connection, access.course.id, [change], now)
        member = find_member(connection, access.course.id, change.after.username)
        if change.before is None:
            details = {"role": member.role}
            audit(connection, access, "member.added", details, now, enrolment_id=member.id)
    return member


def _meant(members: Sequence[Member], person: Person) -> Member | None:
    """The member with this LMS id or username. Another member's identifier is refused."""
    named = [m for m in members if folded(m.username) == folded(person.username)]
    named = [m for m in named if m.username == person.username] or named
    in_lms = [m for m in members if person.lms_id and m.lms_id == person.lms_id]
    member = next(iter(named or in_lms), None)
    for field in ("lms_id", "email", "student_number"):
        value = key_of(getattr(person, field))
        holders = [m for m in members if value and key_of(getattr(m, field)) == value]
        if holders and member not in holders:
            cause = Message(
                "This belongs to the member {username}. Edit that member, or merge the two.",
                username=holders[0].username,
            )
            raise InputError({field: cause})
    return member


def _announce_moves(
    connection: Connection, course_id: int, changes: Sequence[Change], now: datetime
) -> None:
    """Another section may have another due time, and so make work late or on time."""
    moved = [c.before.id for c in changes if c.before and c.before.section != c.after.section]
    if not moved:
        return
    # The lock waits for an edit that is giving an assignment its first section dates.
    query = select(*assignments.c["id", "section_dates"]).filter_by(course_id=course_id)
    for row in connection.execute(query.order_by("id").with_for_update(key_share=True)).all():
        if row.section_dates:
            # A submission that has read the old section then starts again.
            revise(connection, row.id)
            for batch in batches(sorted(moved)):
                announce_grades(connection, row.id, "section", now, batch)
