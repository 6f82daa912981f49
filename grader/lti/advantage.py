"""The three services of LTI Advantage: grades, rosters and deep linking.

Grades go into a line item, which is a column in the LMS's gradebook. Deep linking hands the
assignment that an instructor chose back to the LMS.
"""

import math
import secrets
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from threading import Lock
from urllib.parse import urljoin, urlsplit

from grader.errors import Message
from grader.lti.errors import Refused, TryLater, course_ended, unreadable_reply
from grader.lti.keys import ToolKey
from grader.lti.launch import DeepLinking, GradeService, Person, read_person
from grader.lti.outbound import Outbound, Reply, check_url
from grader.lti.protocol import (
    BEARER_TOKEN,
    CANVAS,
    CLAIM,
    DEEP_LINKING_CLAIM,
    INSTRUCTOR_ROLE,
    LINE_ITEM_READ_SCOPE,
    LINE_ITEM_SCOPE,
    ROSTER_SCOPE,
    SCORE_SCOPE,
    VARIABLES,
    VERSION,
    Clock,
    Fields,
    fields,
    identifier,
    number,
    origin_of,
    text,
    texts,
    web_url,
    with_query,
)
from grader.lti.registration import Platform

_MARGIN_SECONDS = 60
_ASSUMED_LIFETIME_SECONDS = 300

_MOST_PAGES = 1000

_LINE_ITEM_TYPE = "application/vnd.ims.lis.v2.lineitem+json"
_LINE_ITEMS_TYPE = "application/vnd.ims.lis.v2.lineitemcontainer+json"
_LONGEST_LABEL = 100  # Open edX's limit

# Moodle refuses a score stamped in the second in which it last wrote that student's grade.
SCORE_SPACING_SECONDS = 1.5

_SCORE_HEADERS = {"Content-Type": "application/vnd.ims.lis.v1.score+json", "Accept": "*/*"}

_MEMBERS_TYPE = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"

_LONGEST_TITLE = 255  # Open edX's limit


@dataclass
class _CachedToken:
    token: str = field(default="", repr=False)
    good_until: float = 0
    lock: Lock = field(default_factory=Lock)


class AccessTokens:
    """OAuth access tokens, cached for each registration and set of scopes."""

    def __init__(self, outbound: Outbound, signing_key: Callable[[], ToolKey], clock: Clock):
        self._outbound = outbound
        self._signing_key = signing_key
        self._clock = clock
        self._cache: dict[tuple[str, str, str, frozenset[str]], _CachedToken] = {}

    def get(self, platform: Platform, scopes: frozenset[str], rejected: str | None = None) -> str:
        """A valid token. A new one is requested if the cached one was just `rejected`."""
        key = (platform.issuer, platform.client_id, platform.token_url, scopes)
        cached = self._cache.setdefault(key, _CachedToken())
        with cached.lock:
            now = self._clock().timestamp()
            if cached.token == rejected or now >= cached.good_until:
                grant = self._request(platform, scopes)
                token = text(grant.get("access_token")) or ""
                if not BEARER_TOKEN.fullmatch(token):
                    raise unreadable_reply()
                lifetime = number(grant.get("expires_in")) or _ASSUMED_LIFETIME_SECONDS
                cached.token = token
                cached.good_until = now + max(lifetime - _MARGIN_SECONDS, lifetime / 2)
            return cached.token

    def _request(self, platform: Platform, scopes: frozenset[str]) -> Fields:
        assertion = {
            "iss": platform.client_id,
            "sub": platform.client_id,
            "aud": platform.audience or platform.token_url,
            "jti": secrets.token_urlsafe(24),
        }
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": self._signing_key().sign(assertion, self._clock()),
            "scope": " ".join(sorted(scopes)),
        }
        reply = self._outbound.send(platform.token_url, platform.origins, form=form)
        try:
            return fields(reply.json(self._clock()))
        except Refused as error:
            # Not final: a platform also says this while it cannot fetch our key set.
            message = Message(
                "The LMS gave the grader no access token ({detail}). If this lasts, "
                "ask its administrator to check the tool's key set address and services.",
                detail=reply.detail,
            )
            raise TryLater("no_token", message) from error


