"""The routes that a tool's server calls: tokens, line items, scores and the roster."""

from datetime import datetime
from urllib.parse import urlencode

from flask import Blueprint, g, jsonify, request

from tests.support.lms.strict import names
from tests.support.lms.strict.records import Column, Grade, new_id
from tests.support.lms.strict.signing import require, verified

routes = Blueprint("services", __name__)

_ACTIVITY = ("Initialized", "Started", "InProgress", "Submitted", "Completed")
_GRADING = ("FullyGraded", "Pending", "PendingManual", "Failed", "NotReady")


@routes.before_request
def misbehave():
    lms = g.lms
    if lms.is_canvas:
        require(request.headers.get("User-Agent"), "a User-Agent is required", 403)
    if lms.trouble == "throttling" and lms.is_canvas:
        return "403 Forbidden (Rate Limit Exceeded)", 403, {"X-Rate-Limit-Remaining": "0.0"}
    if lms.trouble == "throttling":
        return "Too many requests", 429, {"Retry-After": str(lms.retry_after)}
    if lms.trouble == "conflict" and request.endpoint == "services.score":
        return "", 409
    return None


@routes.post("/token")
def token():
    lms, form = g.lms, request.form
    require(form.get("grant_type") == "client_credentials", "unsupported_grant_type")
    kind = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
    require(form.get("client_assertion_type") == kind, "invalid_request")
    audience = lms.audience or lms.url + "/token"
    client, claims = verified(lms, form.get("client_assertion", ""), audience)
    require(claims.get("sub") == client.id, "invalid_client", 401)
    require(claims.get("jti") and lms.first_use(claims["jti"]), "invalid_grant: no fresh jti")
    scopes = set(form.get("scope", "").split())
    require(scopes and scopes <= set(client.scopes), "invalid_scope")
    issued = new_id()
    lms.tokens[issued] = (client, scopes, lms.clock().timestamp() + 3600)
    grant = {"access_token": issued, "token_type": "Bearer", "expires_in": 3600}
    return grant | {"scope": form["scope"]}


@routes.get("/courses/<course_id>/line-items")
def line_items(course_id):
    course = _authorised(course_id, names.LINE_ITEM, names.LINE_ITEM_READ)
    media_type = "application/vnd.ims.lis.v2.lineitemcontainer+json"
    return _page([_line_item(course, column) for column in course.columns], media_type, list)


@routes.post("/courses/<course_id>/line-items")
def create_line_item(course_id):
    course = _authorised(course_id, names.LINE_ITEM)
    sent = _body("application/vnd.ims.lis.v2.lineitem+json")
    require(sent.get("label") and sent.get("scoreMaximum", 0) > 0, "no label or scoreMaximum")
    link_id = sent.get("resourceLinkId")
    require(link_id in [None, *(link.id for link in course.links)], "no such link", 404)
    is_assignment = link_id in [None, *(column.link_id for column in course.columns)]
    require(is_assignment or not g.lms.is_canvas, "the link is not an assignment's", 404)
    column = Column(sent["label"], sent["scoreMaximum"], sent.get("resourceId"), link_id)
    course.columns.append(column)
    return _line_item(course, column), 201


@routes.post("/courses/<course_id>/line-items/<column_id>/scores")
def score(course_id, column_id):
    lms, course = g.lms, _authorised(course_id, names.SCORE)
    column = next((column for column in course.columns if column.id == column_id), None)
    require(column, "no such line item", 404)
    sent = _body("application/vnd.ims.lis.v1.score+json")
    stamped = _check_score(sent)
    user = course.users.get(sent["userId"])
    is_student = user and user.active and user.role.endswith("student")
    require(is_student, "User is not a student", 422 if lms.is_canvas else 400)
    require(column.published or not lms.is_canvas, "This assignment is still unpublished", 422)
    if user.id in column.locked:
        return "[]", 500
    require(user.id not in column.broken, "Internal error", 500)
    extension = sent.get("https://canvas.instructure.com/lti/submission", {})
    with lms.lock:
        _check_order(column.grades.get(user.id), stamped)
        if lms.is_canvas and extension.get("new_submission", True):
            _hand_in(column, user, extension.get("submitted_at", sent["timestamp"]))
        if user.id not in column.typed or not extension.get("prioritize_non_tool_grade"):
            column.grades[user.id] = Grade(
                _points(sent, column), stamped, lms.clock(), sent["gradingProgress"]
            )
    return {"resultUrl": f"{lms.line_items_url(course, column)}/results"} if lms.is_canvas else ""


