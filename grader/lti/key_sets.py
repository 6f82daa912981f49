"""A cache of each platform's public keys."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from threading import Lock

from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey, RSAPublicNumbers
from jwt.utils import from_base64url_uint

from grader.errors import Message
from grader.lti.clock import Clock
from grader.lti.failures import LtiError, unreadable_reply
from grader.lti.fields import Fields, fields
from grader.lti.keys import ALGORITHM, KEY_BITS
from grader.lti.outbound import Outbound
from grader.lti.parties import Platform
from grader.lti.refusals import refusal

_COOL_DOWN = timedelta(seconds=10)  # anyone can post a made-up kid
_FRESH_FOR = timedelta(hours=1)  # so that a withdrawn key stops working
_USABLE_FOR = timedelta(days=1)  # while the key set cannot be fetched


@dataclass
class _KeySet:
    keys: dict[str, RSAPublicKey] = field(default_factory=dict)
    fetched: datetime | None = None
    tried: datetime | None = None
    trouble: Message | None = None
    lock: Lock = field(default_factory=Lock)


class KeySets:
    def __init__(self, outbound: Outbound, clock: Clock) -> None:
        self._outbound = outbound
        self._clock = clock
        self._sets: dict[str, _KeySet] = {}

    def find(self, platform: Platform, kid: str) -> RSAPublicKey:
        known = self._sets.setdefault(platform.jwks_url, _KeySet())
        if (key := known.keys.get(kid)) and self._within(_FRESH_FOR, known.fetched):
            return key
        with known.lock:
            if not self._within(_COOL_DOWN, known.tried):
                self._refresh(known, platform)
            if (key := known.keys.get(kid)) and self._within(_USABLE_FOR, known.fetched):
                return key
            if known.trouble:
                raise refusal("keys_unavailable", known.trouble)
        raise refusal("unknown_kid", kid)

    def _within(self, span: timedelta, since: datetime | None) -> bool:
        return since is not None and abs(self._clock() - since) < span

    def _refresh(self, known: _KeySet, platform: Platform) -> None:
        try:
            known.keys = self._fetch(platform)
            known.fetched, known.trouble = self._clock(), None
        except LtiError as error:
            known.trouble = error.message
        known.tried = self._clock()

    def _fetch(self, platform: Platform) -> dict[str, RSAPublicKey]:
        reply = self._outbound.send(platform.jwks_url, platform.origins)
        listed = fields(reply.json(self._clock())).get("keys")
        if not isinstance(listed, list):
            raise unreadable_reply()
        return {str(jwk.get("kid")): key for jwk in map(fields, listed) if (key := _usable(jwk))}


def _usable(jwk: Fields) -> RSAPublicKey | None:
    """Open edX states neither `alg` nor `use`; one odd key must not spoil the others."""
    purpose = (jwk.get("kty"), jwk.get("alg") or ALGORITHM, jwk.get("use") or "sig")
    if purpose != ("RSA", ALGORITHM, "sig") or "kid" not in jwk:
        return None
    try:
        e, n = (from_base64url_uint(str(jwk[name])) for name in ("e", "n"))
        key = RSAPublicNumbers(e, n).public_key()
    except (KeyError, ValueError):
        return None
    return key if key.key_size >= KEY_BITS else None