class Advantage:
    """Makes authorised calls to a platform's grade and roster services."""

    def __init__(self, outbound: Outbound, tokens: AccessTokens, clock: Clock) -> None:
        self._outbound = outbound
        self._tokens = tokens
        self.clock = clock

    def call(
        self, platform: Platform, url: str, scope: str, headers: dict[str, str], json: object = None
    ) -> Reply:
        def send(token: str) -> Reply:
            authorised = headers | {"Authorization": f"Bearer {token}"}
            return self._outbound.send(url, platform.origins, authorised, json=json)

        check_url(url, platform.origins, self._outbound.policy)  # before a token is asked for
        token = self._tokens.get(platform, frozenset([scope]))
        reply = send(token)
        # A token can be withdrawn early. Open edX says so with a 403.
        if reply.status in (401, 403) and not reply.is_throttled:
            return send(self._tokens.get(platform, frozenset([scope]), rejected=token))
        return reply

    def pages(self, platform: Platform, url: str, scope: str, media_type: str) -> Iterator[object]:
        seen: set[str] = set()
        while url not in seen and len(seen) < _MOST_PAGES:
            seen.add(url)
            reply = self.call(platform, url, scope, {"Accept": media_type})
            yield reply.json(self.clock())
            if not (following := reply.next_link):
                return
            try:
                url = urljoin(url, following)
            except ValueError as error:
                raise unreadable_reply() from error
        raise Refused("endless_pages", Message("The LMS sent a list whose pages never end."))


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
    if not grades.line_items_url or not (scope := _listing_scope(grades)):
        raise _no_column()
    existing = _list_line_items(advantage, platform, grades.line_items_url, scope)
    if found := _find_line_item(existing, wanted, link_id):
        return _line_item_url(found)
    if scope != LINE_ITEM_SCOPE:
        raise _no_column()
    return _line_item_url(
        _create_line_item(advantage, platform, grades.line_items_url, wanted, link_id)
    )


def line_item_urls(
    advantage: Advantage, platform: Platform, grades: GradeService
) -> frozenset[str] | None:
    if not grades.line_items_url or not (scope := _listing_scope(grades)):
        return None
    items = _list_line_items(advantage, platform, grades.line_items_url, scope)
    return frozenset(map(_line_item_url, items))


def _listing_scope(grades: GradeService) -> str | None:
    return next((s for s in (LINE_ITEM_SCOPE, LINE_ITEM_READ_SCOPE) if s in grades.scopes), None)


def _create_line_item(
    advantage: Advantage, platform: Platform, url: str, wanted: LineItem, link_id: str | None
) -> Fields:
    body = wanted.to_json() | ({"resourceLinkId": link_id} if link_id else {})
    headers = {"Content-Type": _LINE_ITEM_TYPE, "Accept": _LINE_ITEM_TYPE}
    reply = advantage.call(platform, url, LINE_ITEM_SCOPE, headers, body)
    # Canvas ties a column only to an assignment, and not to a plain link in a module.
    if reply.status == 404 and body.pop("resourceLinkId", None):
        reply = advantage.call(platform, url, LINE_ITEM_SCOPE, headers, body)
    # Open edX takes only a whole maximum. Each score carries its own, and is scaled.
    if reply.status == 400 and b"scoreMaximum" in reply.body:
        body["scoreMaximum"] = math.ceil(wanted.maximum)
        reply = advantage.call(platform, url, LINE_ITEM_SCOPE, headers, body)
    return fields(reply.json(advantage.clock()))


def _list_line_items(
    advantage: Advantage, platform: Platform, url: str, scope: str
) -> list[Fields]:
    items: list[Fields] = []
    try:
        for page in advantage.pages(platform, url, scope, _LINE_ITEMS_TYPE):
            if not isinstance(page, list):
                raise unreadable_reply()
            items += map(fields, page)
    except Refused as error:
        if error.cause == "not_found":  # Canvas hides a course that is past its end date
            raise course_ended() from error
        raise
    return items


def _find_line_item(items: list[Fields], wanted: LineItem, link_id: str | None) -> Fields | None:
    """The link's own column, else one of our name that belongs to no other link."""
    named = [item for item in items if item.get("resourceId") == wanted.resource_id]
    if link_id is None:
        return next(iter(named), None)
    linked = [item for item in named + items if identifier(item.get("resourceLinkId")) == link_id]
    loose = [item for item in named if not item.get("resourceLinkId")]
    return next(iter(linked + loose), None)


def _line_item_url(item: Fields) -> str:
    if not (url := web_url(item.get("id"))):
        raise unreadable_reply()
    return url


def _no_column() -> Refused:
    message = Message(
        "The LMS has no grade column for this activity, and does not let the grader make one. "
        "Turn on grading in the activity's settings there, then open it once."
    )
    return Refused("no_line_item", message)


@dataclass(frozen=True)
class Score:
    user_id: str
    points: float | None  # None takes the grade away
    maximum: float
    # Set on the first score after the student hands work in, and on no later one.
    submitted_at: datetime | None = None
    awaits_marking: bool = False  # why there are no points

    def __post_init__(self) -> None:
        if not (0 < self.maximum < math.inf and 0 <= (self.points or 0) < math.inf):
            raise ValueError(f"{self.points} out of {self.maximum} is not a score.")


def send_score(advantage: Advantage, platform: Platform, line_item_url: str, score: Score) -> None:
    body = _score_body(score, advantage.clock())
    reply = advantage.call(platform, _scores_url(line_item_url), SCORE_SCOPE, _SCORE_HEADERS, body)
    if score.submitted_at and reply.status == 422 and b"allowed attempts" in reply.body:
        # Canvas already has a submission, perhaps from a send whose reply was lost.
        send_score(advantage, platform, line_item_url, replace(score, submitted_at=None))
    else:
        _check_delivered(reply, advantage.clock())


