"""Describes this tool to an LMS: for Dynamic Registration, and as Canvas's JSON."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from grader.lti import vocabulary
from grader.lti.parties import Tool

_CANVAS_PLACEMENTS = ("assignment_selection", "link_selection")


def canvas_configuration(tool: Tool) -> dict[str, object]:
    """What a Canvas administrator pastes into a new LTI developer key."""
    placement = {
        "message_type": vocabulary.DEEP_LINKING_REQUEST,
        "target_link_uri": tool.launch_url,
    }
    placements = [{"placement": name, **placement} for name in _CANVAS_PLACEMENTS]
    extension = {
        "platform": "canvas.instructure.com",
        "domain": urlsplit(tool.public_url).netloc,
        "privacy_level": "public",  # else no names or email addresses are sent
        "settings": {"text": tool.name, "placements": placements},
    }
    return {
        "title": tool.name,
        "description": tool.description,
        "oidc_initiation_url": tool.login_url,
        "target_link_uri": tool.launch_url,
        "public_jwk_url": tool.jwks_url,
        "scopes": list(vocabulary.SCOPES),
        "extensions": [extension],
    }


def client_metadata(tool: Tool, scopes: Sequence[str], *, for_canvas: bool) -> dict[str, object]:
    message: dict[str, object] = {
        "type": vocabulary.DEEP_LINKING_REQUEST,
        "target_link_uri": tool.launch_url,
        "label": tool.name,
    }
    configuration: dict[str, object] = {
        "domain": urlsplit(tool.public_url).netloc,
        "description": tool.description,
        "target_link_uri": tool.launch_url,
        "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
        "messages": [message],
    }
    if for_canvas:
        message["placements"] = list(_CANVAS_PLACEMENTS)
        configuration[vocabulary.CANVAS + "privacy_level"] = "public"
    return {
        "application_type": "web",
        "response_types": ["id_token"],
        "grant_types": ["implicit", "client_credentials"],
        "token_endpoint_auth_method": "private_key_jwt",
        "client_name": tool.name,
        "initiate_login_uri": tool.login_url,
        "redirect_uris": [tool.launch_url],
        "jwks_uri": tool.jwks_url,
        "scope": " ".join(scopes),
        vocabulary.TOOL_CONFIGURATION: configuration,
    }
