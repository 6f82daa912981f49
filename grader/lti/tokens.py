"""Access tokens, cached for each registration and set of scopes."""

import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock

from grader.errors import Message
from grader.lti.clock import Clock
from grader.lti.failures import Refused, TryLater, unreadable_reply
from grader.lti.fields import Fields, fields, number, text
from grader.lti.keys import ToolKey
from grader.lti.outbound import Outbound
from grader.lti.parties import Platform

BEARER_TOKEN = re.compile(r"[!-~]+")

_MARGIN_SECONDS = 60
_ASSUMED_LIFETIME_SECONDS = 300


@dataclass
class _Held:
    token: str = field(default="", repr=False)
    good_until: float = 0
    lock: Lock = field(default_factory=Lock)


class AccessTokens:
    def __init__(self, outbound: Outbound, signing_key: Callable[[], ToolKey], clock: Clock):
        self._outbound = outbound
        self._signing_key = signing_key
        self._clock = clock
        self._held: dict[tuple[str, str, str, frozenset[str]], _Held] = {}

    def get(self, platform: Platform, scopes: frozenset[str], rejected: str | None = None) -> str:
        """A token other than the one that the platform has just `rejected`."""
        key = (platform.issuer, platform.client_id, platform.token_url, scopes)
        held = self._held.setdefault(key, _Held())
        with held.lock:
            now = self._clock().timestamp()
            if held.token == rejected or now >= held.good_until:
                grant = self._request(platform, scopes)
                token = text(grant.get("access_token")) or ""
                if not BEARER_TOKEN.fullmatch(token):
                    raise unreadable_reply()
                lifetime = number(grant.get("expires_in")) or _ASSUMED_LIFETIME_SECONDS
                held.token = token
                held.good_until = now + max(lifetime - _MARGIN_SECONDS, lifetime / 2)
            return held.token

    def _request(self, platform: Platform, scopes: frozenset[str]) -> Fields:
        assertion = {
            "iss": platform.client_id,
            "sub": platform.client_id,
            "aud": platform.audience or platform.token_url,
            "jti": secrets.token_urlsafe(24),
        }
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": self._signing_key().sign(assertion, self._clock()),
            "scope": " ".join(sorted(scopes)),
        }
        reply = self._outbound.send(platform.token_url, platform.origins, form=form)
        try:
            return fields(reply.json(self._clock()))
        except Refused as error:
            # Not final: a platform also says this while it cannot fetch our key set.
            message = Message(
                "The LMS gave the grader no access token ({detail}). If this lasts, "
                "ask its administrator to check the tool's key set address and services.",
                detail=reply.detail,
            )
            raise TryLater("no_token", message) from error
