"""Turns the claims of a trusted id_token into a Launch."""

import re

from grader.lti import vocabulary
from grader.lti.fields import Fields, fields, identifier, text, texts
from grader.lti.launch import Context, DeepLinking, GradeService, Launch, ResourceLink
from grader.lti.parties import Platform
from grader.lti.people import Person, read_person
from grader.lti.refusals import Cause, refusal
from grader.lti.urls import web_url
from grader.lti.vocabulary import CLAIM

_VARIABLE = re.compile(r"\$[A-Za-z]\w*(\.\w+)+\S*")  # $Canvas.course.id, but not $5


def read_launch(claims: Fields, platform: Platform) -> Launch:
    is_deep_linking = _message_type(claims) == vocabulary.DEEP_LINKING_REQUEST
    deployment_id = _required(claims.get(CLAIM + "deployment_id"), "missing_deployment")
    custom = fields(claims.get(CLAIM + "custom"))
    roster = fields(claims.get(vocabulary.ROSTER_CLAIM))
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
    )
    # Last, so that this refusal vouches for everything else and its id is safe to register.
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
    if claims.get(CLAIM + "version") != vocabulary.VERSION:
        raise refusal("wrong_version", claims.get(CLAIM + "version"))
    kind = _required(claims.get(CLAIM + "message_type"), "missing_message_type")
    if kind not in (vocabulary.RESOURCE_LINK_REQUEST, vocabulary.DEEP_LINKING_REQUEST):
        raise refusal("unsupported_message_type", kind)
    return kind


def _user(claims: Fields) -> Person:
    roles = claims.get(CLAIM + "roles")
    if not isinstance(roles, list):
        raise refusal("missing_roles")
    number = _resolved(fields(claims.get(CLAIM + "lis")).get("person_sourcedid"))
    user_id = _required(claims.get("sub"), "missing_sub")
    return read_person(user_id, texts(roles), claims, number)


def _context(claims: Fields) -> Context | None:
    context = fields(claims.get(CLAIM + "context"))
    if not (context_id := identifier(context.get("id"))):
        return None
    return Context(context_id, text(context.get("title")), text(context.get("label")))


def _link(claims: Fields) -> ResourceLink:
    link = fields(claims.get(CLAIM + "resource_link"))
    return ResourceLink(_required(link.get("id"), "missing_link_id"), text(link.get("title")))


def _deep_linking(claims: Fields, deployment_id: str) -> DeepLinking:
    settings = fields(claims.get(vocabulary.DEEP_LINKING_CLAIM + "deep_linking_settings"))
    return_url = web_url(settings.get("deep_link_return_url"))
    if not return_url or "ltiResourceLink" not in texts(settings.get("accept_types")):
        raise refusal("bad_deep_linking")
    family = fields(claims.get(CLAIM + "tool_platform")).get("product_family_code")
    return DeepLinking(
        deployment_id,
        return_url,
        # Moodle unties a link that has an address from its tool, and then shares no roster.
        wants_url=family != "moodle",
        accepts_line_item=settings.get("accept_lineitem") not in (False, "false"),
        data=settings.get("data"),
    )


def _grades(claims: Fields) -> GradeService | None:
    service = fields(claims.get(vocabulary.GRADES_CLAIM))
    container, item = web_url(service.get("lineitems")), web_url(service.get("lineitem"))
    if not container and not item:
        return None
    return GradeService(frozenset(texts(service.get("scope"))), container, item)
