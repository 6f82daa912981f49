"""What an administrator copies from an LMS into a tool."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Registration:
    issuer: str
    client_id: str
    deployment_id: str
    auth_url: str
    token_url: str
    jwks_url: str
    audience: str | None = None
    other_origins: tuple[str, ...] = ()
