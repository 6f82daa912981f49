"""Passwords, sign-ins and one-time links."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.schema import SchemaItem

revision = "0002"
down_revision = "0001"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "credentials",
        sa.Column("user_id", ID, nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=False),
        sa.Column("short_name", sa.Text(), nullable=False),
        sa.Column("language", sa.Text()),
        _owner("credentials", "user_id", "users"),
        sa.PrimaryKeyConstraint("user_id", name="pk_credentials"),
    )
    op.create_table("sign_ins", *_secret_of_a_person("sign_ins"))
    op.create_table(
        "links", *_secret_of_a_person("links"), sa.Column("kind", sa.Text(), nullable=False)
    )
    for table, column in [
        ("credentials", "short_name"),
        ("sign_ins", "user_id"),
        ("sign_ins", "expires_at"),
        ("links", "enrolment_id"),
        ("links", "expires_at"),
    ]:
        op.create_index(f"ix_{table}_{column}", table, [column])


def _secret_of_a_person(table: str) -> list[SchemaItem]:
    return [
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("user_id", ID),
        sa.Column("enrolment_id", ID),
        sa.Column("role", sa.Text()),
        sa.Column("expires_at", MOMENT, nullable=False),
        _owner(table, "user_id", "users"),
        _owner(table, "enrolment_id", "enrolments"),
        sa.PrimaryKeyConstraint("digest", name=f"pk_{table}"),
    ]


def _owner(table: str, column: str, owner: str) -> sa.ForeignKeyConstraint:
    name = f"fk_{table}_{column}"
    return sa.ForeignKeyConstraint([column], [f"{owner}.id"], name=name, ondelete="CASCADE")
