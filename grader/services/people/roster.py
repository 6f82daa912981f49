"""Who is in a course.

Every change takes the same three steps, whether it comes from a form, a file or an LMS:
`change_of` works out what would change, `check_changes` refuses what is not allowed, and
`write_changes` stores it.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    and_,
    bindparam,
    case,
    func,
    insert,
    select,
    true,
    update,
)

from grader.errors import InputError, Message
from grader.services.base.audit import audit, differences
from grader.services.base.checks import choice_fault, refuse, text_fault, username_fault
from grader.services.base.paging import FIRST_PAGE, Page, Paging
from grader.services.base.refusals import Conflict, NotFound
from grader.services.base.rights import Access, Caller, Right, authorize
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.base.versions import State
from grader.services.people.accounts import join_operator_accounts
from grader.services.people.courses import lock_course
from grader.services.people.issuers import Dependents, Ending, end, of_place, preview_end
from grader.services.people.matching import (
    BadPerson,
    SameName,
    key_of,
    lost_zeros,
    match_people,
    may_be_row_number,
    names_of,
)
from grader.services.people.sections import in_section, respelt
from grader.storage.columns import folded
from grader.storage.statements import Prebuilt
from grader.storage.tables import enrolments, users
from grader.storage.tables.courses import folded_details

ROLES = ("instructor", "ta", "student")
_LONGEST_SECTIONS = 500
IS_CURRENT_STUDENT = (enrolments.c.role == "student") & enrolments.c.dropped_at.is_(None)


# Members


@dataclass(frozen=True)
class Member:
    """`id` is the enrolment's. `user_id` is None until an account joins it."""

    id: int
    course_id: int
    username: str
    role: str
    name: str | None
    login: str | None
    email: str | None
    student_number: str | None
    lms_id: str | None
    canvas_id: str | None
    section: str | None
    is_test: bool
    user_id: int | None
    dropped_at: datetime | None

    @property
    def joined(self) -> bool:
        return self.user_id is not None

    @property
    def dependents(self) -> Dependents:
        """What ends when they lose this place or this role."""
        return of_place(self.course_id, self.id, self.role, self.user_id)


def find_member(connection: Connection, course_id: int, username: str) -> Member:
    """A dropped member is not found."""
    row = _MEMBER.first(connection, course_id=course_id, username=username)
    if row is None:
        raise NotFound(Message("Nobody called {username} is in this course.", username=username))
    return from_row(Member, row)


def find_any_member(connection: Connection, course_id: int, username: str) -> Member:
    """A dropped member is found too."""
    refuse({"username": text_fault(username)})
    query = select(enrolments).filter_by(course_id=course_id, username=username)
    if (row := connection.execute(query).first()) is None:
        raise NotFound(Message("Nobody called {username} is on this roster.", username=username))
    return from_row(Member, row)


def find_student(connection: Connection, course_id: int, username: str) -> Member:
    member = find_member(connection, course_id, username)
    if member.role != "student":
        raise NotFound(Message("{username} is not a student in this course.", username=username))
    return member


def is_mentioned(search: str) -> ColumnElement[bool]:
    """Whether each word of the search is in a member's names, email or student number."""
    refuse({"search": text_fault(search)})
    words = folded(search).split()
    return and_(true(), *(enrolments.c.folded_details.contains(w, autoescape=True) for w in words))


_MEMBER = Prebuilt(
    select(enrolments).where(
        enrolments.c.course_id == bindparam("course_id"),
        enrolments.c.username == bindparam("username"),
        enrolments.c.dropped_at.is_(None),
    )
)


# Planning changes


ACTIONS = ("added", "changed", "unchanged", "dropped")
DETAILS = ("name", "login", "email", "student_number", "lms_id", "canvas_id", "section")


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
    login: str | None = None
    section: str | None = None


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

    @property
    def ends_access(self) -> bool:
        return self.action == "dropped" or bool(self.before and self.before.role != self.after.role)


def plan_changes(
    members: Sequence[Member],
    people: Sequence[Person],
    place: Callable[[int], object],
    drop_missing: bool,
    same_name: SameName,
    from_file: bool,
) -> list[Change]:
    """Raises BadPerson. `drop_missing` drops students only, since lists often leave staff out."""
    for index, person in enumerate(people):
        try:
            check_person(person)
        except InputError as error:
            raise BadPerson(index, error) from None
    said, stored = [each.section for each in people], (each.section for each in members)
    sections = respelt(said, stored, from_file=from_file)
    people = [replace(each, section=name) for each, name in zip(people, sections, strict=True)]
    found = match_people(members, people, same_name, place)
    changes = [
        change_of(member, _as_news(member, person) if member else person)
        for member, person in zip(found, people, strict=True)
    ]
    if drop_missing:
        listed = {member.id for member in found if member}
        students = (m for m in members if m.role == "student" and not m.dropped_at)
        changes += [dropping(member) for member in students if member.id not in listed]
    return changes


