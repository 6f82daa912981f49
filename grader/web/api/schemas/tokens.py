"""Tokens, and whom they stand for."""

from marshmallow import Schema, fields

from grader.services.base.rights import Scope, SiteRole
from grader.web.api.schemas.basics import about

_SCOPE = fields.String(metadata=about(enum=[*map(str, Scope)]))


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


class IssuedTokenSchema(TokenSchema):
    token = fields.String(
        required=True, attribute="secret", metadata=about("Shown only this once.")
    )
