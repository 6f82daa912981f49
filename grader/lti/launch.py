"""A launch, from the login request to the verified facts about a person and their course.

1. `begin_login` answers the LMS's login request with a redirect back to the LMS.
2. `read_posted_launch` reads the form that the browser then brings.
3. `signed_claims`, `check_parties` and `check_freshness` verify its id_token.
4. `read_launch` turns the claims into a `Launch`.
"""

import re
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

import jwt

from grader.lti import protocol
from grader.lti.errors import Cause, refusal
from grader.lti.keys import ALGORITHM, KeySets
from grader.lti.protocol import (
    CLAIM,
    Fields,
    fields,
    identifier,
    number,
    origin_of,
    origins_of,
    parse_json,
    text,
    texts,
    web_url,
    with_query,
)
from grader.lti.registration import Platform, Tool

# The full name, LTI 1.1's URN, or the bare word. Institution and system roles do not match.
_CONTEXT_ROLE = re.compile(
    r"(?:http://purl\.imsglobal\.org/vocab/lis/v2/membership[#/]|urn:lti:role:ims/lis/)?"
    r"(?P<principal>[A-Za-z]+)(?:[#/](?P<sub>[A-Za-z]+))?"
)
_TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"

_CLOCK_SKEW_SECONDS = 60
_MOODLES_MAXIMUM = 100  # the most that its activity form takes, unless a site raises it

_VARIABLE = re.compile(r"\$[A-Za-z]\w*(\.\w+)+\S*")  # $Canvas.course.id, but not $5


class Role(StrEnum):
    INSTRUCTOR = "instructor"
    ASSISTANT = "assistant"
    DESIGNER = "designer"  # builds the course, and sees no grades
    STUDENT = "student"
    OBSERVER = "observer"
    NONE = "none"


@dataclass(frozen=True)
class Person:
    id: str  # unique only within an issuer
    role: Role
    is_test_user: bool = False  # stays out of statistics
    name: str | None = None
    email: str | None = None  # not verified, so never used to find an account
    student_number: str | None = None
    given_name: str | None = None
    family_name: str | None = None
    login: str | None = None  # only Moodle tells it


def read_person(
    user_id: str, roles: tuple[str, ...], about: Fields, number: object, login: object
) -> Person:
    given, family = text(about.get("given_name")), text(about.get("family_name"))
    return Person(
        id=user_id,
        role=_course_role(roles),
        is_test_user=_TEST_USER in roles,
        name=text(about.get("name")) or " ".join(filter(None, [given, family])) or None,
        email=text(about.get("email")),
        student_number=text(number),
        given_name=given,
        family_name=family,
        login=text(login),
    )


def _course_role(roles: tuple[str, ...]) -> Role:
    matches = [match for role in roles if (match := _CONTEXT_ROLE.fullmatch(role))]
    held = {match["principal"] for match in matches if not match["sub"]}
    implied = {match["principal"] for match in matches}
    assists = any("TeachingAssistant" in match[0] for match in matches)
    if "Administrator" in held:
        return Role.INSTRUCTOR
    if "Instructor" in held:
        return Role.ASSISTANT if assists else Role.INSTRUCTOR
    # Open edX gives the assistant's sub-role to students who moderate its forum.
    if "Learner" in implied:
        return Role.STUDENT
    if assists or "Instructor" in implied:
        return Role.ASSISTANT
    if "ContentDeveloper" in implied:
        return Role.DESIGNER
    return Role.OBSERVER if "Mentor" in implied else Role.NONE


@dataclass(frozen=True)
class Context:
    """A course. Its id is unique only within a deployment, and changes when it is copied."""

    id: str
    title: str | None
    label: str | None


@dataclass(frozen=True)
class ResourceLink:
    """A placed link. Its id is unique only within a deployment, and changes when it is copied."""

    id: str
    title: str | None