def _as_news(member: Member, person: Person) -> Person:
    """A listed row, without what would only spoil the member's identifiers."""
    derived = (person.email, person.student_number, person.canvas_id, f"lms-{person.lms_id}")
    is_new_login = person.username not in derived and key_of(person.username) not in names_of(
        member
    )
    if is_new_login and person.login is None:
        person = replace(person, login=person.username)
    is_row_number = may_be_row_number(person) and person.username == person.student_number
    if is_row_number or lost_zeros(person.student_number, member.student_number):
        person = replace(person, student_number=member.student_number or person.student_number)
    if person.canvas_id and person.lms_id == person.canvas_id and member.lms_id:
        person = replace(person, lms_id=None)
    return person


def dropping(member: Member) -> Change:
    return Change("dropped", member, from_row(Person, member))


def check_person(person: Person) -> None:
    refuse(
        {
            "username": username_fault(person.username),
            "role": choice_fault(person.role, ROLES),
            **{detail: text_fault(getattr(person, detail)) for detail in DETAILS},
            "section": text_fault(person.section, _LONGEST_SECTIONS),
        }
    )


def change_of(member: Member | None, person: Person) -> Change:
    check_person(person)
    known = from_row(Person, member) if member else Person(person.username, is_test=False)
    said: dict[str, Any] = {
        name: value or None for name in DETAILS if (value := getattr(person, name)) is not None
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
            (enrolments.c.folded_name == folded(about.username))
            | (enrolments.c.lms_id == (about.lms_id or ""))
            | (func.lower(enrolments.c.email) == func.lower(about.email or ""))
            | (func.lower(enrolments.c.student_number) == func.lower(about.student_number or ""))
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


def member_row(person: Person) -> dict[str, Any]:
    """The values with which to update a row of `enrolments`."""
    return asdict(person) | {"folded_details": folded_details(asdict(person))}


def _rewrite(
    connection: Connection, access: Access, change: Change, member: Member, now: datetime
) -> None:
    values = asdict(change.after)
    dropped_at = now if change.action == "dropped" else None
    connection.execute(
        _REWRITE, {**member_row(change.after), "dropped_at": dropped_at, "member": member.id}
    )
    if change.ends_access:
        end(connection, member.dependents, now)
    details = differences(asdict(from_row(Person, member)), values)
    audit(connection, access, f"member.{change.action}", details, now, enrolment_id=member.id)


# Set-aside work that is put on the roster has been given to that member.
_REWRITE = (
    update(enrolments).where(enrolments.c.id == bindparam("member")).values(detached_user_id=None)
)


# Listing and dropping members


def list_members(
    site: Site,
    caller: Caller,
    course: str,
    paging: Paging = FIRST_PAGE,
    dropped: bool = False,
    section: str | None = None,
) -> Page[Member]:
    """The current members, or else those who were dropped."""
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_ROSTER)
        query = select(enrolments).where(_listed(connection, access, dropped, section))
        rows = connection.execute(paging.oldest_first(query, enrolments.c.id)).all()
    return paging.page(rows, lambda row: from_row(Member, row))


def search_roster(
    site: Site,
    caller: Caller,
    course: str,
    paging: Paging,
    dropped: bool,
    section: str | None,
    search: str,
) -> tuple[Page[Member], int]:
    """The members who match, with staff first, and the number of students before the search."""
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_ROSTER)
        listed = _listed(connection, access, dropped, section)
        rank = case({role: place for place, role in enumerate(ROLES)}, value=enrolments.c.role)
        query = select(enrolments).where(listed, is_mentioned(search))
        rows = connection.execute(paging.by_offset(query.order_by(rank, enrolments.c.id))).all()
        students = select(func.count()).where(listed, enrolments.c.role == "student")
        page = paging.page_by_offset([from_row(Member, row) for row in rows])
        return page, connection.execute(students).scalar_one()


def members_named(
    site: Site, caller: Caller, course: str, usernames: Collection[str]
) -> dict[str, Member]:
    """By username, with the dropped. Ask for no more than a page shows."""
    for username in usernames:
        refuse({"username": text_fault(username)})
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_ROSTER)
        query = select(enrolments).filter_by(course_id=access.course.id)
        rows = connection.execute(query.where(enrolments.c.username.in_(usernames)))
        return {row.username: from_row(Member, row) for row in rows}


def _listed(
    connection: Connection, access: Access, dropped: bool, section: str | None
) -> ColumnElement[bool]:
    gone = enrolments.c.dropped_at.is_not(None)
    return and_(
        enrolments.c.course_id == access.course.id,
        gone if dropped else ~gone,
        in_section(connection, access.course.id, section),
    )


@dataclass(frozen=True)
class MemberAccess:
    """The account that has joined a place, and what would stop if the member lost the place."""

    account: str | None
    ending: Ending


def member_access(site: Site, caller: Caller, course: str, username: str) -> MemberAccess:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.EDIT_ROSTER)
        member = find_any_member(connection, access.course.id, username)
        account = connection.scalar(select(users.c.username).where(users.c.id == member.user_id))
        return MemberAccess(account, preview_end(connection, member.dependents, site.clock()))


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
