"""The platform's keys, and its checks on what a tool signs."""

from functools import cache

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from flask import abort, make_response

from tests.support.lms.visitor import new_session


@cache  # making a key is slow, so platforms share them
def private_key(number):
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def public_jwk(number):
    jwk = jwt.algorithms.RSAAlgorithm.to_jwk(private_key(number).public_key(), as_dict=True)
    return jwk | {"kid": f"key-{number}", "alg": "RS256", "use": "sig"}


def require(condition, complaint, status=400):
    if not condition:
        abort(make_response({"error": complaint}, status))


def verified(lms, token, audience):
    """The client that signed a token, and its claims."""
    try:
        unchecked = jwt.decode(token, options={"verify_signature": False})
        client = lms.clients.get(unchecked.get("iss"))
        require(client, "invalid_client", 401)
        key = _tool_key(client, jwt.get_unverified_header(token).get("kid"))
        own_clock = {"verify_exp": False, "verify_iat": False, "require": ["exp", "iat"]}
        claims = jwt.decode(token, key, ["RS256"], audience=audience, options=own_clock)
    except jwt.PyJWTError as error:
        require(False, f"invalid_grant: {error}")
    now = lms.clock().timestamp()
    require(claims["iat"] <= now < claims["exp"] <= now + 3600, "invalid_grant: bad iat or exp")
    return client, claims


def _tool_key(client, kid):
    require(kid, "invalid_request: no kid")
    if kid not in client.keys:
        try:
            with new_session() as session:
                listed = session.get(client.jwks_url, timeout=10).json()["keys"]
        except OSError:
            require(False, "invalid_client: the key set cannot be fetched", 401)
        client.keys = {jwk["kid"]: jwt.PyJWK(jwk).key for jwk in listed if jwk["alg"] == "RS256"}
    require(kid in client.keys, "invalid_client: unknown kid", 401)
    return client.keys[kid]
