"""Imports a whole list of people, from a file or from an LMS's script.

An import is stored whole or not at all, and is harmless to repeat.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace

from grader.errors import InputError, Message
from grader.rosters import NO_CHOICES, Choices, Layout, LeftOut, read_roster
from grader.services.base.audit import audit
from grader.services.base.checks import choice_fault, refuse
from grader.services.base.rights import Caller, Right, authorize
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.base.versions import Expected, State, require_version
from grader.services.people.courses import lock_course, open_course
from grader.services.people.issuers import NOTHING, Ending, preview_end
from grader.services.people.matching import SAME_NAME_CHOICES, BadPerson, SameName
from grader.services.people.roster import (
    ACTIONS,
    Change,
    Person,
    check_changes,
    load_members,
    plan_changes,
    write_changes,
)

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
            audit(connection, access, "roster.imported", outcome.counts, now)
    return outcome
