"""Finds or makes an assignment's column in the LMS's gradebook."""

import math
from dataclasses import dataclass

from grader.errors import Message
from grader.lti.advantage import Advantage
from grader.lti.failures import Refused, unreadable_reply
from grader.lti.fields import Fields, fields, identifier
from grader.lti.launch import GradeService
from grader.lti.parties import Platform
from grader.lti.urls import web_url
from grader.lti.vocabulary import LINE_ITEM_READ_SCOPE, LINE_ITEM_SCOPE

_ITEM = "application/vnd.ims.lis.v2.lineitem+json"
_CONTAINER = "application/vnd.ims.lis.v2.lineitemcontainer+json"
_LONGEST_LABEL = 100  # Open edX's limit


@dataclass(frozen=True)
class LineItem:
    label: str
    maximum: float
    resource_id: str  # our own name for the assignment, by which the column is found again

    def to_json(self) -> dict[str, object]:
        label = self.label[:_LONGEST_LABEL]
        return {"label": label, "scoreMaximum": self.maximum, "resourceId": self.resource_id}


def ensure_line_item(
    advantage: Advantage,
    platform: Platform,
    grades: GradeService,
    wanted: LineItem,
    link_id: str | None,
) -> str:
    if grades.line_item_url:
        return grades.line_item_url
    scope = LINE_ITEM_SCOPE if LINE_ITEM_SCOPE in grades.scopes else LINE_ITEM_READ_SCOPE
    if not grades.line_items_url or scope not in grades.scopes:
        raise _no_column()
    existing = _list(advantage, platform, grades.line_items_url, scope)
    if found := _find(existing, wanted, link_id):
        return _url(found)
    if scope != LINE_ITEM_SCOPE:
        raise _no_column()
    return _url(_create(advantage, platform, grades.line_items_url, wanted, link_id))


def _create(
    advantage: Advantage, platform: Platform, url: str, wanted: LineItem, link_id: str | None
) -> Fields:
    body = wanted.to_json() | ({"resourceLinkId": link_id} if link_id else {})
    headers = {"Content-Type": _ITEM, "Accept": _ITEM}
    reply = advantage.call(platform, url, LINE_ITEM_SCOPE, headers, body)
    # Open edX takes only a whole maximum. Each score carries its own, and is scaled.
    if reply.status == 400 and b"scoreMaximum" in reply.body:
        body["scoreMaximum"] = math.ceil(wanted.maximum)
        reply = advantage.call(platform, url, LINE_ITEM_SCOPE, headers, body)
    return fields(reply.json(advantage.clock()))


def _list(advantage: Advantage, platform: Platform, url: str, scope: str) -> list[Fields]:
    items: list[Fields] = []
    for page in advantage.pages(platform, url, scope, _CONTAINER):
        if not isinstance(page, list):
            raise unreadable_reply()
        items += map(fields, page)
    return items


def _find(items: list[Fields], wanted: LineItem, link_id: str | None) -> Fields | None:
    """The link's own column, else one of our name that belongs to no other link."""
    named = [item for item in items if item.get("resourceId") == wanted.resource_id]
    if link_id is None:
        return next(iter(named), None)
    linked = [item for item in named + items if identifier(item.get("resourceLinkId")) == link_id]
    loose = [item for item in named if not item.get("resourceLinkId")]
    return next(iter(linked + loose), None)


def _url(item: Fields) -> str:
    if not (url := web_url(item.get("id"))):
        raise unreadable_reply()
    return url


def _no_column() -> Refused:
    message = Message(
        "The LMS has no grade column for this activity, and does not let the grader make one. "
        "Turn on grading in the activity's settings there, then open it once."
    )
    return Refused("no_line_item", message)
