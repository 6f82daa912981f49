"""Links that are good once. What each kind allows is decided where it is issued and used."""

import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, insert, select

from grader.errors import Message
from grader.services.refusals import NotFound
from grader.services.rights import Access, Right
from grader.services.roster.model import Member
from grader.services.tokens import digest_of
from grader.storage.tables import courses, enrolments, links

Record = Row[*tuple[Any, ...]]


class Kind(StrEnum):
    """The value starts the link's path."""

    SETUP = "setup"
    INVITATION = "join"
    RESET = "reset"
    ENTRY = "enter"


LIFETIMES = {
    Kind.SETUP: timedelta(days=1),
    Kind.INVITATION: timedelta(days=30),
    Kind.RESET: timedelta(days=3),
    Kind.ENTRY: timedelta(minutes=10),
}


@dataclass(frozen=True)
class Link:
    """Only the secret's digest is stored, so a link can be shown only as it is issued."""

    kind: Kind
    username: str
    expires_at: datetime
    secret: str = field(repr=False)

    def url(self, site_address: str) -> str:
        return f"{site_address}/{self.kind}/{self.secret}"


class DeadLink(NotFound):
    def __init__(self) -> None:
        super().__init__(
            Message(
                "This link has been used, or has expired. If you have set a password, sign in. "
                "If not, ask for a new link."
            )
        )


def issue(
    connection: Connection, kind: Kind, username: str, now: datetime, **whose: object
) -> Link:
    connection.execute(delete(links).where(links.c.expires_at <= now))
    link = Link(kind, username, now + LIFETIMES[kind], secrets.token_urlsafe(32))
    row = {"digest": digest_of(link.secret), "kind": str(kind), "expires_at": link.expires_at}
    connection.execute(insert(links), row | whose)
    return link


def require_right_over(access: Access, member: Member) -> None:
    """To say who gets into a place on the staff takes the right to appoint staff."""
    if member.role != "student":
        access.require(Right.MANAGE_COURSE)


def issue_for_member(
    connection: Connection, kind: Kind, access: Access, member: Member, now: datetime
) -> Link:
    require_right_over(access, member)
    whose = {"enrolment_id": member.id, "role": member.role, "user_id": member.user_id}
    return issue(connection, kind, member.username, now, **whose)


def withdraw(connection: Connection, kind: Kind, among: ColumnElement[bool]) -> None:
    connection.execute(delete(links).where(links.c.kind == str(kind), among))


def look_up(connection: Connection, kind: Kind, secret: str, now: datetime) -> Record:
    return alive(connection.execute(select(links).where(_is(kind, secret, now))).first())


def use_up(connection: Connection, kind: Kind, secret: str, now: datetime) -> Record:
    """Of two who come together, one gets the link. If the transaction fails, it stays good."""
    used = delete(links).where(_is(kind, secret, now)).returning(links)
    return alive(connection.execute(used).first())


def member_of(connection: Connection, link: Record) -> Record:
    """The enrolment with its course's slug and title, unless it was dropped or changed role."""
    query = (
        select(enrolments, *courses.c["slug", "title"])
        .join_from(enrolments, courses)
        .where(enrolments.c.id == link.enrolment_id, enrolments.c.role == link.role)
        .where(enrolments.c.dropped_at.is_(None))
    )
    return alive(connection.execute(query).first())


def alive(row: Record | None) -> Record:
    if row is None:
        raise DeadLink
    return row


def _is(kind: Kind, secret: str, now: datetime) -> ColumnElement[bool]:
    named = (links.c.digest == digest_of(secret)) & (links.c.kind == str(kind))
    return named & (links.c.expires_at > now)
