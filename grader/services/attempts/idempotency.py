"""Lets a client send a submission again, after a lost reply, without making a second attempt."""

from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, select

from grader.errors import InputError, Message
from grader.services.assignments.store import Overtaken
from grader.services.attempts.model import Receipt
from grader.services.attempts.store import as_attempt, digest, load_attempts
from grader.services.checks import refuse, required_text_fault
from grader.storage.statements import Prebuilt, upsert
from grader.storage.tables import idempotency_keys

FIELD = "Idempotency-Key"
MAX_KEY = 255


@dataclass(frozen=True)
class Claim:
    """A person's key, and a digest of the request that they sent with it."""

    owner: str
    key: str
    digest: str


def owner_key(user_id: int | None, enrolment_id: int | None) -> str:
    """Names the person whose keys and rate limit these are."""
    return f"user:{user_id}" if user_id is not None else f"enrolment:{enrolment_id}"


def claim(owner: str, key: str | None, *request: object) -> Claim | None:
    if key is None:
        return None
    refuse({FIELD: required_text_fault(key, MAX_KEY)})
    return Claim(owner, key, digest(request))


def replay(connection: Connection, claim: Claim | None) -> Receipt | None:
    """The attempt that this key already stands for, if any."""
    if claim is None:
        return None
    row = _FIND.first(connection, owner=claim.owner, key=claim.key)
    if row is None:
        return None
    if row.digest != claim.digest:
        raise InputError({FIELD: Message("This key was already used for a different submission.")})
    return repeat_of(connection, row.attempt_id)


def repeat_of(connection: Connection, attempt_id: int) -> Receipt:
    [row] = load_attempts(connection, [attempt_id])
    return Receipt(as_attempt(row, as_staff=False), is_new=False)


def settle(connection: Connection, claim: Claim | None, attempt_id: int) -> None:
    """Tie the key to the attempt. Raises Overtaken if a racing request has just used the key."""
    if claim and not _TIE.all(connection, attempt_id=attempt_id, **vars(claim)):
        raise Overtaken


_FIND = Prebuilt(
    select(*idempotency_keys.c["digest", "attempt_id"]).where(
        idempotency_keys.c.owner == bindparam("owner"), idempotency_keys.c.key == bindparam("key")
    )
)
_TIE = Prebuilt(
    lambda dialect: (
        upsert(dialect, idempotency_keys)
        .on_conflict_do_nothing()
        .returning(idempotency_keys.c.attempt_id)
    )
)
