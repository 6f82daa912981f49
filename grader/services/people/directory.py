"""The people of a site, as an administrator finds them.

A person is an account with the enrolments that it has joined and its work that was set aside, or
else one enrolment that no account has joined. A name may fit several people, so each also has an
id, such as `user:5`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, false, func, select, true

from grader.errors import Message
from grader.services.base.checks import refuse, text_fault
from grader.services.base.paging import FIRST_PAGE, Page, Paging
from grader.services.base.rate_limit import person_key
from grader.services.base.refusals import Conflict, NotFound
from grader.services.base.rights import Caller, require_admin
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.people.accounts import Account, accounts_called, load_accounts
from grader.services.people.matching import Identified
from grader.services.people.roster import Member
from grader.storage.columns import folded
from grader.storage.tables import courses, enrolments, users

_ID = re.compile(r"(user|enrolment):([0-9]{1,18})")


@dataclass(frozen=True)
class Place(Member):
    """A member, with the slug of their course."""

    course: str
    detached_user_id: int | None


@dataclass(frozen=True)
class Profile:
    account: Account | None
    places: tuple[Place, ...]

    @property
    def id(self) -> str:
        return person_key(self.user_id, self.places[0].id if self.places else None)

    @property
    def user_id(self) -> int | None:
        return self.account.id if self.account else None

    @property
    def username(self) -> str:
        return (self.account or self.places[0]).username

    @property
    def names(self) -> list[str]:
        return _distinct(place.name for place in self.places)

    @property
    def emails(self) -> list[str]:
        return _distinct(place.email for place in self.places)

    @property
    def courses(self) -> list[str]:
        return _distinct(place.course for place in self.places)

    @property
    def label(self) -> str:
        places = (f"{place.course}: {place.username}" for place in self.places)
        details = ", ".join([*self.names, *self.emails, *places])
        return f"{self.username} ({details})" if details else self.username


def _mentions(who: Identified, search: str) -> bool:
    """Whether each word of the search is in a name, an email or a number."""
    details = (who.username, who.name, who.login, who.email, who.student_number)
    return _holds(details, search)


def list_people(
    site: Site, caller: Caller, search: str = "", paging: Paging = FIRST_PAGE
) -> Page[Profile]:
    """Accounts from the newest, and then the enrolments that have none."""
    require_admin(caller)
    with site.database.read() as connection:
        everyone = _profiles(connection, true(), true())
    found = [
        person
        for person in everyone
        if _holds([person.username, *person.courses], search)
        or any(_mentions(place, search) for place in person.places)
    ]
    return paging.page_of_list(found)


def find_person(
    connection: Connection,
    username: str | None,
    course: str | None = None,
    person_id: str | None = None,
) -> Profile:
    """The one person whom these fit. With `course`, only their data in that course is selected.

    Raises Conflict, with each one's id, if they fit several people.
    """
    refuse({"username": text_fault(username), "course": text_fault(course)})
    found = (
        _with_id(connection, person_id or "") if username is None else _called(connection, username)
    )
    parts = [(p, part) for p in found for part in (_in_course(p, course) if course else [p])]
    found = [part for whole, part in parts if person_id in (None, whole.id, part.id)]
    if person_id is None and username is not None:
        found = _best_fits(found, username, course)
    if not found:
        raise NotFound(
            Message("Nothing is stored about {username}.", username=username or person_id)
        )
    if len(found) > 1:
        raise Conflict(
            Message(
                "{username} may be a different person in each of these courses: {courses}. "
                "Choose one by id: {people}",
                username=username,
                courses=", ".join(_distinct(slug for each in found for slug in each.courses)),
                people="; ".join(f"{person.id} = {person.label}" for person in found),
            )
        )
    return found[0]


def view_person(site: Site, caller: Caller, person_id: str) -> Profile:
    require_admin(caller)
    with site.database.read() as connection:
        return find_person(connection, None, person_id=person_id)


def same_name_in(connection: Connection, person: Profile, username: str) -> list[str]:
    """The courses that list someone else by this name."""
    own = {place.id for place in person.places}
    named = _places(connection, enrolments.c.folded_name == folded(username))
    return [place.course for place in named if place.id not in own]


def _with_id(connection: Connection, person_id: str) -> list[Profile]:
    if not (parts := _ID.fullmatch(person_id)):
        return []
    if parts[1] == "user":
        return _profiles(connection, users.c.id == int(parts[2]), false())
    return _profiles(connection, false(), enrolments.c.id == int(parts[2]))


def _called(connection: Connection, name: str) -> list[Profile]:
    """Whoever signs in with this name, or is listed under it, alone or as `course/name`."""
    slug, _, rest = name.partition("/")
    course_ids = select(courses.c.id).where(courses.c.slug == slug).correlate(None)
    listed = (enrolments.c.folded_name == folded(name)) | (
        (enrolments.c.folded_name == folded(rest)) & enrolments.c.course_id.in_(course_ids)
    )
    holders = select(enrolments.c.user_id).where(listed)
    return _profiles(connection, accounts_called(name) | users.c.id.in_(holders), listed)


def _best_fits(found: list[Profile], name: str, course: str | None) -> list[Profile]:
    """An exact name wins: a member's within a course, and else an account's.

    `course/name` does not, since after a detach that account is not the member's.
    """
    if course is not None:
        return [p for p in found if any(place.username == name for place in p.places)] or found
    exact = [person for person in found if person.account and person.username == name]
    return exact if exact and "/" not in name else found


def _in_course(person: Profile, course: str) -> list[Profile]:
    """An account that an invitation made, and that has no other course, goes with its place."""
    places = tuple(place for place in person.places if place.course == course)
    is_all = person.account and person.account.came_from_a_roster and places == person.places
    return [Profile(person.account if is_all else None, places)] if places else []


def _profiles(
    connection: Connection, accounts: ColumnElement[bool], unjoined: ColumnElement[bool]
) -> list[Profile]:
    found = {account.id: account for account in load_accounts(connection, accounts)}
    holder = func.coalesce(enrolments.c.user_id, enrolments.c.detached_user_id)
    held = holder.in_(select(users.c.id).where(accounts))
    places: dict[int | None, list[Place]] = defaultdict(list)
    for place in _places(connection, held | (enrolments.c.user_id.is_(None) & unjoined)):
        user_id = place.user_id or place.detached_user_id
        places[user_id if user_id in found else None].append(place)
    return [
        *(Profile(each, tuple(places[each.id])) for each in found.values()),
        *(Profile(None, (place,)) for place in places[None]),
    ]


def _places(connection: Connection, among: ColumnElement[bool]) -> list[Place]:
    query = select(enrolments, courses.c.slug.label("course")).join_from(enrolments, courses)
    rows = connection.execute(query.where(among).order_by(enrolments.c.id))
    return [from_row(Place, row) for row in rows]


def _holds(details: Iterable[str | None], search: str) -> bool:
    text = folded(" ".join(filter(None, details)))
    return all(word in text for word in folded(search).split())


def _distinct(texts: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))
