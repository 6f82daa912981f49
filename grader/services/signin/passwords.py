"""Hashes, checks and stores passwords."""

import secrets
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError
from sqlalchemy import Connection

from grader.errors import Message
from grader.services.checks import refuse, text_fault
from grader.services.signin import links as one_time
from grader.services.signin.sessions import end_all
from grader.storage.statements import upsert
from grader.storage.tables import credentials, links

SHORTEST = 10
_FEWEST_DIFFERENT = 4
# OWASP's Argon2id setting with 19 MiB, so that a whole class can sign in at once on a small host.
_HASHER = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)


def hash_new(password: str, username: str) -> str:
    """Slow on purpose: call it before opening a transaction."""
    refuse({"password": text_fault(password) or _weakness(password, username)})
    return _HASHER.hash(_normal(password))


def matches(password_hash: str | None, password: str) -> bool:
    """With no hash it takes as long, so that the time does not tell which names exist."""
    try:
        return _HASHER.verify(password_hash or _decoy(), _normal(password))
    except VerifyMismatchError:
        return False


def store(connection: Connection, user_id: int, name: str, password_hash: str) -> None:
    """Ends the account's sign-ins and reset links. `name` counts only for a first password."""
    new = upsert(connection.dialect, credentials).values(
        user_id=user_id, password_hash=password_hash, short_name=folded(name)
    )
    changed = {"password_hash": new.excluded.password_hash}
    connection.execute(new.on_conflict_do_update(index_elements=["user_id"], set_=changed))
    end_all(connection, user_id)
    one_time.withdraw(connection, one_time.Kind.RESET, links.c.user_id == user_id)


def folded(name: str) -> str:
    return _normal(name).strip().casefold()


def _normal(text: str) -> str:
    """A Chinese keyboard may give full-width letters one day, and plain ones the next."""
    return unicodedata.normalize("NFKC", text)


def _weakness(password: str, username: str) -> Message | None:
    if len(password) < SHORTEST:
        return Message("Use at least {count} characters.", count=SHORTEST)
    if len(set(password)) < _FEWEST_DIFFERENT or folded(password) == folded(username):
        return Message("This is too easy to guess. Try a few unrelated words.")
    return None


@cache
def _decoy() -> str:
    return _HASHER.hash(secrets.token_urlsafe())
