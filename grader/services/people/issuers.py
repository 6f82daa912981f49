"""Every link, sign-in and token records what issued it, and ends when that ends.

An issuer is an account, with the token that it used and the instructor's place that gave it the
right. Ending deletes links and sign-ins and revokes tokens, so nothing comes back later.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Table, delete, false, func, or_, select, update

from grader.errors import Message
from grader.services.base.refusals import NotSignedIn
from grader.services.base.rights import Access, Caller, SiteRole
from grader.storage.tables import enrolments, links, sign_ins, tokens, users

Condition = ColumnElement[bool]
ISSUER_COLUMNS = ("issuer_user_id", "issuer_enrolment_id", "issuer_token_id")
INVITATION = "join"


def hold_issuer(
    connection: Connection, caller: Caller, access: Access | None = None
) -> dict[str, int | None]:
    """The issuer columns for what the caller is issuing.

    This locks the issuer's rows, so that whoever is ending them either waits, and then finds the
    new row, or has already finished, and the caller is refused.
    """
    user_id = caller.issuer_id or caller.user_id
    place = access.enrolment_id if access and access.role == "instructor" else None
    if user_id is None:
        # With no account to trace it to, it belongs to the instructor who let the caller in.
        place = caller.issuer_enrolment_id or place
    is_active: Condition = users.c.disabled_at.is_(None)
    if caller.role is SiteRole.ADMIN:
        is_active &= users.c.role == str(SiteRole.ADMIN)
    for table, row_id, is_valid in (
        (users, user_id, is_active),
        (enrolments, place, _IS_INSTRUCTOR),
        (tokens, caller.token_id, tokens.c.revoked_at.is_(None)),
    ):
        held = select(table.c.id).where(table.c.id == row_id, is_valid).with_for_update(read=True)
        if row_id is not None and connection.scalar(held) is None:
            raise NotSignedIn(Message("This account is disabled, or its access has just ended."))
    return dict(zip(ISSUER_COLUMNS, (user_id, place, caller.token_id), strict=True))


_IS_INSTRUCTOR = (enrolments.c.role == "instructor") & enrolments.c.dropped_at.is_(None)


# What depends on each kind of issuer


@dataclass(frozen=True)
class Dependents:
    """Selects rows of three tables. Whatever the tokens have issued is included too."""

    links: Condition
    sign_ins: Condition
    tokens: Condition | None = None

    def __or__(self, other: "Dependents") -> "Dependents":
        either = [each for each in (self.tokens, other.tokens) if each is not None]
        both = or_(*either) if either else None
        return Dependents(self.links | other.links, self.sign_ins | other.sign_ins, both)


NOTHING = Dependents(false(), false())


def of_tokens(among: Condition) -> Dependents:
    return Dependents(false(), false(), among)


def of_place(course_id: int, enrolment_id: int, role: str, user_id: int | None) -> Dependents:
    """The ways into an enrolment, and all that an instructor has issued in that course."""

    def rows(table: Table) -> Condition:
        found = table.c.enrolment_id == enrolment_id
        if role == "instructor":
            found |= table.c.issuer_enrolment_id == enrolment_id
        if role == "instructor" and user_id is not None:
            in_course = select(enrolments.c.id).where(enrolments.c.course_id == course_id)
            found |= (table.c.issuer_user_id == user_id) & table.c.enrolment_id.in_(in_course)
        return found

    theirs = (tokens.c.user_id == user_id) & (tokens.c.course_id == course_id)
    return Dependents(rows(links), rows(sign_ins), theirs if role == "instructor" else None)


def of_account(user_id: int) -> Dependents:
    """Every way into the account and its enrolments, and all that they have issued."""
    places = select(enrolments.c.id).where(enrolments.c.user_id == user_id)

    def rows(table: Table) -> Condition:
        own = (table.c.user_id == user_id) | table.c.enrolment_id.in_(places)
        return own | (table.c.issuer_user_id == user_id) | table.c.issuer_enrolment_id.in_(places)

    return Dependents(rows(links), rows(sign_ins), tokens.c.user_id == user_id)


def of_administrator(user_id: int) -> Dependents:
    """What the account has issued outside the courses that it teaches."""
    taught = select(enrolments.c.course_id).where(enrolments.c.user_id == user_id, _IS_INSTRUCTOR)
    members = enrolments.alias()
    in_taught = select(members.c.id).where(members.c.course_id.in_(taught))

    def rows(table: Table) -> Condition:
        elsewhere = table.c.enrolment_id.is_(None) | table.c.enrolment_id.not_in(in_taught)
        return (table.c.issuer_user_id == user_id) & elsewhere

    integrations = (tokens.c.user_id == user_id) & tokens.c.course_id.is_not(None)
    return Dependents(rows(links), rows(sign_ins), integrations & tokens.c.course_id.not_in(taught))


# Ending them, or saying beforehand what would end


@dataclass(frozen=True)
class Ending:
    """What stops working. `links` counts those that are not invitations, and `tokens` are names."""

    invitations: int = 0
    links: int = 0
    sign_ins: int = 0
    tokens: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return any((self.invitations, self.links, self.sign_ins, self.tokens))


def end(connection: Connection, dependents: Dependents, now: datetime) -> int:
    """Call it after changing the issuer's own row. Returns how many tokens it revoked."""
    revoked: list[int] = []
    among = dependents.tokens
    while among is not None:
        active = update(tokens).where(among, tokens.c.revoked_at.is_(None))
        found = connection.scalars(active.values(revoked_at=now).returning(tokens.c.id)).all()
        revoked += found
        among = tokens.c.issuer_token_id.in_(found) if found else None
    # Links go first, because one that is being used at this moment becomes a sign-in.
    for table, rows in ((links, dependents.links), (sign_ins, dependents.sign_ins)):
        connection.execute(delete(table).where(_with_issued(table, rows, revoked)))
    return len(revoked)


def preview_end(connection: Connection, dependents: Dependents, now: datetime) -> Ending:
    names: dict[int, str] = {}
    among = dependents.tokens
    while among is not None:
        active = select(*tokens.c["id", "name"]).where(among, tokens.c.revoked_at.is_(None))
        found = {row.id: row.name or f"#{row.id}" for row in connection.execute(active)}
        names |= found
        among = tokens.c.issuer_token_id.in_(found) if found else None

    def count(table: Table, rows: Condition, *more: Condition) -> int:
        live = _with_issued(table, rows, names), table.c.expires_at > now, *more
        return connection.execute(select(func.count()).select_from(table).where(*live)).scalar_one()

    return Ending(
        count(links, dependents.links, links.c.kind == INVITATION),
        count(links, dependents.links, links.c.kind != INVITATION),
        count(sign_ins, dependents.sign_ins),
        tuple(names[token_id] for token_id in sorted(names)),
    )


def _with_issued(table: Table, rows: Condition, token_ids: Collection[int]) -> Condition:
    return rows | table.c.issuer_token_id.in_(token_ids) if token_ids else rows
