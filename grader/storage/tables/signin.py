"""Passwords, sign-ins and one-time links. No secret is stored, only its hash."""

from sqlalchemy import Column, Index, Table, Text

from grader.storage.columns import Json, Moment, belongs_to, metadata

credentials = Table(
    "credentials",
    metadata,
    belongs_to("user_id", "users", primary_key=True),
    Column("password_hash", Text, nullable=False),
    # What may be typed in place of the account's full name. Strangers can share one.
    Column("short_name", Text, nullable=False),
    Column("language", Text),
    Index(None, "short_name"),
)


def _issuer() -> list[Column[int]]:
    """What issued a row, which ends when any of these does. See `services/people/issuers.py`."""
    return [
        belongs_to(f"issuer_{kind}_id", f"{kind}s", nullable=True)
        for kind in ("user", "enrolment", "token")
    ]


# A sign-in or a link is for an account, or for an enrolment in the role that it had then.
sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", Text, primary_key=True),
    belongs_to("user_id", "users", nullable=True),
    belongs_to("enrolment_id", "enrolments", nullable=True),
    Column("role", Text),
    # After a launch from an LMS: what issued it, and what it opens. See `sessions.Launched`.
    Column("launch", Json),
    Column("expires_at", Moment, nullable=False),
    *_issuer(),
    Index(None, "user_id"),
    Index(None, "enrolment_id"),
    Index(None, "expires_at"),
)

links = Table(
    "links",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    belongs_to("user_id", "users", nullable=True),
    belongs_to("enrolment_id", "enrolments", nullable=True),
    Column("role", Text),
    Column("expires_at", Moment, nullable=False),
    *_issuer(),
    Index(None, "enrolment_id"),
    Index(None, "expires_at"),
)
