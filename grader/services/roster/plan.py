"""Works out what a list of people would change in a roster, without changing anything."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from grader.errors import InputError, Message
from grader.services.checks import choice_fault, refuse, text_fault, username_fault
from grader.services.roster.model import ROLES, Member
from grader.services.rows import from_row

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
        """The LMS's id finds a member first, since it outlasts a change of login."""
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
        """A file of student numbers that gains or loses an email column lists the same people."""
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
