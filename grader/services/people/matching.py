"""Finds the member whom each row of a list means.

A row matches on every identifier that it shares with a member, in any letter case. A wrong match
hands one student's work to another, and a missed one splits a student in two. So where the
identifiers leave doubt, the import stops and names both.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, Literal, Protocol, TypeVar

from grader.errors import InputError, Message
from grader.rosters import fold
from grader.storage.columns import folded

# What to do with a row that has only its name in common with a member.
SameName = Literal["ask", "same", "different"]
SAME_NAME_CHOICES = ("ask", "same", "different")
_ROW_NUMBER = re.compile(r"[1-9]\d{0,2}")


class Identified(Protocol):
    @property
    def username(self) -> str: ...
    @property
    def role(self) -> str | None: ...
    @property
    def name(self) -> str | None: ...
    @property
    def login(self) -> str | None: ...
    @property
    def email(self) -> str | None: ...
    @property
    def student_number(self) -> str | None: ...
    @property
    def lms_id(self) -> str | None: ...
    @property
    def canvas_id(self) -> str | None: ...


M = TypeVar("M", bound=Identified)


class BadPerson(InputError):
    """`index` says which of the listed people is at fault."""

    def __init__(self, index: int, error: InputError) -> None:
        super().__init__(error.errors)
        self.index = index


def key_of(identifier: str | None) -> str:
    """Brightspace puts # before an id, and a stored roster may still have it."""
    return folded(identifier or "").removeprefix("#")


def names_of(who: Identified) -> set[str]:
    """These are compared as one kind, since a login is often an email or a student number."""
    return set(map(key_of, (who.username, who.login, who.email, who.student_number))) - {""}


def lost_zeros(number: str | None, known: str | None) -> bool:
    """Whether `number` is `known` after a spreadsheet has dropped its leading zeros."""
    return bool(number and known and number != known and number == known.lstrip("0"))


def may_be_row_number(who: Identified) -> bool:
    return bool(_ROW_NUMBER.fullmatch(who.student_number or ""))


def match_people(
    members: Iterable[M],
    people: Sequence[Identified],
    same_name: SameName,
    place: Callable[[int], object],
) -> list[M | None]:
    """Each person's member, or None for a new one. `place` names a row by its index.

    Raises BadPerson.
    """
    matcher = _Matcher(members, people, same_name, place)
    # A name or a number without its zeros counts only among those whom no identifier has matched.
    for step in (matcher.match_identifiers, matcher.check_names):
        for index in range(len(people)):
            try:
                step(index)
            except InputError as error:
                raise BadPerson(index, error) from None
    return matcher.found


class _Matcher(Generic[M]):
    def __init__(
        self,
        members: Iterable[M],
        people: Sequence[Identified],
        same_name: SameName,
        place: Callable[[int], object],
    ) -> None:
        self.found: list[M | None] = [None] * len(people)
        self._people, self._same_name, self._place = people, same_name, place
        self._holders: dict[tuple[str, str], list[M]] = defaultdict(list)
        self._namesakes: dict[str, list[M]] = defaultdict(list)
        self._by_digits: dict[str, list[M]] = defaultdict(list)
        for member in members:
            for key in _keys(member):
                self._holders[key].append(member)
            for digits in _digits(member):
                self._by_digits[digits].append(member)
            self._namesakes[_name_key(member)].append(member)
        self._rows_named: dict[str, list[int]] = defaultdict(list)
        for index, person in enumerate(people):
            self._rows_named[_name_key(person)].append(index)
        self._row_of_key: dict[tuple[str, str], int] = {}
        self._row_of_member: dict[str, int] = {}
        self._new_by_digits: dict[str, Identified] = {}

    def match_identifiers(self, index: int) -> None:
        person = self._people[index]
        keys = sorted(_keys(person))
        for key in keys:
            if (other := self._row_of_key.setdefault(key, index)) != index:
                cause = Message(
                    "{value} is listed twice: also in {other}.",
                    value=key[1],
                    other=self._place(other),
                )
                raise InputError({"username": cause})
        holders = {m.username: m for key in keys for m in self._holders.get(key, ())}
        if len(holders) > 1:
            first, second, *_ = holders.values()
            cause = Message(
                "{person} matches two members: {first} and {second}. If those are one person, "
                "merge them. If not, correct the list or the roster.",
                person=_label(person),
                first=_label(first),
                second=_label(second),
            )
            raise InputError({"lms_id" if person.lms_id else "username": cause})
        for member in holders.values():
            if field := _disagreement(person, member):
                raise _not_the_same(field, person, member)
            self._claim(index, member)

    def check_names(self, index: int) -> None:
        person, member = self._people[index], self.found[index]
        namesakes = self._namesakes.get(_name_key(person), []) if person.name else []
        if member is None:
            self._check_zeros(person)
            self._match_name(index, namesakes)
        elif _is_renamed(person, member) and _is_weak(person, member):
            # Either name may be someone else's too, as when a column has slipped.
            others = namesakes or self._unmatched_rows(member)
            if others:
                raise _not_the_same("name", person, member)

    def _unmatched_rows(self, named: Identified) -> list[int]:
        return [row for row in self._rows_named[_name_key(named)] if self.found[row] is None]

    def _check_zeros(self, person: Identified) -> None:
        for digits in _digits(person):
            others: list[Identified] = [
                member
                for member in self._by_digits.get(digits, ())
                if member.username not in self._row_of_member or not are_unrelated(person, member)
            ]
            earlier = self._new_by_digits.setdefault(digits, person)
            others += [] if earlier is person or are_unrelated(person, earlier) else [earlier]
            if others:
                cause = Message(
                    "{person} may be {other}, since a spreadsheet drops leading zeros. "
                    "Write the number alike in both. If they are two people, add one by hand.",
                    person=_label(person),
                    other=_label(others[0]),
                )
                raise InputError({"student_number": cause})

    def _match_name(self, index: int, namesakes: Sequence[M]) -> None:
        person = self._people[index]
        possible = [
            member
            for member in namesakes
            if member.username not in self._row_of_member and not _are_two(person, member)
            # A name alone must never give a student the place of one of the staff.
            if member.role == (person.role or "student")
        ]
        if not possible or self._same_name == "different":
            return
        if self._same_name == "same":
            self._claim_only_namesake(index, possible)
            return
        cause = Message(
            "{person} has the name of {member}, and no identifier in common. "
            "Say whether people with the same name are the same, or give them one identifier.",
            person=_label(person),
            member=_label(possible[0]),
        )
        raise InputError({"same_name": cause})

    def _claim_only_namesake(self, index: int, members: Sequence[M]) -> None:
        person, member = self._people[index], members[0]
        rows = [r for r in self._unmatched_rows(person) if not _are_two(self._people[r], member)]
        if len(members) > 1 or len(rows) > 1:
            cause = Message(
                "Several people have the name of {person}. Give the member {member} an identifier "
                "from this list, so that it is clear which is which.",
                person=_label(person),
                member=_label(member),
            )
            raise InputError({"same_name": cause})
        self._claim(index, member)

    def _claim(self, index: int, member: M) -> None:
        if (other := self._row_of_member.setdefault(member.username, index)) != index:
            cause = Message(
                "{value} is listed twice: also in {other}.",
                value=_label(member),
                other=self._place(other),
            )
            raise InputError({"username": cause})
        self.found[index] = member


