"""Remembers the reply to each form, so that all workers and nodes carry a form out only once.

A reply may hold a token, a link or a sign-in. It is encrypted with a key that is made from the
form as it was sent, which includes a random id that is stored nowhere. So the database and the
site's secret key together cannot open it.
"""

import hmac
import time
import zlib
from base64 import urlsafe_b64encode
from datetime import timedelta

from cryptography.fernet import Fernet
from sqlalchemy import delete, select, update

from grader.errors import Message
from grader.services.base.refusals import Refusal
from grader.services.base.site import Site
from grader.storage.statements import upsert
from grader.storage.tables import sent_forms

REPLY_LIFETIME = timedelta(days=7)
# A claim with no reply after this long has lost its worker, and the form may be sent again.
CLAIM_LIFETIME = timedelta(minutes=2)
WAIT_SECONDS = 10.0
_POLL_SECONDS = 0.05


class StillRunning(Refusal):
    """The first request that sent this form has not finished."""


class SentForm:
    """One sending of a form. Two requests with the same `content` count as the same form."""

    def __init__(self, site: Site, content: bytes) -> None:
        derived = hmac.digest(site.secret_key.encode(), content, "sha512")
        self._site = site
        self._digest = derived[:32].hex()
        self._cipher = Fernet(urlsafe_b64encode(derived[32:]))
        self._row = sent_forms.c.digest == self._digest

    def claim(self) -> bool:
        """Whether this request is the first. If it is, it must end with `keep` or `release`."""
        now = self._site.clock()
        with self._site.database.write() as connection:
            connection.execute(delete(sent_forms).where(sent_forms.c.expires_at <= now))
            new = upsert(connection.dialect, sent_forms).on_conflict_do_nothing()
            new = new.values(digest=self._digest, expires_at=now + CLAIM_LIFETIME)
            return connection.scalar(new.returning(sent_forms.c.digest)) is not None

    def keep(self, reply: bytes) -> None:
        sealed = self._cipher.encrypt(zlib.compress(reply)).decode()
        kept = {"reply": sealed, "expires_at": self._site.clock() + REPLY_LIFETIME}
        with self._site.database.write() as connection:
            connection.execute(update(sent_forms).where(self._row), kept)

    def release(self) -> None:
        """Forget a form that was refused, so that sending it again runs it again."""
        with self._site.database.write() as connection:
            connection.execute(delete(sent_forms).where(self._row))

    def reply(self) -> bytes | None:
        """Wait for the first request's reply. None if there was no such request, or it failed."""
        query = select(sent_forms.c.reply).where(
            self._row, sent_forms.c.expires_at > self._site.clock()
        )
        give_up = time.monotonic() + WAIT_SECONDS
        while time.monotonic() < give_up:
            with self._site.database.read() as connection:
                row = connection.execute(query).first()
            if row is None:
                return None
            if row.reply is not None:
                return zlib.decompress(self._cipher.decrypt(row.reply))
            time.sleep(_POLL_SECONDS)
        raise StillRunning(
            Message("This form is still being carried out. Send it again to see the result.")
        )
