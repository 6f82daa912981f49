"""Who is in a course.

Every change takes the same three steps, whether it comes from a form, a file or an LMS:
`plan_changes` works out what would change, `check_changes` refuses what is not allowed, and
`write_changes` stores it. An import is stored whole or not at all, and is harmless to repeat.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, insert, select, update

from grader.errors import InputError, Message
from grader.rosters import read_roster
from grader.services.base.audit import audit, differences
from grader.services.base.checks import choice_fault, refuse, text_fault, username_fault
from grader.services.base.paging import FIRST_PAGE, Page, Paging
from grader.services.base.refusals import Conflict, NotFound
from grader.services.base.rights import Access, Caller, Right, authorize
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.base.versions import Expected, State, require_version
from grader.services.people.accounts import join_operator_accounts
from grader.services.people.courses import lock_course, open_course
from grader.storage.statements import Prebuilt
from grader.storage.tables import enrolments

ROLES = ("instructor", "ta", "student")
IS_CURRENT_STUDENT = (enrolments.c.role == "student") & enrolments.c.dropped_at.is_(None)


# Members


@dataclass(frozen=True)
class Member:
    """`id` is the enrolment's. `user_id` is None until an account joins it."""

    id: int
    username: str
    role: str
    name: str | None
    email: str | None
    student_number: str | None
    lms_id: str | None
    canvas_id: str | None
    is_test: bool
    user_id: int | None
    dropped_at: datetime | None

    @property
    def joined(self) -> bool:
        return self.user_id is not None


def find_member(connection: Connection, course_id: int, username: str) -> Member:
    """A dropped member is not found."""
    row = _MEMBER.first(connection, course_id=course_id, username=username)
    if row is None:
        raise NotFound(Message("Nobody called {username} is in this course.", username=username))
    return from_row(Member, row)


def find_student(connection: Connection, course_id: int, username: str) -> Member:
    member = find_member(connection, course_id, username)
    if member.role != "student":
        raise NotFound(Message("{username} is not a student in this course.", username=username))
    return member


_MEMBER = Prebuilt(
    select(enrolments).where(
        enrolments.c.course_id == bindparam("course_id"),
        enrolments.c.username == bindparam("username"),
        enrolments.c.dropped_at.is_(None),
    )
)


# Planning changes


_DETAILS = ("name", "email", "student_number", "lms_id", "canvas_id")


@dataclass(frozen=True)
class Person:
    """What a file, form or LMS says of someone. None leaves a detail as it is; "" clears it."""

    username: str
    role: str | None = None
    name: str | None = None
    email: str | None = None
    student_number: str | None = None
    lms_id: str | None = None
    canvas_id: str | None = None
    is_test: bool | None = None


@dataclass(frozen=True)
class Change:
    """`action` is added, changed, unchanged or dropped. Someone who comes back is added."""

    action: str
    before: Member | None
    after: Person

    @property
    def touches_staff(self) -> bool:
        roles = {self.after.role, self.before.role if self.before else "student"}
        return self.action != "unchanged" and roles != {"student"}


class BadPerson(InputError):
    def __init__(self, index: int, error: InputError) -> None:
        super().__init__(error.errors)
        self.index = index


def plan_changes(
    members: Iterable[Member], people: Sequence[Person], drop_missing: bool = False
) -> list[Change]:
    """Raises BadPerson. `drop_missing` drops students only, since lists often leave staff out."""
    roster = _Roster(members)
    changes = []
    for index, person in enumerate(people):
        try:
            check_person(person)
            changes.append(_change(roster.claim(person), person))
        except InputError as error:
            raise BadPerson(index, error) from None
    if drop_missing:
        changes += [dropping(member) for member in roster.unclaimed_students()]
    return changes


def dropping(member: Member) -> Change:
    return Change("dropped", member, from_row(Person, member))


class _Roster:
    def __init__(self, members: Iterable[Member]) -> None:
        self._by_username = {member.username: member for member in members}
        self._by_lms_id = {m.lms_id: m for m in self._by_username.values() if m.lms_id}
        self._by_number = {
            m.student_number: m for m in self._by_username.values() if m.student_number
        }
        self._usernames: set[str] = set()
        self._lms_ids: set[str] = set()

    def claim(self, person: Person) -> Member | None:
        """Match a person to a member, once. The LMS's id is tried first, as logins can change."""
        named = self._by_username.get(person.username)
        member = self._by_lms_id.get(person.lms_id or "", named or self._named_by_number(person))
        if member and named and member is not named:
            taken = Message("This LMS id belongs to {username}.", username=member.username)
            raise InputError({"lms_id": taken})
        username = member.username if member else person.username
        if username in self._usernames or person.lms_id in self._lms_ids:
            raise InputError(
                {"username": Message("{username} is listed twice.", username=username)}
            )
        self._usernames.add(username)
        if person.lms_id:
            self._lms_ids.add(person.lms_id)
        return member

    def _named_by_number(self, person: Person) -> Member | None:
        """Match by student number, if either side uses that number as the username.

        So a file that gains or loses an email column still lists the same people.
        """
        member = self._by_number.get(person.student_number or "")
        names = (member.username, person.username) if member else ()
        return member if person.student_number in names else None

    def unclaimed_students(self) -> Iterator[Member]:
        for username, member in self._by_username.items():
            if (
                username not in self._usernames
                and member.role == "student"
                and not member.dropped_at
            ):
                yield member


