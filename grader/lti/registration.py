"""The two parties, an LMS and this tool, and how each learns the other's settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from grader.errors import InputError, Message
from grader.lti import protocol
from grader.lti.errors import Refused
from grader.lti.outbound import Outbound, check_url, scheme_fault
from grader.lti.protocol import (
    BEARER_TOKEN,
    Clock,
    Fields,
    fields,
    identifier,
    origin_of,
    origins_of,
    text,
    texts,
    web_url,
)

_CANVAS_PLACEMENTS = ("assignment_selection", "link_selection")

CLOSE_SUBJECT = "org.imsglobal.lti.close"  # the last page posts {subject} to its opener or parent


@dataclass(frozen=True)
class Platform:
    """One registration with an LMS. Its issuer and client id together identify it."""

    issuer: str
    client_id: str
    auth_url: str
    token_url: str
    jwks_url: str
    deployments: frozenset[str] = frozenset()
    audience: str | None = None  # of our token requests; the token address if None
    # Hosted Canvas signs in at one address, and serves pages and grades at each school's own.
    other_origins: frozenset[str] = frozenset()
    name: str = ""

    @property
    def origins(self) -> frozenset[str]:
        """Where we may send requests, and who may frame us."""
        endpoints = (self.auth_url, self.token_url, self.jwks_url)
        return origins_of(self.issuer, *endpoints, *self.other_origins)

    def check(self, *, allow_http: bool = False) -> None:
        """Raise InputError for values that cannot work."""
        errors = {
            field: Message("Copy this value from the LMS: one line of at most 255 characters.")
            for field, value in (("issuer", self.issuer), ("client_id", self.client_id))
            if not identifier(value)
        }
        for field, url in (
            ("auth_url", self.auth_url),
            ("token_url", self.token_url),
            ("jwks_url", self.jwks_url),
            *(("other_origins", other) for other in self.other_origins),
        ):
            if not (origin := origin_of(url)):
                errors[field] = Message("Give a full address that starts with https://.")
            elif fault := scheme_fault(origin, allow_http):
                errors[field] = fault
        if errors:
            raise InputError(errors)


@dataclass(frozen=True)
class Tool:
    """This installation, as an LMS sees it."""

    public_url: str
    name: str = "Stepwise Grader"
    description: str = "Marks neural networks worked by hand, step by step."

    @property
    def login_url(self) -> str:
        return self._route("login")

    @property
    def launch_url(self) -> str:
        return self._route("launch")

    @property
    def jwks_url(self) -> str:
        return self._route("jwks")

    def _route(self, name: str) -> str:
        return f"{self.public_url.rstrip('/')}/lti/{name}"


def canvas_configuration(tool: Tool) -> dict[str, object]:
    """What a Canvas administrator pastes into a new LTI developer key."""
    placement = {
        "message_type": protocol.DEEP_LINKING_REQUEST,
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
        "scopes": list(protocol.SCOPES),
        "custom_fields": protocol.VARIABLES,
        "extensions": [extension],
    }


def client_metadata(tool: Tool, scopes: Sequence[str], *, for_canvas: bool) -> dict[str, object]:
    message: dict[str, object] = {
        "type": protocol.DEEP_LINKING_REQUEST,
        "target_link_uri": tool.launch_url,
        "label": tool.name,
    }
    configuration: dict[str, object] = {
        "domain": urlsplit(tool.public_url).netloc,
        "description": tool.description,
        "target_link_uri": tool.launch_url,
        "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
        "custom_parameters": protocol.VARIABLES,
        "messages": [message],
    }
    if for_canvas:
        message["placements"] = list(_CANVAS_PLACEMENTS)
        configuration[protocol.CANVAS + "privacy_level"] = "public"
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
        protocol.TOOL_CONFIGURATION: configuration,
    }


def register(outbound: Outbound, clock: Clock, params: Mapping[str, str], tool: Tool) -> Platform:
    """Dynamic Registration, in which the LMS and the tool exchange their settings."""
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
    deployment = identifier(fields(granted.get(protocol.TOOL_CONFIGURATION)).get("deployment_id"))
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
    supported = texts(offer.get("scopes_supported")) or protocol.SCOPES
    family = fields(offer.get(protocol.PLATFORM_CONFIGURATION)).get("product_family_code")
    scopes = [scope for scope in protocol.SCOPES if scope in supported]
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
