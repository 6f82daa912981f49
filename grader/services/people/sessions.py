"""Sign-ins. They live in the database, so every node knows them and any node can end one."""

import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TypedDict

from sqlalchemy import Connection, bindparam, delete, insert, select

from grader.errors import Message
from grader.services.base.paging import batches
from grader.services.base.refusals import Forbidden
from grader.services.base.rights import Caller, SiteRole
from grader.services.base.site import Site
from grader.services.people.tokens import digest_of
from grader.storage.statements import Prebuilt
from grader.storage.tables import credentials, enrolments, sign_ins, users

ACCOUNT_LIFETIME = timedelta(days=7)
CONFINED_LIFETIME = timedelta(hours=12)


@dataclass(frozen=True)
class SignIn:
    """Only the secret's digest is stored. `person` is the same for all sign-ins of one person."""

    secret: str = field(repr=False)
    person: str
    language: str | None = None


class Launched(TypedDict, total=False):
    """The registration and deployment of a launch, and how it narrows its sign-in: see `Caller`."""

    platform_id: int
    deployment: str
    launched_as: str | None
    opened: list[int] | None


def person_of(user_id: int) -> str:
    return f"account {user_id}"


def start_for_account(connection: Connection, user_id: int, now: datetime) -> SignIn:
    _refuse_disabled(connection, user_id)
    language = connection.scalar(
        select(credentials.c.language).where(credentials.c.user_id == user_id)
    )
    secret = _start(connection, now, ACCOUNT_LIFETIME, user_id=user_id)
    return SignIn(secret, person_of(user_id), language)


def start_for_enrolment(
    connection: Connection,
    enrolment_id: int,
    role: str,
    now: datetime,
    launch: Launched | None = None,
    issuer: Mapping[str, int | None] | None = None,
) -> SignIn:
    """This sign-in opens one course, and only while the person is in it with this role."""
    holder = select(enrolments.c.user_id).where(enrolments.c.id == enrolment_id)
    _refuse_disabled(connection, connection.scalar(holder))
    secret = _start(
        connection,
        now,
        CONFINED_LIFETIME,
        enrolment_id=enrolment_id,
        role=role,
        launch=launch,
        **issuer or {},
    )
    return SignIn(secret, f"enrolment {enrolment_id}")


def caller_of(site: Site, secret: str) -> Caller | None:
    with site.database.read() as connection:
        row = _HOLDER.first(connection, digest=digest_of(secret), now=site.clock())
    if row is None:
        return None
    if row.user_id is not None:
        return Caller(row.username, row.user_id, SiteRole(row.role))
    if row.member is None:
        return None
    launch: Launched = row.launch or Launched()
    opened = launch.get("opened")
    return Caller(
        row.member,
        None,
        course_id=row.course_id,
        enrolment_id=row.enrolment_id,
        launched_as=launch.get("launched_as"),
        opened=None if opened is None else frozenset(opened),
        token_id=row.issuer_token_id,
        issuer_id=row.issuer_user_id,
        issuer_enrolment_id=row.issuer_enrolment_id,
    )


def end_sign_in(site: Site, secret: str) -> None:
    with site.database.write() as connection:
        connection.execute(delete(sign_ins).where(sign_ins.c.digest == digest_of(secret)))


def end_sign_ins_of(connection: Connection, user_id: int) -> None:
    connection.execute(delete(sign_ins).where(sign_ins.c.user_id == user_id))


def end_launches(connection: Connection, platform_id: int, but: Collection[str] = ()) -> None:
    """End the sign-ins that a registration issued, except through these deployments."""
    launched = select(*sign_ins.c["digest", "launch"]).where(sign_ins.c.enrolment_id.is_not(None))
    ended = [
        digest
        for digest, launch in connection.execute(launched)
        if launch and launch.get("platform_id") == platform_id and launch["deployment"] not in but
    ]
    for batch in batches(ended):
        connection.execute(delete(sign_ins).where(sign_ins.c.digest.in_(batch)))


def _refuse_disabled(connection: Connection, user_id: int | None) -> None:
    """The lock makes an administrator who is disabling the account wait, and end this sign-in."""
    since = select(users.c.disabled_at).where(users.c.id == user_id).with_for_update(read=True)
    if user_id is not None and connection.scalar(since):
        raise Forbidden(Message("This account is disabled. Ask an administrator."))


def _start(connection: Connection, now: datetime, lifetime: timedelta, **whose: object) -> str:
    connection.execute(delete(sign_ins).where(sign_ins.c.expires_at <= now))
    secret = secrets.token_urlsafe(32)
    row = {"digest": digest_of(secret), "expires_at": now + lifetime, **whose}
    connection.execute(insert(sign_ins), row)
    return secret


_STILL_ENROLLED = (
    (enrolments.c.id == sign_ins.c.enrolment_id)
    & (enrolments.c.role == sign_ins.c.role)
    & enrolments.c.dropped_at.is_(None)
)
_HOLDER = Prebuilt(
    select(
        *sign_ins.c["user_id", "enrolment_id", "launch"],
        *sign_ins.c["issuer_user_id", "issuer_enrolment_id", "issuer_token_id"],
        *users.c["username", "role"],
        enrolments.c.username.label("member"),
        enrolments.c.course_id,
    )
    .outerjoin_from(sign_ins, users, users.c.id == sign_ins.c.user_id)
    .outerjoin(enrolments, _STILL_ENROLLED)
    .where(sign_ins.c.digest == bindparam("digest"), sign_ins.c.expires_at > bindparam("now"))
)
