"""Routes for API tokens."""

from grader.services.people import tokens
from grader.web.api.courses import COURSE
from grader.web.api.routes import Call, Routes
from grader.web.api.schemas.basics import PagingSchema, page_of
from grader.web.api.schemas.tokens import (
    CallerSchema,
    IssuedTokenSchema,
    NewIntegrationTokenSchema,
    NewTokenSchema,
    TokenSchema,
)

routes = Routes("tokens", "Personal tokens, and integration tokens for one course.")

COURSE_TOKENS = f"{COURSE}/tokens"


@routes.add("GET", "/me", reply=CallerSchema)
def get_caller(call: Call) -> object:
    """Say whom the token stands for"""
    return call.caller


@routes.add("GET", "/tokens", query=PagingSchema, reply=page_of(TokenSchema))
def list_tokens(call: Call) -> object:
    """List the caller's personal tokens"""
    return tokens.list_tokens(call.site, call.caller, call.paging)


@routes.add("POST", "/tokens", body=NewTokenSchema, reply=IssuedTokenSchema, status=201)
def issue_token(call: Call) -> object:
    """Issue a personal token"""
    return tokens.issue_token(call.site, call.caller, **call.body)


@routes.add("DELETE", "/tokens/<int:token_id>", status=204)
def revoke_token(call: Call, token_id: int) -> None:
    """Revoke a personal token"""
    tokens.revoke_token(call.site, call.caller, token_id)


@routes.add("GET", COURSE_TOKENS, query=PagingSchema, reply=page_of(TokenSchema))
def list_integration_tokens(call: Call, course: str) -> object:
    """List a course's integration tokens"""
    return tokens.list_integration_tokens(call.site, call.caller, course, call.paging)


@routes.add(
    "POST", COURSE_TOKENS, body=NewIntegrationTokenSchema, reply=IssuedTokenSchema, status=201
)
def issue_integration_token(call: Call, course: str) -> object:
    """Issue a token that is confined to this course and to the scopes given"""
    return tokens.issue_integration_token(call.site, call.caller, course, **call.body)


@routes.add("DELETE", f"{COURSE_TOKENS}/<int:token_id>", status=204)
def revoke_integration_token(call: Call, course: str, token_id: int) -> None:
    """Revoke an integration token"""
    tokens.revoke_integration_token(call.site, call.caller, course, token_id)
