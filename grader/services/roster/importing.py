"""Brings a whole list of people into a roster: all of it or none, and harmless to repeat."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from grader.errors import InputError, Message
from grader.rosters import read_roster
from grader.services.audit import audit
from grader.services.callers import Caller
from grader.services.courses import lock_course, open_course
from grader.services.rights import Right, authorize
from grader.services.roster.plan import BadPerson, Change, Person, plan_changes
from grader.services.roster.store import check_changes, load_members, write_changes
from grader.services.rows import from_row
from grader.services.site import Site
from grader.services.versions import Expected, State, require_version

ACTIONS = ("added", "changed", "unchanged", "dropped")


@dataclass(frozen=True)
class Import:
    dry_run: bool
    changes: tuple[Change, ...]

    @property
    def counts(self) -> dict[str, int]:
        counted = Counter(change.action for change in self.changes)
        return {action: counted[action] for action in ACTIONS}

    @property
    def state(self) -> State:
        """What a preview shows. An import that expects its version does this or nothing."""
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
    *,
    dry_run: bool = False,
    drop_missing: bool = False,
    expected: Expected = None,
) -> Import:
    # Rights come first, so that an outsider cannot make the server unpack a file.
    open_course(site, caller, course, Right.EDIT_ROSTER)
    rows = read_roster(file)
    people = [from_row(Person, row, name=row.name or None, is_test=None) for row in rows]
    try:
        return sync_roster(
            site,
            caller,
            course,
            people,
            dry_run=dry_run,
            drop_missing=drop_missing,
            expected=expected,
        )
    except BadPerson as bad:
        line = rows[bad.index].line
        located = {
            field: Message("Row {line}: {cause}", line=line, cause=cause)
            for field, cause in bad.errors.items()
        }
        raise InputError(located) from None


def sync_roster(
    site: Site,
    caller: Caller,
    course: str,
    people: Sequence[Person],
    *,
    dry_run: bool = False,
    drop_missing: bool = False,
    expected: Expected = None,
) -> Import:
    """Raises BadPerson, an InputError that also says which of the people is at fault."""
    now = site.clock()
    with site.database.read() if dry_run else site.database.write() as connection:
        access = authorize(connection, caller, course, Right.EDIT_ROSTER)
        lock_course(connection, access.course.id)
        members = load_members(connection, access.course.id)
        outcome = Import(dry_run, tuple(plan_changes(members, people, drop_missing)))
        require_version(expected, outcome.state, {})
        check_changes(access, members, outcome.changes)
        if not dry_run:
            write_changes(connection, access, outcome.changes, now)
            audit(connection, access, "roster.imported", outcome.counts, now)
    return outcome
