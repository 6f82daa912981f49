"""A platform's HTTP reply, and what its status means for us."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from grader.errors import Message
from grader.lti.failures import Refused, TryLater, unreadable_reply
from grader.lti.fields import number, parse_json, text

_LONGEST_WAIT_SECONDS = 24 * 3600
# requests' own parser cuts an address at a semicolon, and these addresses are opaque.
_NEXT_LINK = re.compile(r'<([^<>]*)>[^<]*?;\s*rel\s*=\s*(?:"[^"]*?|)\bnext\b', re.IGNORECASE)


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]  # blind to case
    body: bytes

    @property
    def is_throttled(self) -> bool:
        """Canvas throttles with a 403, which only its text or its quota tells from a refusal."""
        quota = number(self.headers.get("X-Rate-Limit-Remaining"))
        spent = b"rate limit" in self.body.lower() or (quota is not None and quota <= 0)
        told_to_wait = "Retry-After" in self.headers
        return self.status == 429 or (self.status == 403 and (spent or told_to_wait))

    @property
    def is_page(self) -> bool:
        return self.body.lstrip().startswith(b"<")

    @property
    def next_link(self) -> str | None:
        found = _NEXT_LINK.search(self.headers.get("Link", ""))
        return found[1] if found else None

    @property
    def detail(self) -> str:
        """The status and the platform's own words, to show beside ours."""
        words = None if self.is_page else text(self.body[:200].decode(errors="replace"))
        return f"HTTP {self.status}: {words}" if words else f"HTTP {self.status}"

    def check(self, now: datetime) -> None:
        """Raise TryLater or Refused unless the call succeeded."""
        if 200 <= self.status < 300:
            return
        if self.is_throttled:
            message = Message("The LMS asked us to slow down.")
            raise TryLater("throttled", message, self._retry_after(now))
        if 300 <= self.status < 400:  # often to a maintenance page
            message = Message("The LMS pointed to another address, which is never followed.")
            raise TryLater("redirected", message, self._retry_after(now))
        if self.status >= 500 or self.status in (408, 409, 423, 425):
            message = Message("The LMS is not available ({detail}).", detail=self.detail)
            raise TryLater("unavailable", message, self._retry_after(now))
        raise self._refusal()

    def json(self, now: datetime) -> object:
        self.check(now)
        if (value := parse_json(self.body)) is None:
            raise unreadable_reply()
        return value

    def _refusal(self) -> Refused:
        if self.status in (401, 403):
            message = Message(
                "The LMS denied access ({detail}). "
                "Ask its administrator to check what the grader is allowed to do.",
                detail=self.detail,
            )
            return Refused("forbidden", message)
        if self.status in (404, 410):
            message = Message(
                "The LMS has nothing at this address ({detail}). "
                "If the activity still exists there, open it once.",
                detail=self.detail,
            )
            return Refused("not_found", message)
        message = Message("The LMS refused the request ({detail}).", detail=self.detail)
        return Refused("rejected", message)

    def _retry_after(self, now: datetime) -> float | None:
        header = self.headers.get("Retry-After", "")
        seconds = number(header)
        if seconds is None:
            try:
                moment = parsedate_to_datetime(header)
            except (ValueError, OverflowError):
                return None
            seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds()
        return min(max(seconds, 0), _LONGEST_WAIT_SECONDS)
