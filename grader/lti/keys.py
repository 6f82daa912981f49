"""The tool's own signing keys."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.utils import to_base64url_uint

from grader.lti.fields import Fields

ALGORITHM = "RS256"
KEY_BITS = 2048
_BACKDATE_SECONDS = 10  # Moodle refuses a token issued in its own future
_LIFETIME_SECONDS = 300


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
        """For an LMS that cannot reach our key set."""
        public = _load(self.private_pem).public_key()
        form = serialization.PublicFormat.SubjectPublicKeyInfo
        return public.public_bytes(serialization.Encoding.PEM, form).decode()

    @property
    def public_jwk(self) -> dict[str, str]:
        numbers = _load(self.private_pem).public_key().public_numbers()
        n, e = (to_base64url_uint(value).decode() for value in (numbers.n, numbers.e))
        return {"kty": "RSA", "alg": ALGORITHM, "use": "sig", "kid": self.kid, "n": n, "e": e}

    def sign(self, claims: Fields, now: datetime) -> str:
        """A short-lived JWT."""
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
