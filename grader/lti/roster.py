"""Reads a course's members (Names and Role Provisioning Services)."""

from collections.abc import Iterator
from dataclasses import dataclass

from grader.lti.advantage import Advantage
from grader.lti.failures import unreadable_reply
from grader.lti.fields import Fields, fields, identifier, text, texts
from grader.lti.parties import Platform
from grader.lti.people import Person, read_person
from grader.lti.vocabulary import ROSTER_SCOPE

_CONTAINER = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"


@dataclass(frozen=True)
class Member:
    person: Person
    is_active: bool


def fetch_roster(advantage: Advantage, platform: Platform, url: str) -> tuple[Member, ...]:
    rows_by_user: dict[str, list[Fields]] = {}
    for row in _rows(advantage, platform, url):
        if not (user_id := identifier(row.get("user_id"))):
            raise unreadable_reply()
        rows_by_user.setdefault(user_id, []).append(row)
    return tuple(_member(user_id, rows) for user_id, rows in rows_by_user.items())


def _rows(advantage: Advantage, platform: Platform, url: str) -> Iterator[Fields]:
    for page in advantage.pages(platform, url, ROSTER_SCOPE, _CONTAINER):
        rows = fields(page).get("members")
        if not isinstance(rows, list):
            raise unreadable_reply()
        yield from map(fields, rows)


def _member(user_id: str, rows: list[Fields]) -> Member:
    """Someone listed more than once holds the roles of their active rows."""
    active = [row for row in rows if (text(row.get("status")) or "active").lower() == "active"]
    counted = active or rows
    roles = tuple(role for row in counted for role in texts(row.get("roles")))
    about = counted[0]
    person = read_person(user_id, roles, about, about.get("lis_person_sourcedid"))
    return Member(person, is_active=bool(active))
