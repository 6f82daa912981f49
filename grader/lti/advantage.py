"""Authorised calls to a platform's grade and roster services."""

from collections.abc import Iterator
from urllib.parse import urljoin

from grader.errors import Message
from grader.lti.clock import Clock
from grader.lti.failures import Refused, unreadable_reply
from grader.lti.guard import check_url
from grader.lti.outbound import Outbound
from grader.lti.parties import Platform
from grader.lti.replies import Reply
from grader.lti.tokens import AccessTokens

_MOST_PAGES = 1000


class Advantage:
    def __init__(self, outbound: Outbound, tokens: AccessTokens, clock: Clock) -> None:
        self._outbound = outbound
        self._tokens = tokens
        self.clock = clock

    def call(
        self, platform: Platform, url: str, scope: str, headers: dict[str, str], json: object = None
    ) -> Reply:
        def send(token: str) -> Reply:
            authorised = headers | {"Authorization": f"Bearer {token}"}
            return self._outbound.send(url, platform.origins, authorised, json=json)

        check_url(url, platform.origins, self._outbound.policy)  # before a token is asked for
        token = self._tokens.get(platform, frozenset([scope]))
        reply = send(token)
        # A token can be withdrawn early. Open edX says so with a 403.
        if reply.status in (401, 403) and not reply.is_throttled:
            return send(self._tokens.get(platform, frozenset([scope]), rejected=token))
        return reply

    def pages(self, platform: Platform, url: str, scope: str, media_type: str) -> Iterator[object]:
        seen: set[str] = set()
        while url not in seen and len(seen) < _MOST_PAGES:
            seen.add(url)
            reply = self.call(platform, url, scope, {"Accept": media_type})
            yield reply.json(self.clock())
            if not (following := reply.next_link):
                return
            try:
                url = urljoin(url, following)
            except ValueError as error:
                raise unreadable_reply() from error
        raise Refused("endless_pages", Message("The LMS sent a list whose pages never end."))
