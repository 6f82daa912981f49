"""Signing in by password, and what a person may change about their own account."""

from collections.abc import Sequence

from sqlalchemy import select, update

from grader.errors import InputError, Message
from grader.services.callers import Caller
from grader.services.checks import refuse, required_text_fault, text_fault
from grader.services.refusals import TooOften
from grader.services.rights import require_account
from grader.services.signin import passwords, throttle
from grader.services.signin.links import Record
from grader.services.signin.sessions import SignIn, person_of, start_for_account
from grader.services.signin.throttle import Source
from grader.services.site import Site
from grader.services.tokens import digest_of
from grader.storage.tables import credentials, users

# Each costs a hash. Later namesakes sign in with their full name, and push out no earlier one.
_MOST_NAMESAKES = 8


def sign_in(site: Site, username: str, password: str, source: Source) -> SignIn:
    """`username` is an account's full name, or the name on the roster that it came from."""
    refuse({"username": required_text_fault(username), "password": text_fault(password)})
    name = username.strip()
    account = _choose(_opened_by(site, name, password, source), name)
    with site.database.write() as connection:
        # A reset may have come while the password was being checked, and must win.
        current = select(credentials.c.password_hash).where(credentials.c.user_id == account.id)
        if connection.scalar(current.with_for_update()) != account.password_hash:
            raise _no_match()
        throttle.forgive(site, connection, person_of(account.id), source)
        return start_for_account(connection, account.id, site.clock())


def change_password(site: Site, caller: Caller, old: str, new: str, source: Source) -> SignIn:
    """Ends every sign-in of the account, and gives a new one for this browser."""
    user_id = require_account(caller)
    new_hash = passwords.hash_new(new, caller.username)
    throttle.count_try(site, person_of(user_id), source)
    with site.database.read() as connection:
        stored = select(credentials.c.password_hash).where(credentials.c.user_id == user_id)
        old_hash = connection.scalar(stored)
    if not passwords.matches(old_hash, old):
        raise InputError({"old_password": Message("This is not your current password.")})
    with site.database.write() as connection:
        passwords.store(connection, user_id, caller.username, new_hash)
        return start_for_account(connection, user_id, site.clock())


def keep_language(site: Site, caller: Caller, language: str | None) -> None:
    """For the account's later sign-ins, in any browser. None leaves the choice to the browser."""
    own = credentials.c.user_id == require_account(caller)
    with site.database.write() as connection:
        connection.execute(update(credentials).where(own).values(language=language))


def _opened_by(site: Site, name: str, password: str, source: Source) -> list[Record]:
    namesakes = _namesakes(site, name)
    if not namesakes:
        throttle.count_try(site, digest_of(passwords.folded(name)), source)
        passwords.matches(None, password)
    opened, waits = [], []
    for account in namesakes:
        try:
            throttle.count_try(site, person_of(account.id), source)
        except TooOften as wait:
            waits.append(wait)
        else:
            opened += [account] if passwords.matches(account.password_hash, password) else []
    if waits and not opened:
        raise waits[0]
    return opened


def _namesakes(site: Site, name: str) -> Sequence[Record]:
    exact = users.c.username == name
    query = (
        select(*users.c["id", "username"], credentials.c.password_hash)
        .join_from(users, credentials)
        .where(exact | (credentials.c.short_name == passwords.folded(name)))
        .order_by(exact.desc(), users.c.id)
    )
    with site.database.read() as connection:
        return connection.execute(query.limit(_MOST_NAMESAKES)).all()


def _choose(opened: Sequence[Record], name: str) -> Record:
    if not opened:
        raise _no_match()
    if len(opened) == 1 or opened[0].username == name:
        return opened[0]
    names = ", ".join(account.username for account in opened)
    several = Message("Several accounts match. Type the full name of one: {names}", names=names)
    raise InputError({"username": several})


def _no_match() -> InputError:
    return InputError({"password": Message("The username or the password is wrong.")})
