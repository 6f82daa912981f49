"""Passwords: hashing them, signing in with them, and slowing down anyone who guesses.

Tries are counted for each account, and never for an address alone, which a classroom may share.
A browser that has signed in to the account before has its own count, which no stranger can use up.
"""

import secrets
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError
from sqlalchemy import Connection, delete, select, update

from grader.errors import InputError, Message
from grader.services.base.checks import refuse, required_text_fault, text_fault
from grader.services.base.rate_limit import count_use
from grader.services.base.refusals import TooOften
from grader.services.base.rights import Caller, require_account
from grader.services.base.rows import AnyRow
from grader.services.base.site import Site
from grader.services.people.accounts import accounts_called
from grader.services.people.links import LinkKind, withdraw_links
from grader.services.people.sessions import SignIn, end_sign_ins_of, person_of, start_for_account
from grader.services.people.tokens import digest_of
from grader.storage.columns import folded
from grader.storage.statements import upsert
from grader.storage.tables import credentials, links, rate_windows, users

SHORTEST = 10
_FEWEST_DIFFERENT = 4
# OWASP's Argon2id setting with 19 MiB, so that a whole class can sign in at once on a small host.
_HASHER = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)


# Hashing and storing


def hash_new_password(password: str, username: str) -> str:
    """Slow on purpose: call it before opening a transaction."""
    refuse({"password": text_fault(password) or _weakness(password, username)})
    return _HASHER.hash(_normal(password))


def password_matches(password_hash: str | None, password: str) -> bool:
    """This takes as long without a hash, so timing does not reveal which accounts exist."""
    try:
        return _HASHER.verify(password_hash or _decoy(), _normal(password))
    except VerifyMismatchError:
        return False


def store_password(connection: Connection, user_id: int, name: str, password_hash: str) -> None:
    """Also ends the account's sign-ins and reset links. `name` is stored only the first time."""
    new = upsert(connection.dialect, credentials).values(
        user_id=user_id, password_hash=password_hash, short_name=folded(name)
    )
    changed = {"password_hash": new.excluded.password_hash}
    connection.execute(new.on_conflict_do_update(index_elements=["user_id"], set_=changed))
    end_sign_ins_of(connection, user_id)
    withdraw_links(connection, LinkKind.RESET, links.c.user_id == user_id)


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


# Limiting tries


PERIOD = timedelta(minutes=5)
TRIES_FROM_ONE_SOURCE = 10
TRIES_FROM_ALL_STRANGERS = 100
_PREFIX = "sign-in "


@dataclass(frozen=True)
class SignInSource:
    """Where a sign-in comes from.

    `known_to` is the person who last signed in from this browser, and `browser` is the id that it
    was given then.
    """

    address: str
    known_to: str | None = None
    browser: str = ""


def _count_try(site: Site, person: str, source: SignInSource) -> None:
    """Call it before checking the password, so that parallel tries all count. Raises TooOften."""
    now = site.clock()
    with site.database.write() as connection:
        count_use(connection, _rate_key(person, source), TRIES_FROM_ONE_SOURCE, now, PERIOD)
        if source.known_to != person:
            count_use(connection, _PREFIX + person, TRIES_FROM_ALL_STRANGERS, now, PERIOD)


def _clear_tries(site: Site, connection: Connection, person: str, source: SignInSource) -> None:
    """Reset this source's count after a sign-in, and delete all counts that have expired."""
    over = rate_windows.c.key.startswith(_PREFIX) & (rate_windows.c.ends_at <= site.clock())
    forgiven = rate_windows.c.key == _rate_key(person, source)
    connection.execute(delete(rate_windows).where(forgiven | over))


def _rate_key(person: str, source: SignInSource) -> str:
    where = source.browser if source.known_to == person else source.address
    return f"{_PREFIX}{person} from {where}"


# Signing in, and changing one's own account


# Each account with the typed name costs a hash. Accounts after these must use their full name.
_MOST_NAMESAKES = 8


def sign_in(site: Site, username: str, password: str, source: SignInSource) -> SignIn:
    """`username` is an account's full name, or its name on a roster, in any letter case."""
    refuse({"username": required_text_fault(username), "password": text_fault(password)})
    name = username.strip()
    account = _choose(_opened_by(site, name, password, source), name)
    with site.database.write() as connection:
        # A reset may have come while the password was being checked, and must win.
        current = select(credentials.c.password_hash).where(credentials.c.user_id == account.id)
        if connection.scalar(current.with_for_update()) != account.password_hash:
            raise _no_match()
        _clear_tries(site, connection, person_of(account.id), source)
        return start_for_account(connection, account.id, site.clock())


def change_password(site: Site, caller: Caller, old: str, new: str, source: SignInSource) -> SignIn:
    """Ends every sign-in of the account, and gives a new one for this browser."""
    user_id = require_account(caller)
    new_hash = hash_new_password(new, caller.username)
    _count_try(site, person_of(user_id), source)
    with site.database.read() as connection:
        stored = select(credentials.c.password_hash).where(credentials.c.user_id == user_id)
        old_hash = connection.scalar(stored)
    if not password_matches(old_hash, old):
        raise InputError({"old_password": Message("This is not your current password.")})
    with site.database.write() as connection:
        store_password(connection, user_id, caller.username, new_hash)
        return start_for_account(connection, user_id, site.clock())


def keep_language(site: Site, caller: Caller, language: str | None) -> None:
    """Store the language for the account's later sign-ins. None lets the browser choose."""
    own = credentials.c.user_id == require_account(caller)
    with site.database.write() as connection:
        connection.execute(update(credentials).where(own).values(language=language))


def _opened_by(site: Site, name: str, password: str, source: SignInSource) -> list[AnyRow]:
    namesakes = _namesakes(site, name)
    if not namesakes:
        _count_try(site, digest_of(folded(name)), source)
        password_matches(None, password)
    opened, waits = [], []
    for account in namesakes:
        try:
            _count_try(site, person_of(account.id), source)
        except TooOften as wait:
            waits.append(wait)
        else:
            opened += [account] if password_matches(account.password_hash, password) else []
    if waits and not opened:
        raise waits[0]
    return opened


def _namesakes(site: Site, name: str) -> Sequence[AnyRow]:
    exact = users.c.username == name
    query = (
        select(*users.c["id", "username"], credentials.c.password_hash)
        .join_from(users, credentials)
        .where(accounts_called(name))
        .order_by(exact.desc(), (users.c.folded_name == folded(name)).desc(), users.c.id)
    )
    with site.database.read() as connection:
        return connection.execute(query.limit(_MOST_NAMESAKES)).all()


def _choose(opened: Sequence[AnyRow], name: str) -> AnyRow:
    if not opened:
        raise _no_match()
    in_full = [account for account in opened if folded(account.username) == folded(name)]
    if len(opened) == 1 or len(in_full) == 1 or opened[0].username == name:
        return opened[0]
    names = ", ".join(account.username for account in opened)
    several = Message("Several accounts match. Type the full name of one: {names}", names=names)
    raise InputError({"username": several})


def _no_match() -> InputError:
    return InputError({"password": Message("The username or the password is wrong.")})
