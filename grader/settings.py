"""The operator's settings, read once from the environment."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from urllib.parse import urlsplit

from grader.errors import OperatorError

Network = IPv4Network | IPv6Network

DEFAULT_RATE_LIMIT = 120
DEFAULT_PLUGIN_SECONDS = 5
_LOG_LEVELS = ("debug", "info", "warning", "error")
_SWITCH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


@dataclass(frozen=True)
class Settings:
    data_dir: Path = Path("data")
    database_url: str | None = field(default=None, repr=False)
    secret_key: str | None = field(default=None, repr=False)
    exercise_path: tuple[Path, ...] = ()
    public_url: str | None = None
    rate_limit: int = DEFAULT_RATE_LIMIT
    plugin_seconds: int = DEFAULT_PLUGIN_SECONDS
    trusted_proxies: tuple[Network, ...] = ()
    metrics_token: str | None = field(default=None, repr=False)
    log_level: str | None = None
    lms_allow_private: bool = False
    lms_allow_http: bool = False
    lms_ca_file: str | None = None

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> "Settings":
        """A variable that is set to nothing counts as unset."""
        given = {name: value.strip() for name, value in environment.items() if value.strip()}
        folders = given.get("GRADER_EXERCISE_PATH", "").split(os.pathsep)
        return cls(
            data_dir=Path(given.get("GRADER_DATA_DIR", "data")).expanduser().absolute(),
            database_url=given.get("GRADER_DATABASE_URL"),
            secret_key=given.get("GRADER_SECRET_KEY"),
            exercise_path=tuple(Path(folder).expanduser() for folder in folders if folder),
            public_url=_address(given, "GRADER_PUBLIC_URL"),
            rate_limit=_whole_number(given, "GRADER_RATE_LIMIT", DEFAULT_RATE_LIMIT),
            plugin_seconds=_whole_number(given, "GRADER_PLUGIN_SECONDS", DEFAULT_PLUGIN_SECONDS),
            trusted_proxies=_networks(given, "GRADER_TRUSTED_PROXIES"),
            metrics_token=given.get("GRADER_METRICS_TOKEN"),
            log_level=_log_level(given, "GRADER_LOG_LEVEL"),
            lms_allow_private=_switch(given, "GRADER_LMS_ALLOW_PRIVATE"),
            lms_allow_http=_switch(given, "GRADER_LMS_ALLOW_HTTP"),
            lms_ca_file=_file(given, "GRADER_LMS_CA_FILE"),
        )


def _networks(given: Mapping[str, str], name: str) -> tuple[Network, ...]:
    try:
        return tuple(map(ip_network, given.get(name, "").replace(",", " ").split()))
    except ValueError as error:
        raise OperatorError(
            f"In {name}, {error}. List addresses or networks, such as 127.0.0.1,10.0.0.0/8."
        ) from error


def _log_level(given: Mapping[str, str], name: str) -> str | None:
    if name in given and given[name].lower() not in _LOG_LEVELS:
        raise OperatorError(f"{name} is {given[name]!r}. Choose from {', '.join(_LOG_LEVELS)}.")
    return given.get(name)


def _switch(given: Mapping[str, str], name: str) -> bool:
    text = given.get(name, "0")
    if text.lower() not in _SWITCH:
        raise OperatorError(f"{name} is {text!r}. Set it to 1 or 0.")
    return _SWITCH[text.lower()]


def _file(given: Mapping[str, str], name: str) -> str | None:
    if name in given and not Path(given[name]).is_file():
        raise OperatorError(f"{name} is {given[name]!r}, and there is no such file.")
    return given.get(name)


def _whole_number(given: Mapping[str, str], name: str, default: int) -> int:
    text = given.get(name, str(default))
    if not (text.isdecimal() and len(text) <= 9):
        raise OperatorError(f"{name} is {text!r}. Set it to a whole number, such as {default}.")
    return int(text)


def _address(given: Mapping[str, str], name: str) -> str | None:
    if name not in given:
        return None
    try:
        parts = urlsplit(given[name])
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return given[name].rstrip("/")
    except ValueError:
        pass
    raise OperatorError(
        f"{name} is {given[name]!r}. Set it to a full address, such as https://grader.example.edu."
    )