def _scores_url(line_item_url: str) -> str:
    if not origin_of(line_item_url):
        return line_item_url  # check_url will refuse it
    parts = urlsplit(line_item_url)  # Moodle's has a query, which must stay
    return parts._replace(path=parts.path.rstrip("/") + "/scores").geturl()


def _score_body(score: Score, now: datetime) -> dict[str, object]:
    body: dict[str, object] = {
        "userId": score.user_id,
        "timestamp": _timestamp(now),
        CANVAS + "submission": _canvas_submission(score),
    }
    if score.awaits_marking:
        return body | {"activityProgress": "Submitted", "gradingProgress": "PendingManual"}
    if score.points is None:
        return body | {"activityProgress": "Initialized", "gradingProgress": "NotReady"}
    return body | {
        "scoreGiven": score.points,
        "scoreMaximum": score.maximum,
        "activityProgress": "Completed",
        "gradingProgress": "FullyGraded",  # anything else erases or hides the grade
    }


def _canvas_submission(score: Score) -> dict[str, object]:
    """A module's "submit" requirement needs a submission, but each one spends an attempt."""
    submission: dict[str, object] = {
        "new_submission": score.submitted_at is not None,
        "prioritize_non_tool_grade": True,  # a grade that a teacher typed in Canvas stays
    }
    if score.submitted_at:
        submission["submitted_at"] = _timestamp(score.submitted_at)
    return submission


def _timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")


def _check_delivered(reply: Reply, now: datetime) -> None:
    # Canvas and Open edX say with a 400 what Moodle says with a 409.
    if reply.status == 409 or (reply.status == 400 and b"timestamp" in reply.body.lower()):
        message = Message("The LMS holds a grade with a later time. This one will be sent again.")
        raise TryLater("conflict", message, SCORE_SPACING_SECONDS)
    if reply.status == 500 and reply.is_empty_list:
        message = Message(
            "This grade is locked in the LMS's gradebook. Unlock it there, then resend."
        )
        raise Refused("locked", message)
    if reply.status == 500:
        message = Message(
            "The LMS failed to store this grade ({detail}). It will be sent again.",
            detail=reply.detail,
        )
        raise TryLater("not_stored", message)
    if reply.status in (400, 412, 422) and not reply.says_concluded:
        message = Message(
            "The LMS refused the grade ({detail}). Check that this person is a student "
            "in the course and that the assignment is published, then resend.",
            detail=reply.detail,
        )
        raise Refused("score_rejected", message)
    reply.check(now)
    if reply.is_page:  # a sign-in or maintenance page, served as a success
        raise unreadable_reply()


@dataclass(frozen=True)
class Member:
    person: Person
    is_active: bool


def fetch_roster(advantage: Advantage, platform: Platform, url: str) -> tuple[Member, ...]:
    rows_by_user: dict[str, list[Fields]] = {}
    for row in _member_rows(advantage, platform, url):
        if not (user_id := identifier(row.get("user_id"))):
            raise unreadable_reply()
        rows_by_user.setdefault(user_id, []).append(row)
    return tuple(_member(user_id, rows) for user_id, rows in rows_by_user.items())


def instructors_url(roster_url: str) -> str:
    """The address of a much shorter roster. An LMS may list other people there too."""
    return with_query(roster_url, {"role": INSTRUCTOR_ROLE})


def _member_rows(advantage: Advantage, platform: Platform, url: str) -> Iterator[Fields]:
    for page in advantage.pages(platform, url, ROSTER_SCOPE, _MEMBERS_TYPE):
        rows = fields(page).get("members")
        if not isinstance(rows, list):
            raise unreadable_reply()
        yield from map(fields, rows)


def _member(user_id: str, rows: list[Fields]) -> Member:
    """Someone listed more than once holds the roles of their active rows."""
    active = [row for row in rows if (text(row.get("status")) or "active").lower() == "active"]
    counted = active or rows
    roles = tuple(role for row in counted for role in texts(row.get("roles")))
    about = counted[0]
    number, login = about.get("lis_person_sourcedid"), about.get("ext_user_username")
    return Member(read_person(user_id, roles, about, number, login), is_active=bool(active))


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
        DEEP_LINKING_CLAIM + "content_items": [_content_item(link, request)] if link else [],
    }
    if request.data is not None:
        claims[DEEP_LINKING_CLAIM + "data"] = request.data
    return FormPost(request.return_url, {"JWT": key.sign(claims, now)})


def _content_item(link: ContentLink, request: DeepLinking) -> dict[str, object]:
    title = link.title[:_LONGEST_TITLE]
    item: dict[str, object] = {"type": "ltiResourceLink", "title": title}
    if request.wants_url:
        item["url"] = link.url
    item["custom"] = {**VARIABLES, **link.custom}
    if (column := link.line_item) and request.accepts_line_item:
        if largest := request.largest_whole_maximum:
            # Each score carries its own maximum, and the LMS scales it to the column's.
            column = replace(column, maximum=min(math.ceil(column.maximum), largest))
        item["lineItem"] = column.to_json()
    return item
