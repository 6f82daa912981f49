"""Checks that an id_token is the platform's, is for us, and is for this very login."""

from datetime import datetime

import jwt

from grader.lti.fields import Fields, fields, number, parse_json
from grader.lti.key_sets import KeySets
from grader.lti.keys import ALGORITHM
from grader.lti.parties import Platform
from grader.lti.refusals import refusal

_CLOCK_SKEW_SECONDS = 60


def signed_claims(id_token: str, platform: Platform, key_sets: KeySets) -> Fields:
    try:
        header = jwt.get_unverified_header(id_token)
        if header.get("alg") != ALGORITHM:
            raise refusal("wrong_algorithm", header.get("alg"))
        if not header.get("kid"):
            raise refusal("missing_kid")
        # The signature alone: PyJWT would check the times against a clock of its own.
        payload = jwt.PyJWS().decode(id_token, key_sets.find(platform, header["kid"]), [ALGORITHM])
    except jwt.InvalidSignatureError as error:
        raise refusal("bad_signature") from error
    except (jwt.PyJWTError, UnicodeError, RecursionError) as error:
        raise refusal("malformed_token") from error
    if not (claims := fields(parse_json(payload))):
        raise refusal("malformed_token")
    return claims


def check_parties(claims: Fields, platform: Platform) -> None:
    if claims.get("iss") != platform.issuer:
        raise refusal("wrong_issuer", claims.get("iss"))
    audience = claims.get("aud")
    audiences = audience if isinstance(audience, list) else [audience]
    if platform.client_id not in audiences:
        raise refusal("wrong_audience", audience)
    party = claims.get("azp")
    if party != platform.client_id and (party is not None or len(audiences) > 1):
        raise refusal("wrong_azp", party)


def check_freshness(claims: Fields, nonce: str, now: datetime) -> None:
    expires = number(claims.get("exp"))
    if expires is None:
        raise refusal("missing_exp")
    if expires < now.timestamp() - _CLOCK_SKEW_SECONDS:
        raise refusal("expired")
    begins = max(number(claims.get(name)) or 0 for name in ("iat", "nbf"))
    if begins > now.timestamp() + _CLOCK_SKEW_SECONDS:
        raise refusal("issued_in_future")
    if not nonce or claims.get("nonce") != nonce:
        raise refusal("wrong_nonce")