@dataclass(frozen=True)
class DeepLinking:
    """The LMS asks for links to place. Keep this until the instructor has chosen."""

    deployment_id: str
    return_url: str
    wants_url: bool = True
    accepts_line_item: bool = True
    data: object = None  # opaque JSON, to be echoed
    largest_whole_maximum: int | None = None  # set if a column's maximum must be a whole number


@dataclass(frozen=True)
class GradeService:
    """The line item may be absent, or change: take it afresh from each launch."""

    scopes: frozenset[str]
    line_items_url: str | None
    line_item_url: str | None

    @property
    def may_add_column(self) -> bool:
        return self.line_items_url is not None and protocol.LINE_ITEM_SCOPE in self.scopes


@dataclass(frozen=True)
class Launch:
    """Exactly one of `link` and `deep_linking` is set."""

    issuer: str
    deployment_id: str
    user: Person
    context: Context | None
    link: ResourceLink | None
    deep_linking: DeepLinking | None
    # A copied link keeps these, and its instructor can edit them: they grant nothing.
    custom: Mapping[str, str]
    grades: GradeService | None
    roster_url: str | None
    is_moodle: bool = False
    locale: str | None = None

    @property
    def timezone(self) -> str | None:
        """The user's own, if the LMS filled it in. It may be no zone's name."""
        return self.custom.get("timezone")

    @property
    def service_origins(self) -> frozenset[str]:
        """Where the LMS signed that its services are. Add these to `Platform.other_origins`."""
        grades = (self.grades.line_items_url, self.grades.line_item_url) if self.grades else ()
        return origins_of(self.roster_url, *grades)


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


def signed_claims(id_token: str, platform: Platform, key_sets: KeySets) -> Fields:
    try:
        header = jwt.get_unverified_header(id_token)
        if header.get("alg") != ALGORITHM:
            raise refusal("wrong_algorithm", header.get("alg"))
        if not header.get("kid"):
            raise refusal("missing_kid")
        # The signature alone: PyJWT would check the times against a clock of its own.
        payload = jwt.PyJWS().decode(id_token, key_sets.find(platform, header["kid"]), [ALGORITHM])
    except jwt.InvalidSignatureError as error:
        raise refusal("bad_signature") from error
    except (jwt.PyJWTError, UnicodeError, RecursionError) as error:
        raise refusal("malformed_token") from error
    if not (claims := fields(parse_json(payload))):
        raise refusal("malformed_token")
    return claims


def check_parties(claims: Fields, platform: Platform) -> None:
    if claims.get("iss") != platform.issuer:
        raise refusal("wrong_issuer", claims.get("iss"))
    audience = claims.get("aud")
    audiences = audience if isinstance(audience, list) else [audience]
    if platform.client_id not in audiences:
        raise refusal("wrong_audience", audience)
    if any(each != platform.client_id for each in audiences):
        raise refusal("second_audience", audience)
    if claims.get("azp") not in (None, platform.client_id):
        raise refusal("wrong_azp", claims["azp"])


def check_freshness(claims: Fields, nonce: str, now: datetime) -> None:
    expires = number(claims.get("exp"))
    if expires is None:
        raise refusal("missing_exp")
    if expires < now.timestamp() - _CLOCK_SKEW_SECONDS:
        raise refusal("expired")
    if number(claims.get("iat")) is None:
        raise refusal("missing_iat")
    begins = max(number(claims.get(name)) or 0 for name in ("iat", "nbf"))
    if begins > now.timestamp() + _CLOCK_SKEW_SECONDS:
        raise refusal("issued_in_future")
    if not nonce or claims.get("nonce") != nonce:
        raise refusal("wrong_nonce")


