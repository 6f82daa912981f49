"""Accounts and their API tokens."""

from sqlalchemy import Boolean, CheckConstraint, Column, Index, Text

from grader.storage.columns import Json, Moment, belongs_to, folded_name, numbered_table

users = numbered_table(
    "users",
    Column("username", Text, nullable=False, unique=True),
    folded_name(),
    Column("role", Text, nullable=False),
    # Only a name that the operator vouches for joins roster rows of the same name by itself.
    Column("made_by_operator", Boolean, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("disabled_at", Moment),
    CheckConstraint("role IN ('admin', 'instructor', 'student')", name="role"),
)

tokens = numbered_table(
    "tokens",
    belongs_to("user_id", "users"),
    Column("digest", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    # An integration token has both a course and scopes; a personal token has neither.
    belongs_to("course_id", "courses", nullable=True),
    Column("scopes", Json),
    Column("created_at", Moment, nullable=False),
    Column("revoked_at", Moment),
    # The token that issued this one, if a token did.
    belongs_to("issuer_token_id", "tokens", nullable=True),
    Index(None, "user_id"),
)
