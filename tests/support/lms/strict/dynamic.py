"""The platform's side of Dynamic Registration."""

from urllib.parse import urlsplit

from flask import Blueprint, g, request

from tests.support.lms.strict.names import SCOPES, TOOL
from tests.support.lms.strict.records import Client
from tests.support.lms.strict.signing import require

routes = Blueprint("dynamic", __name__)

_FIXED = {
    "application_type": "web",
    "response_types": ["id_token"],
    "token_endpoint_auth_method": "private_key_jwt",
}


@routes.get("/openid-configuration")
def configuration():
    lms = g.lms
    if lms.is_canvas:
        _invitation()
    offer = {
        "issuer": lms.issuer,
        "authorization_endpoint": lms.url + "/auth",
        "token_endpoint": lms.url + "/token",
        "jwks_uri": lms.url + "/jwks",
        "registration_endpoint": lms.school_url + "/registrations",
        "scopes_supported": ["openid", *SCOPES],
        "https://purl.imsglobal.org/spec/lti-platform-configuration": {
            "product_family_code": lms.mode
        },
    }
    return offer | ({"authorization_server": lms.audience} if lms.audience else {})


@routes.post("/registrations")
def register():
    lms, sent = g.lms, request.get_json()
    lms.registration_tokens.remove(_invitation())
    tool = sent.get(TOOL, {})
    require(all(sent.get(name) == _FIXED[name] for name in _FIXED), f"expected {_FIXED}")
    require(set(sent["grant_types"]) == {"implicit", "client_credentials"}, "bad grant_types")
    require(sent.get("client_name") and tool.get("claims"), "no client_name or claims")
    require(urlsplit(tool["target_link_uri"]).netloc == tool.get("domain"), "wrong domain")
    scopes = tuple(sent["scope"].split())
    require(set(scopes) <= set(SCOPES), "invalid_scope")
    if lms.is_canvas:
        require(all(message.get("placements") for message in tool["messages"]), "no placements")
    addresses = sent["initiate_login_uri"], sent["redirect_uris"], sent["jwks_uri"]
    client = Client(*addresses, tool["target_link_uri"], scopes, metadata=sent)
    lms.clients[client.id] = client
    deployment = {} if lms.is_canvas else {"deployment_id": client.deployment_id}
    return sent | {"client_id": client.id, TOOL: tool | deployment}


def _invitation():
    token = request.headers.get("Authorization", "").removeprefix("Bearer ")
    require(token in g.lms.registration_tokens, "invalid registration token", 401)
    return token
