"""The browser's trip before a launch: from the LMS to us, back, and to us again."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from grader.lti.fields import identifier
from grader.lti.parties import Platform, Tool
from grader.lti.refusals import refusal
from grader.lti.urls import origin_of, with_query


@dataclass(frozen=True)
class Storage:
    """The frame in which the LMS keeps values for us by postMessage, when cookies are blocked."""

    target: str  # "_parent", or the name of one of the parent's frames
    origin: str


@dataclass(frozen=True)
class Login:
    """Keep `state`, `nonce` and the platform for one use; tie `state` to the browser; redirect."""

    platform: Platform
    redirect_url: str
    state: str
    nonce: str
    storage: Storage | None


@dataclass(frozen=True)
class PostedLaunch:
    """What the browser brings back. Nothing in it is verified."""

    state: str
    id_token: str = field(repr=False)

    def check_browser(self, held_state: str | None) -> None:
        """Refuse unless this browser's cookie, or the LMS's storage, holds the same state."""
        held = identifier(held_state) or ""
        if not secrets.compare_digest(self.state.encode(), held.encode()):
            raise refusal("wrong_state")


def begin_login(params: Mapping[str, str], platforms: Iterable[Platform], tool: Tool) -> Login:
    """Answer a login request, whose `params` came by GET or by POST."""
    if not params.get("iss") or not params.get("login_hint"):
        raise refusal("bad_login")
    platform = _choose(params, platforms)
    state, nonce = secrets.token_urlsafe(32), secrets.token_urlsafe(32)
    query = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": tool.launch_url,  # never the request's unsigned target_link_uri
        "state": state,
        "nonce": nonce,
    }
    hints = {name: params[name] for name in ("login_hint", "lti_message_hint") if name in params}
    target, origin = identifier(params.get("lti_storage_target")), origin_of(platform.auth_url)
    storage = Storage(target, origin) if target and origin else None
    return Login(platform, with_query(platform.auth_url, query | hints), state, nonce, storage)


def read_posted_launch(form: Mapping[str, str]) -> PostedLaunch:
    if form.get("error"):
        raise refusal("platform_error", form.get("error_description") or form["error"])
    if not form.get("id_token"):
        raise refusal("bad_login")
    if not (state := identifier(form.get("state"))):
        raise refusal("wrong_state")
    return PostedLaunch(state, form["id_token"])


def _choose(params: Mapping[str, str], platforms: Iterable[Platform]) -> Platform:
    issuer, client_id = params["iss"], params.get("client_id")
    found = [p for p in platforms if p.issuer == issuer and client_id in (None, "", p.client_id)]
    if not found:
        raise refusal("unknown_platform", issuer)
    if len(found) > 1:
        found = [p for p in found if params.get("lti_deployment_id") in p.deployments]
    if len(found) != 1:
        raise refusal("ambiguous_platform", issuer)
    return found[0]
