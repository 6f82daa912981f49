"""The routes that a browser visits: course page, login, authorisation, Deep Linking return."""

from dataclasses import dataclass

import jwt
from flask import Blueprint, g, request

from tests.support.lms.strict import pages
from tests.support.lms.strict.forgeries import Forgery, overlaid
from tests.support.lms.strict.names import AGS, DL, LIS, LTI, NRPS, ROLES, TOOL
from tests.support.lms.strict.records import Course, Link, User
from tests.support.lms.strict.signing import private_key, public_jwk, require, verified

routes = Blueprint("launches", __name__)

_FIXED = {
    "scope": "openid",
    "response_type": "id_token",
    "response_mode": "form_post",
    "prompt": "none",
}


@dataclass(frozen=True)
class Visit:
    course: Course
    link: Link | None  # None asks for Deep Linking
    user: User
    forgery: Forgery
    storage: bool

    @property
    def target(self):
        return (self.link and self.link.url) or self.course.client.launch_url

    @property
    def storage_fields(self):
        return {"lti_storage_target": "post_message_forwarding"} if self.storage else {}


@routes.get("/jwks")
def key_set():
    return {"keys": [public_jwk(number) for number in g.lms.key_numbers]}


@routes.get("/frame")
def frame():
    storage = g.lms.url + "/storage" if g.lms.is_canvas else None
    return pages.framing(request.args["url"], storage)


@routes.get("/storage")
def storage():
    return pages.STORAGE


@routes.get("/start/<hint>")
def start(hint):
    visit = g.lms.visits[hint]
    client = visit.course.client
    fields = {
        "iss": g.lms.issuer,
        "login_hint": visit.user.id,
        "target_link_uri": visit.target,
        "lti_message_hint": hint,
        "client_id": client.id,
        "lti_deployment_id": client.deployment_id,
    }
    return pages.auto_post(client.login_url, fields | visit.storage_fields)


@routes.route("/auth", methods=["GET", "POST"])
def authorise():
    asked = request.values
    visit = g.lms.visits.get(asked.get("lti_message_hint"))
    require(visit and asked.get("login_hint") == visit.user.id, "a hint was not echoed")
    require(_FIXED.items() <= asked.to_dict().items(), f"expected {_FIXED}")
    require(asked.get("client_id") == visit.course.client.id, "wrong client_id")
    require(asked.get("redirect_uri") in visit.course.client.redirect_uris, "wrong redirect_uri")
    require(asked.get("state") and asked.get("nonce"), "no state or nonce")
    require(g.lms.first_use(asked["nonce"]), "the nonce was used before")
    claims = _claims(visit, asked["nonce"]) | _message(visit, asked["lti_message_hint"])
    fields = {"state": asked["state"], "id_token": _sign(claims, visit.forgery)}
    fields = overlaid(fields | visit.storage_fields, visit.forgery.form)
    return pages.auto_post(asked["redirect_uri"], fields)


@routes.post("/deep-linking/<hint>")
def deep_linking_return(hint):
    course = g.lms.visits[hint].course
    client, claims = verified(g.lms, request.form.get("JWT", ""), g.lms.issuer)
    expected = {
        LTI + "message_type": "LtiDeepLinkingResponse",
        LTI + "version": "1.3.0",
        LTI + "deployment_id": course.client.deployment_id,
        DL + "data": f"opaque {hint}",
    }
    require(client is course.client, "wrong iss")
    require(all(claims.get(name) == expected[name] for name in expected), f"expected {expected}")
    require(claims.get("nonce") and g.lms.first_use(claims["nonce"]), "no fresh nonce")
    items = claims.get(DL + "content_items", [])
    require(len(items) <= 1 or not g.lms.is_canvas, "only one item is accepted")
    for item in items:
        require(item.get("type") == "ltiResourceLink", "wrong item type")
        custom, column = item.get("custom", {}), item.get("lineItem", {})
        require(all(isinstance(value, str) for value in custom.values()), "custom must be text")
        require("lineItem" not in item or column.get("scoreMaximum", 0) > 0, "no scoreMaximum")
        # Moodle unties such a link from its tool, and then guesses one by the address.
        require(g.lms.is_canvas == ("url" in item), "Canvas wants a url, and Moodle none")
        maximum, resource_id = column.get("scoreMaximum"), column.get("resourceId")
        is_whole = maximum is None or maximum in range(1, 101)
        require(g.lms.is_canvas or is_whole, "the form takes a whole maximum from 1 to 100")
        course.add_link(item.get("title"), custom, maximum, resource_id, item.get("url"))
    return "<!doctype html><title>Saved</title><p>Content saved</p>"


