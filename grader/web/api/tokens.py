"""Schemas and routes for API tokens, and for links that sign a member in to the pages."""

from marshmallow import Schema, fields

from grader.services.base.rights import Scope, SiteRole
from grader.services.people import tokens
from grader.services.people.links import issue_sign_in_link
from grader.web.api.fields import EndingSchema, PagingSchema, about, page_of
from grader.web.api.routes import COURSE, ApiContext, Routes
from grader.web.pages.security import public_address

_SCOPE = fields.String(metadata=about(enum=[*map(str, Scope)]))

routes = Routes("tokens", "Personal tokens, and integration tokens for one course.")

COURSE_TOKENS = f"{COURSE}/tokens"

link_routes = Routes(
    "sign-in links", "Links that sign a member in to one course, and to nothing else."
)


class CallerSchema(Schema):
    username = fields.String(required=True, metadata=about(example="ada"))
    role = fields.String(required=True, metadata=about(enum=[*map(str, SiteRole)]))
    scopes = fields.List(_SCOPE, required=True, allow_none=True)


class NewTokenSchema(Schema):
    name = fields.String(load_default="", metadata=about("What it is for.", "laptop"))


class NewIntegrationTokenSchema(NewTokenSchema):
    scopes = fields.List(_SCOPE, required=True, metadata=about(example=["roster", "grades"]))


class TokenSchema(Schema):
    id = fields.Integer(required=True)
    name = fields.String(required=True)
    scopes = fields.List(_SCOPE, required=True, allow_none=True)
    created_at = fields.DateTime(required=True)
    revoked_at = fields.DateTime(required=True, allow_none=True)
    ending = fields.Nested(EndingSchema, required=True)


class IssuedTokenSchema(TokenSchema):
    token = fields.String(
        required=True, attribute="secret", metadata=about("Shown only this once.")
    )


@routes.add("GET", "/me", reply=CallerSchema)
def get_caller(ctx: ApiContext) -> object:
    """Say whom the token stands for"""
    return ctx.caller


@routes.add("GET", "/tokens", query=PagingSchema, reply=page_of(TokenSchema))
def list_tokens(ctx: ApiContext) -> object:
    """List the caller's personal tokens"""
    return tokens.list_tokens(ctx.site, ctx.caller, ctx.paging)


@routes.add("POST", "/tokens", body=NewTokenSchema, reply=IssuedTokenSchema, status=201)
def issue_token(ctx: ApiContext) -> object:
    """Issue a personal token"""
    return tokens.issue_token(ctx.site, ctx.caller, **ctx.body)


@routes.add("DELETE", "/tokens/<int:token_id>", status=204)
def revoke_token(ctx: ApiContext, token_id: int) -> None:
    """Revoke a personal token"""
    tokens.revoke_token(ctx.site, ctx.caller, token_id)


@routes.add("GET", COURSE_TOKENS, query=PagingSchema, reply=page_of(TokenSchema))
def list_integration_tokens(ctx: ApiContext, course: str) -> object:
    """List a course's integration tokens"""
    return tokens.list_integration_tokens(ctx.site, ctx.caller, course, ctx.paging)


@routes.add(
    "POST", COURSE_TOKENS, body=NewIntegrationTokenSchema, reply=IssuedTokenSchema, status=201
)
def issue_integration_token(ctx: ApiContext, course: str) -> object:
    """Issue a token that is confined to this course and to the scopes given"""
    return tokens.issue_integration_token(ctx.site, ctx.caller, course, **ctx.body)


@routes.add("DELETE", f"{COURSE_TOKENS}/<int:token_id>", status=204)
def revoke_integration_token(ctx: ApiContext, course: str, token_id: int) -> None:
    """Revoke an integration token"""
    tokens.revoke_integration_token(ctx.site, ctx.caller, course, token_id)


class NewSignInLinkSchema(Schema):
    username = fields.String(required=True, metadata={"examples": ["ada"]})


class SignInLinkSchema(Schema):
    url = fields.String(required=True, metadata={"examples": ["https://example.edu/enter/Zm9v"]})
    expires_at = fields.AwareDateTime(required=True)


@link_routes.add(
    "POST", f"{COURSE}/sign-in-links", body=NewSignInLinkSchema, reply=SignInLinkSchema, status=201
)
def create_sign_in_link(ctx: ApiContext, course: str) -> object:
    """Issue a link that is good once, for ten minutes"""
    link = issue_sign_in_link(ctx.site, ctx.caller, course, **ctx.body)
    return {"url": link.url(public_address()), "expires_at": link.expires_at}