def check_person(person: Person) -> None:
    refuse(
        {
            "username": username_fault(person.username),
            "role": choice_fault(person.role, ROLES),
            **{detail: text_fault(getattr(person, detail)) for detail in _DETAILS},
        }
    )


def _change(member: Member | None, person: Person) -> Change:
    known = from_row(Person, member) if member else Person(person.username, is_test=False)
    said: dict[str, Any] = {
        name: value or None for name in _DETAILS if (value := getattr(person, name)) is not None
    }
    if person.is_test is not None:
        said["is_test"] = person.is_test
    if member is None or member.dropped_at:
        # Rights that were taken away do not come back unless they are asked for.
        return Change("added", member, replace(known, role=person.role or "student", **said))
    after = replace(known, role=person.role or known.role, **said)
    return Change("unchanged" if after == known else "changed", member, after)


# Writing changes, under the course's lock


def load_members(
    connection: Connection, course_id: int, about: Person | None = None
) -> list[Member]:
    """All members, including dropped ones. With `about`, only those needed to plan that person."""
    query = select(enrolments).where(enrolments.c.course_id == course_id).order_by(enrolments.c.id)
    if about is not None:
        check_person(about)
        query = query.where(
            (enrolments.c.username == about.username)
            | (enrolments.c.lms_id == (about.lms_id or ""))
            | (enrolments.c.role == "instructor")
        )
    return [from_row(Member, row) for row in connection.execute(query)]


def check_changes(access: Access, members: Sequence[Member], changes: Sequence[Change]) -> None:
    if any(change.touches_staff for change in changes):
        access.require(Right.MANAGE_COURSE)
    before = {m.username for m in members if m.role == "instructor" and not m.dropped_at}
    after = before - {change.after.username for change in changes}
    after |= {
        c.after.username for c in changes if c.after.role == "instructor" and c.action != "dropped"
    }
    if before and not after:
        raise Conflict(Message("A course needs an instructor. Add another one first."))


def write_changes(
    connection: Connection, access: Access, changes: Sequence[Change], now: datetime
) -> None:
    course_id = access.course.id
    if new := [asdict(change.after) for change in changes if change.before is None]:
        connection.execute(insert(enrolments).values(course_id=course_id, created_at=now), new)
    for change in changes:
        if change.before is not None and change.action != "unchanged":
            _rewrite(connection, access, change, change.before, now)
    join_operator_accounts(connection, enrolments.c.course_id == course_id)


def _rewrite(
    connection: Connection, access: Access, change: Change, member: Member, now: datetime
) -> None:
    values = asdict(change.after)
    dropped_at = now if change.action == "dropped" else None
    connection.execute(_REWRITE, {**values, "dropped_at": dropped_at, "member": member.id})
    details = differences(asdict(from_row(Person, member)), values)
    audit(connection, access, f"member.{change.action}", details, now, enrolment_id=member.id)


_REWRITE = update(enrolments).where(enrolments.c.id == bindparam("member"))


# Listing, adding and dropping members


def list_members(
    site: Site, caller: Caller, course: str, paging: Paging = FIRST_PAGE, dropped: bool = False
) -> Page[Member]:
    """The current members, or else those who were dropped."""
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_ROSTER)
        gone = enrolments.c.dropped_at.is_not(None)
        query = select(enrolments).where(
            enrolments.c.course_id == access.course.id, gone if dropped else ~gone
        )
        rows = connection.execute(paging.oldest_first(query, enrolments.c.id)).all()
    return paging.page(rows, lambda row: from_row(Member, row))


def set_member(
    site: Site, caller: Caller, course: str, person: Person, *, expected: Expected = None
) -> Member:
    now = site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.EDIT_ROSTER)
        lock_course(connection, access.course.id)
        members = load_members(connection, access.course.id, about=person)
        [change] = plan_changes(members, [person])
        current = member_state(change.before) if change.before else {}
        require_version(expected, current, asdict(change.after) | {"dropped": False})
        check_changes(access, members, [change])
        write_changes(connection, access, [change], now)
        member = find_member(connection, access.course.id, change.after.username)
        if change.before is None:
            details = {"role": member.role}
            audit(connection, access, "member.added", details, now, enrolment_id=member.id)
    return member


def member_state(member: Member) -> State:
    return asdict(from_row(Person, member)) | {"dropped": member.dropped_at is not None}


def drop_member(site: Site, caller: Caller, course: str, username: str) -> None:
    """Their work is kept, and is theirs again if they are added again."""
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.EDIT_ROSTER)
        lock_course(connection, access.course.id)
        change = dropping(find_member(connection, access.course.id, username))
        check_changes(access, load_members(connection, access.course.id, change.after), [change])
        write_changes(connection, access, [change], site.clock())


# Importing a whole list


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
