"""The two parties: an LMS that we are registered with, and this tool."""

from dataclasses import dataclass

from grader.errors import InputError, Message
from grader.lti.fields import identifier
from grader.lti.guard import scheme_fault
from grader.lti.urls import origin_of, origins_of


@dataclass(frozen=True)
class Platform:
    """One registration, told from others by issuer and client id together."""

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
