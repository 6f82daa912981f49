"""The tool's own signing keys, and the public keys of each LMS."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from threading import Lock

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey, RSAPublicNumbers
from jwt.utils import from_base64url_uint, to_base64url_uint

from grader.errors import Message
from grader.lti.errors import LtiError, refusal, unreadable_reply
from grader.lti.outbound import Outbound
from grader.lti.protocol import Clock, Fields, fields
from grader.lti.registration import Platform

ALGORITHM = "RS256"
KEY_BITS = 2048
_BACKDATE_SECONDS = 10  # Moodle refuses a token issued in its own future
_LIFETIME_SECONDS = 300

_COOL_DOWN = timedelta(seconds=10)  # anyone can post a made-up kid
_FRESH_FOR = timedelta(hours=1)  # so that a withdrawn key stops working
_USABLE_FOR = timedelta(days=1)  # while the key set cannot be fetched


@dataclass(frozen=True)
class ToolKey:
    kid: str
    private_pem: str = field(repr=False)

    @classmethod
    def generate(cls) -> "ToolKey":
        pem = rsa.generate_private_key(public_exponent=65537, key_size=KEY_BITS).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        return cls(secrets.token_hex(16), pem.decode())

    @property
    def public_pem(self) -> str:
        """The public key, to paste into an LMS that cannot reach our key set."""
        public = _load(self.private_pem).public_key()
        form = serialization.PublicFormat.SubjectPublicKeyInfo
        return public.public_bytes(serialization.Encoding.PEM, form).decode()

    @property
    def public_jwk(self) -> dict[str, str]:
        numbers = _load(self.private_pem).public_key().public_numbers()
        n, e = (to_base64url_uint(value).decode() for value in (numbers.n, numbers.e))
        return {"kty": "RSA", "alg": ALGORITHM, "use": "sig", "kid": self.kid, "n": n, "e": e}

    def sign(self, claims: Fields, now: datetime) -> str:
        """Sign the claims as a short-lived JWT."""
        issued = int(now.timestamp()) - _BACKDATE_SECONDS
        payload = {**claims, "iat": issued, "exp": issued + _LIFETIME_SECONDS}
        return jwt.encode(payload, _load(self.private_pem), ALGORITHM, headers={"kid": self.kid})


def jwks(keys: Iterable[ToolKey]) -> dict[str, list[dict[str, str]]]:
    """Our public key set. To rotate, sign with a new key and list the old one a while longer."""
    return {"keys": [key.public_jwk for key in keys]}


@lru_cache(maxsize=16)  # loading checks the primes, which costs many signatures' time
def _load(pem: str) -> rsa.RSAPrivateKey:
    key = serialization.load_pem_private_key(pem.encode(), password=None)
    if not isinstance(key, rsa.RSAPrivateKey):
        raise ValueError("An LTI key must be an RSA key.")
    return key


@dataclass
class _KeySet:
    keys: dict[str, RSAPublicKey] = field(default_factory=dict)
    fetched: datetime | None = None
    tried: datetime | None = None
    trouble: Message | None = None
    lock: Lock = field(default_factory=Lock)


class KeySets:
    """A cache of each platform's public keys."""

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
