"""Dynamic Registration: the LMS and the tool swap their settings themselves."""

from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import urlsplit

from grader.errors import InputError, Message
from grader.lti import vocabulary
from grader.lti.clock import Clock
from grader.lti.configuration import client_metadata
from grader.lti.failures import Refused
from grader.lti.fields import Fields, fields, identifier, text, texts
from grader.lti.guard import check_url
from grader.lti.outbound import Outbound
from grader.lti.parties import Platform, Tool
from grader.lti.tokens import BEARER_TOKEN
from grader.lti.urls import origin_of, origins_of, web_url

CLOSE_SUBJECT = "org.imsglobal.lti.close"  # the last page posts {subject} to its opener or parent


def register(outbound: Outbound, clock: Clock, params: Mapping[str, str], tool: Tool) -> Platform:
    url, headers = _read_request(params)
    # Canvas wants the token on this request too.
    offer = fields(outbound.send(url, origins_of(url), headers).json(clock()))
    platform = _read_offer(offer, url)
    for address in (platform.auth_url, platform.token_url, platform.jwks_url):
        check_url(address, platform.origins, outbound.policy)
    endpoint = _address(offer, "registration_endpoint")
    reply = outbound.send(endpoint, platform.origins, headers, json=_metadata(offer, tool))
    granted = fields(reply.json(clock()))
    if not (client_id := identifier(granted.get("client_id"))):
        raise _lacks("client_id")
    # Canvas names no deployment here; its first launch will.
    deployment = identifier(fields(granted.get(vocabulary.TOOL_CONFIGURATION)).get("deployment_id"))
    deployments = frozenset([deployment] if deployment else [])
    return replace(platform, client_id=client_id, deployments=deployments)


def _read_request(params: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    url, token = web_url(params.get("openid_configuration")), params.get("registration_token")
    advice = Message("Paste this address into the LMS's registration form instead of opening it.")
    if not url:
        raise InputError({"openid_configuration": advice})
    if token and not BEARER_TOKEN.fullmatch(token):
        raise InputError({"registration_token": advice})
    return url, {"Authorization": f"Bearer {token}"} if token else {}


def _read_offer(offer: Fields, url: str) -> Platform:
    issuer = _address(offer, "issuer")
    if origin_of(issuer) != origin_of(url):  # else any server could register as any LMS
        message = Message(
            "The settings at {address} claim to be those of another LMS, “{issuer}”. "
            "Register this LMS by hand instead.",
            address=origin_of(url),
            issuer=issuer,
        )
        raise Refused("foreign_issuer", message)
    return Platform(
        issuer=issuer,
        client_id="",
        auth_url=_address(offer, "authorization_endpoint"),
        token_url=_address(offer, "token_endpoint"),
        jwks_url=_address(offer, "jwks_uri"),
        audience=text(offer.get("authorization_server")),
        other_origins=origins_of(_address(offer, "registration_endpoint")) - origins_of(issuer),
        name=urlsplit(issuer).netloc,
    )


def _metadata(offer: Fields, tool: Tool) -> dict[str, object]:
    supported = texts(offer.get("scopes_supported")) or vocabulary.SCOPES
    family = fields(offer.get(vocabulary.PLATFORM_CONFIGURATION)).get("product_family_code")
    scopes = [scope for scope in vocabulary.SCOPES if scope in supported]
    return client_metadata(tool, scopes, for_canvas=family == "canvas")


def _address(offer: Fields, name: str) -> str:
    if not (url := web_url(offer.get(name))):
        raise _lacks(name)
    return url


def _lacks(name: str) -> Refused:
    message = Message(
        "The LMS sent no usable “{name}”. Register this LMS by hand instead.", name=name
    )
    return Refused("incomplete_registration", message)