def _claims(visit, nonce):
    lms, course, user = g.lms, visit.course, visit.user
    issued = int(lms.clock().timestamp()) - visit.forgery.age
    # Canvas also lists what someone is elsewhere in the school.
    elsewhere = [LIS + "institution/person#Instructor", LIS + "system/person#User"]
    column = visit.link and visit.link.column
    grades = {"scope": list(course.client.scopes), "lineitems": lms.line_items_url(course)}
    claims = {
        "iss": lms.issuer,
        "aud": course.client.id,
        "azp": course.client.id if lms.is_canvas else None,
        "sub": user.id,
        "iat": issued,
        "exp": issued + (3600 if lms.is_canvas and not visit.forgery.age else 60),
        "nonce": nonce,
        "name": user.name,
        "given_name": user.given_name,
        "family_name": user.family_name,
        "email": user.email,
        "locale": user.locale if lms.is_canvas else None,
        LTI + "ext": None if lms.is_canvas else {"user_username": user.login},
        LTI + "custom": _custom(visit),
        LTI + "version": "1.3.0",
        LTI + "deployment_id": course.client.deployment_id,
        LTI + "target_link_uri": visit.target,
        LTI + "roles": ROLES[user.switched_role or user.role]
        + (elsewhere if lms.is_canvas else []),
        LTI + "context": {"id": course.id, "title": course.title, "label": course.title[:8]},
        LTI + "tool_platform": {"product_family_code": lms.mode},
        LTI + "launch_presentation": {"document_target": "iframe", "locale": user.locale},
        AGS: grades | ({"lineitem": lms.line_items_url(course, column)} if column else {}),
        NRPS: {"context_memberships_url": lms.roster_url(course), "service_versions": ["2.0"]},
    }
    if other := visit.forgery.second_audience:
        claims |= {"aud": [course.client.id, other], "azp": course.client.id}
    return {name: value for name, value in claims.items() if value is not None}


def _custom(visit):
    """The tool's own parameters and the link's, with the variables that the LMS knows filled in."""
    registered = (visit.course.client.metadata or {}).get(TOOL, {}).get("custom_parameters", {})
    known = {"$Person.address.timezone": visit.user.timezone}
    custom = registered | (visit.link.custom if visit.link else {})
    return {name: known.get(value, value) for name, value in custom.items()}


def _message(visit, hint):
    if visit.link:
        return {
            LTI + "message_type": "LtiResourceLinkRequest",
            LTI + "resource_link": {"id": visit.link.id, "title": visit.link.title},
        }
    settings = {
        "deep_link_return_url": f"{g.lms.school_url}/deep-linking/{hint}",
        "accept_types": ["ltiResourceLink"],
        "accept_presentation_document_targets": ["iframe", "window"],
        "accept_multiple": not g.lms.is_canvas,
        "data": f"opaque {hint}",
    }
    return {LTI + "message_type": "LtiDeepLinkingRequest", DL + "deep_linking_settings": settings}


def _sign(claims, forgery):
    number = g.lms.key_numbers[-1]
    header = overlaid({"alg": "RS256", "kid": f"key-{number}"}, forgery.header)
    key = private_key("foreign" if forgery.foreign_key else number)
    key = {"none": None, "HS256": public_jwk(number)["n"]}.get(header["alg"], key)
    return jwt.encode(overlaid(claims, forgery.claims), key, header["alg"], header)
