"""The route by which an LMS or a script hands a student over to the pages."""

from marshmallow import Schema, fields

from grader.services.people.links import issue_sign_in_link
from grader.web.api.courses import COURSE
from grader.web.api.routes import Call, Routes
from grader.web.pages.addresses import public_address

routes = Routes("sign-in links", "Links that sign a member in to one course, and to nothing else.")


class NewSignInLinkSchema(Schema):
    username = fields.String(required=True, metadata={"examples": ["ada"]})


class SignInLinkSchema(Schema):
    url = fields.String(required=True, metadata={"examples": ["https://example.edu/enter/Zm9v"]})
    expires_at = fields.AwareDateTime(required=True)


@routes.add(
    "POST", f"{COURSE}/sign-in-links", body=NewSignInLinkSchema, reply=SignInLinkSchema, status=201
)
def create_sign_in_link(call: Call, course: str) -> object:
    """Issue a link that is good once, for ten minutes"""
    link = issue_sign_in_link(call.site, call.caller, course, **call.body)
    return {"url": link.url(public_address()), "expires_at": link.expires_at}
