"""LTI platforms, courses, links and grade passback."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.schema import SchemaItem

revision = "0003"
down_revision = "0002"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    _registrations()
    _courses()
    _passback()
    for table, columns in [
        ("lti_tickets", ["expires_at"]),
        ("lti_links", ["assignment_id"]),
        ("lti_scores", ["state", "link_id", "due_at"]),
        ("lti_scores", ["enrolment_id"]),
    ]:
        op.create_index("_".join(["ix", table, *columns]), table, columns)


def _registrations() -> None:
    op.create_table(
        "lti_keys",
        sa.Column("generation", sa.Integer(), nullable=False, autoincrement=False),
        *_texts("kid", "private_pem"),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("listed_until", MOMENT),
        sa.PrimaryKeyConstraint("generation", name="pk_lti_keys"),
    )
    op.create_table(
        "lti_platforms",
        sa.Column("id", ID, nullable=False),
        *_texts("name", "issuer", "client_id", "auth_url", "token_url", "jwks_url"),
        sa.Column("audience", sa.Text()),
        *_texts("other_origins", "deployments", "waiting_deployments"),
        sa.PrimaryKeyConstraint("id", name="pk_lti_platforms"),
        _unique("lti_platforms", "issuer", "client_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "lti_tickets",
        *_texts("digest", "kind", "content"),
        sa.Column("expires_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_lti_tickets"),
    )


def _courses() -> None:
    op.create_table(
        "lti_courses",
        *_owner("lti_courses", "course_id", "courses"),
        *_texts("issuer", "deployment_id", "context_id"),
        sa.Column("platform_id", ID),
        sa.Column("roster_url", sa.Text()),
        sa.Column("sync_due_at", MOMENT),
        sa.Column("sync_tried_at", MOMENT),
        sa.Column("synced_at", MOMENT),
        sa.Column("reason", sa.Text()),
        sa.ForeignKeyConstraint(
            ["platform_id"],
            ["lti_platforms.id"],
            name="fk_lti_courses_platform_id",
            ondelete="SET NULL",
        ),
        sa.PrimaryKeyConstraint("course_id", name="pk_lti_courses"),
        _unique("lti_courses", "issuer", "deployment_id", "context_id"),
    )
    op.create_table(
        "lti_members",
        *_owner("lti_members", "enrolment_id", "enrolments"),
        *_owner("lti_members", "course_id", "courses"),
        *_texts("subject"),
        sa.Column("launched_at", MOMENT),
        sa.PrimaryKeyConstraint("enrolment_id", name="pk_lti_members"),
        _unique("lti_members", "course_id", "subject"),
    )


def _passback() -> None:
    op.create_table(
        "lti_links",
        sa.Column("id", ID, nullable=False),
        *_owner("lti_links", "course_id", "courses"),
        *_owner("lti_links", "platform_id", "lti_platforms"),
        *_owner("lti_links", "assignment_id", "assignments"),
        *_texts("resource_link_id"),
        sa.Column("title", sa.Text()),
        *_texts("reference"),
        sa.Column("grades", sa.Text()),
        sa.Column("column_url", sa.Text()),
        sa.Column("holder", sa.Text()),
        sa.Column("free_at", MOMENT),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("reason", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="pk_lti_links"),
        _unique("lti_links", "course_id", "resource_link_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "lti_scores",
        *_owner("lti_scores", "link_id", "lti_links"),
        *_owner("lti_scores", "enrolment_id", "enrolments"),
        sa.Column("version", sa.Integer(), nullable=False),
        *_texts("state"),
        sa.Column("due_at", MOMENT, nullable=False),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("reason", sa.Text()),
        sa.Column("sent_points", sa.Double()),
        sa.Column("sent_at", MOMENT),
        sa.PrimaryKeyConstraint("link_id", "enrolment_id", name="pk_lti_scores"),
    )


def _texts(*names: str) -> list[SchemaItem]:
    return [sa.Column(name, sa.Text(), nullable=False) for name in names]


def _unique(table: str, *columns: str) -> sa.UniqueConstraint:
    return sa.UniqueConstraint(*columns, name="_".join(["uq", table, *columns]))


def _owner(table: str, column: str, owner: str) -> list[SchemaItem]:
    name = f"fk_{table}_{column}"
    return [
        sa.Column(column, ID, nullable=False),
        sa.ForeignKeyConstraint([column], [f"{owner}.id"], name=name, ondelete="CASCADE"),
    ]
