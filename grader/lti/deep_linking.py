"""The reply that hands an instructor's choice back to the LMS."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from grader.lti.keys import ToolKey
from grader.lti.launch import DeepLinking
from grader.lti.line_items import LineItem
from grader.lti.parties import Platform
from grader.lti.vocabulary import CLAIM, DEEP_LINKING_CLAIM, VERSION

_LONGEST_TITLE = 255  # Open edX's limit


@dataclass(frozen=True)
class ContentLink:
    title: str
    url: str
    custom: Mapping[str, str] = field(default_factory=dict)  # comes back with each launch
    line_item: LineItem | None = None


@dataclass(frozen=True)
class FormPost:
    """A form for the browser to submit."""

    url: str
    fields: Mapping[str, str]


def deep_linking_reply(
    platform: Platform,
    request: DeepLinking,
    link: ContentLink | None,
    key: ToolKey,
    now: datetime,
) -> FormPost:
    claims: dict[str, object] = {
        "iss": platform.client_id,
        "aud": platform.issuer,
        "nonce": secrets.token_urlsafe(24),
        CLAIM + "deployment_id": request.deployment_id,
        CLAIM + "message_type": "LtiDeepLinkingResponse",
        CLAIM + "version": VERSION,
        DEEP_LINKING_CLAIM + "content_items": [_item(link, request)] if link else [],
    }
    if request.data is not None:
        claims[DEEP_LINKING_CLAIM + "data"] = request.data
    return FormPost(request.return_url, {"JWT": key.sign(claims, now)})


def _item(link: ContentLink, request: DeepLinking) -> dict[str, object]:
    title = link.title[:_LONGEST_TITLE]
    item: dict[str, object] = {"type": "ltiResourceLink", "title": title}
    if request.wants_url:
        item["url"] = link.url
    if link.custom:
        item["custom"] = dict(link.custom)
    if link.line_item and request.accepts_line_item:
        item["lineItem"] = link.line_item.to_json()
    return item