def read_launch(claims: Fields, platform: Platform) -> Launch:
    is_deep_linking = _message_type(claims) == protocol.DEEP_LINKING_REQUEST
    deployment_id = _required(claims.get(CLAIM + "deployment_id"), "missing_deployment")
    custom = fields(claims.get(CLAIM + "custom"))
    roster = fields(claims.get(protocol.ROSTER_CLAIM))
    presentation = fields(claims.get(CLAIM + "launch_presentation"))
    launch = Launch(
        issuer=platform.issuer,
        deployment_id=deployment_id,
        user=_user(claims),
        context=_context(claims),
        link=None if is_deep_linking else _link(claims),
        deep_linking=_deep_linking(claims, deployment_id) if is_deep_linking else None,
        custom={name: said for name, value in custom.items() if (said := _resolved(value))},
        grades=_grades(claims),
        roster_url=web_url(roster.get("context_memberships_url")),
        is_moodle=_is_moodle(claims),
        locale=text(claims.get("locale")) or text(presentation.get("locale")),
    )
    # This is checked last, so the id that the refusal names is verified and safe to register.
    if deployment_id not in platform.deployments:
        raise refusal("unknown_deployment", deployment_id)
    return launch


def _required(value: object, cause: Cause) -> str:
    if not (name := identifier(value)):
        raise refusal(cause)
    return name


def _resolved(value: object) -> str | None:
    """An LMS sends back a variable that it does not know as it was written."""
    said = text(value)
    return None if said and _VARIABLE.fullmatch(said) else said


def _message_type(claims: Fields) -> str:
    if claims.get(CLAIM + "version") != protocol.VERSION:
        raise refusal("wrong_version", claims.get(CLAIM + "version"))
    kind = _required(claims.get(CLAIM + "message_type"), "missing_message_type")
    if kind not in (protocol.RESOURCE_LINK_REQUEST, protocol.DEEP_LINKING_REQUEST):
        raise refusal("unsupported_message_type", kind)
    return kind


def _user(claims: Fields) -> Person:
    roles = claims.get(CLAIM + "roles")
    if not isinstance(roles, list):
        raise refusal("missing_roles")
    number = _resolved(fields(claims.get(CLAIM + "lis")).get("person_sourcedid"))
    user_id = _required(claims.get("sub"), "missing_sub")
    login = fields(claims.get(CLAIM + "ext")).get("user_username")
    return read_person(user_id, texts(roles), claims, number, login)


def _is_moodle(claims: Fields) -> bool:
    return fields(claims.get(CLAIM + "tool_platform")).get("product_family_code") == "moodle"


def _context(claims: Fields) -> Context | None:
    context = fields(claims.get(CLAIM + "context"))
    if not (context_id := identifier(context.get("id"))):
        return None
    return Context(context_id, text(context.get("title")), text(context.get("label")))


def _link(claims: Fields) -> ResourceLink:
    link = fields(claims.get(CLAIM + "resource_link"))
    return ResourceLink(_required(link.get("id"), "missing_link_id"), text(link.get("title")))


def _deep_linking(claims: Fields, deployment_id: str) -> DeepLinking:
    settings = fields(claims.get(protocol.DEEP_LINKING_CLAIM + "deep_linking_settings"))
    return_url = web_url(settings.get("deep_link_return_url"))
    if not return_url or "ltiResourceLink" not in texts(settings.get("accept_types")):
        raise refusal("bad_deep_linking")
    return DeepLinking(
        deployment_id,
        return_url,
        # Moodle unties a link that has an address from its tool, and then shares no roster.
        wants_url=not _is_moodle(claims),
        accepts_line_item=settings.get("accept_lineitem") not in (False, "false"),
        data=settings.get("data"),
        largest_whole_maximum=_MOODLES_MAXIMUM if _is_moodle(claims) else None,
    )


def _grades(claims: Fields) -> GradeService | None:
    service = fields(claims.get(protocol.GRADES_CLAIM))
    container, item = web_url(service.get("lineitems")), web_url(service.get("lineitem"))
    if not container and not item:
        return None
    return GradeService(frozenset(texts(service.get("scope"))), container, item)