def _keys(who: Identified) -> set[tuple[str, str]]:
    in_lms = {("lms", key_of(each)) for each in (who.lms_id, who.canvas_id) if each}
    return in_lms | {("name", name) for name in names_of(who)}


def _digits(who: Identified) -> set[str]:
    numbers = {key_of(who.student_number), key_of(who.username)} - {key_of(who.lms_id)}
    return {number.lstrip("0") for number in numbers if number.isdecimal()}


def _differ(one: str | None, other: str | None) -> bool:
    return bool(one and other) and key_of(one) != key_of(other)


def _other_id(person: Identified, member: Identified) -> str | None:
    """The field that shows them to be two people. An email or a login may simply have changed."""
    if _differ(person.canvas_id, member.canvas_id):
        return "canvas_id"
    # A Canvas file's ID says nothing about the id that another system has given the member.
    if _differ(person.lms_id, member.lms_id) and person.lms_id != person.canvas_id:
        return "lms_id"
    new, old = (key_of(who.student_number) for who in (person, member))
    was_row_number = may_be_row_number(member) and not may_be_row_number(person)
    is_other = _differ(new.lstrip("0"), old.lstrip("0")) and not was_row_number
    return "student_number" if is_other else None


def _are_two(person: Identified, namesake: Identified) -> bool:
    field = _other_id(person, namesake)
    if field == "student_number":
        return not (may_be_row_number(person) or may_be_row_number(namesake))
    return field is not None


def _disagreement(person: Identified, member: Identified) -> str | None:
    """The field in which a row contradicts the member whom it matches."""
    if person.lms_id and key_of(person.lms_id) == key_of(member.lms_id):
        return None
    if field := _other_id(person, member):
        return field
    if not (_is_renamed(person, member) and _is_weak(person, member)):
        return None
    if are_unrelated(person, member) and _differ(person.email, member.email):
        return "email"
    [shared] = names_of(person) & names_of(member)
    # A row's number, or an LMS's number that stands in for a username, may be anyone's by chance.
    by_chance = _ROW_NUMBER.fullmatch(shared) or shared in map(
        key_of, (person.lms_id, member.lms_id)
    )
    shorter, longer = sorted((set(_words(who)) for who in (person, member)), key=len)
    return "name" if by_chance and not shorter <= longer else None


def _is_weak(person: Identified, member: Identified) -> bool:
    """Whether the match rests on one identifier, which a person may have typed."""
    return [kind for kind, _ in _keys(person) & _keys(member)] == ["name"]


def _words(who: Identified) -> list[str]:
    return [word for part in re.split(r"[\s,]+", who.name or "") if (word := fold(part))]


def _name_key(who: Identified) -> str:
    """The same for "Lee, Ann" and "Ann Lee", and for 张三 with or without a space."""
    words = _words(who)
    is_cjk = words and unicodedata.east_asian_width(words[0][0]) == "W"
    return "".join(words if is_cjk else sorted(words))


def _is_renamed(one: Identified, other: Identified) -> bool:
    return bool(one.name and other.name) and _name_key(one) != _name_key(other)


def are_unrelated(one: Identified, other: Identified) -> bool:
    """Whether both have a name, and the names have no word in common."""
    return _is_renamed(one, other) and set(_words(one)).isdisjoint(_words(other))


def _label(who: Identified) -> str:
    details = dict.fromkeys(filter(None, (who.name, who.student_number, who.email, who.lms_id)))
    details.pop(who.username, None)
    return f"{who.username} ({', '.join(details)})" if details else who.username


def _not_the_same(field: str, person: Identified, member: Identified) -> InputError:
    cause = Message(
        "{person} shares an identifier with the member {member}, but their details disagree. "
        "Correct the list, or edit the member first.",
        person=_label(person),
        member=_label(member),
    )
    return InputError({field: cause})