@routes.get("/courses/<course_id>/members")
def members(course_id):
    course = _authorised(course_id, names.MEMBERS)
    enrolled = [user for user in course.users.values() if names.LISTED_ROLES[user.role]]
    if role := request.args.get("role"):
        enrolled = [user for user in enrolled if role in names.LISTED_ROLES[user.role]]
    rows = [_member(user) for user in enrolled if user.active or g.lms.lists_dropped]
    container = {"id": request.url, "context": {"id": course.id}}
    media_type = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
    return _page(rows, media_type, lambda page: container | {"members": page})


def _authorised(course_id, *any_of):
    lms = g.lms
    bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
    client, scopes, expires = lms.tokens.get(bearer, (None, set(), 0))
    require(lms.clock().timestamp() < expires and scopes & set(any_of), "invalid token", 401)
    course = lms.courses.get(course_id)
    require(course and course.client is client, "no such course", 404)
    require(course.concluded != 422, "This course has concluded.", 422)
    require(course.concluded != 404, "The specified resource does not exist.", 404)
    if "line-items" in request.path and not lms.is_canvas:
        require(request.args.get("type_id") == "1", "type_id is missing")
    return course


def _body(media_type):
    require(request.mimetype == media_type, f"expected {media_type}")
    return request.get_json()


def _check_score(sent):
    require(isinstance(sent.get("userId"), str), "no userId")
    require(sent.get("activityProgress") in _ACTIVITY, "bad activityProgress")
    require(sent.get("gradingProgress") in _GRADING, "bad gradingProgress")
    if "scoreGiven" in sent:
        require(sent["scoreGiven"] >= 0 and sent.get("scoreMaximum", 0) > 0, "bad score")
    try:
        return datetime.strptime(sent.get("timestamp", ""), "%Y-%m-%dT%H:%M:%S.%f%z")
    except ValueError:
        return require(False, "the time needs fractions of a second and a zone")


def _hand_in(column, user, when):
    has_room = not column.allows_one_attempt or user.id not in column.submitted
    require(has_room, "The maximum number of allowed attempts has been reached", 422)
    column.submitted[user.id] = datetime.fromisoformat(when)
    column.attempts_spent += 1


def _check_order(held, stamped):
    if held and g.lms.is_canvas:
        require(stamped >= held.stamped, "Provided timestamp before last updated timestamp")
    elif held:
        require(int(stamped.timestamp()) > int(held.written.timestamp()), "Conflict", 409)


def _points(sent, column):
    kept = ("FullyGraded", "PendingManual") if g.lms.is_canvas else ("FullyGraded",)
    if sent["gradingProgress"] not in kept or "scoreGiven" not in sent:
        return None
    return sent["scoreGiven"] * (column.maximum / sent["scoreMaximum"])


def _line_item(course, column):
    item = {
        "id": g.lms.line_items_url(course, column),
        "label": column.label,
        "scoreMaximum": column.maximum,
        "resourceId": column.resource_id,
        "resourceLinkId": column.link_id,
    }
    return {name: value for name, value in item.items() if value is not None}


def _member(user):
    roles = names.LISTED_ROLES[user.role]
    row = {
        "user_id": user.id,
        "roles": roles if g.lms.is_canvas else [role.rpartition("#")[2] for role in roles],
        "name": user.name,
        "given_name": user.given_name,
        "family_name": user.family_name,
        "ext_user_username": None if g.lms.is_canvas else user.login,
        "email": user.email,
        "status": "Active" if user.active else "Inactive",
    }
    if user.active and g.lms.lists_dropped:
        del row["status"]
    return {name: value for name, value in row.items() if value is not None}


def _page(rows, media_type, wrap):
    require(request.headers.get("Accept") == media_type, f"expected {media_type}", 406)
    start = int(request.args.get("from", "0;a,b").removesuffix(";a,b"))
    end = start + g.lms.page_size
    response = jsonify(wrap(rows[start:end]))
    response.content_type = media_type
    links = [f'<{request.url}>; rel="current"']
    if end < len(rows):  # with the marks that a careless parser splits on
        query = urlencode({"type_id": 1, "role": request.args.get("role", "")})
        links.append(f'<{request.base_url}?{query}&from={end};a,b>; rel="next"')
    response.headers["Link"] = ",".join(links)
    return response
