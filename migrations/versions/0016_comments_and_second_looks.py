"""Staff's comments and changed marks, and students' requests for a second look."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)


def _belongs_to(table: str, column: str, owner: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        [column], [f"{owner}.id"], name=f"fk_{table}_{column}", ondelete="CASCADE"
    )


def upgrade() -> None:
    op.add_column("marks", sa.Column("changes", sa.Text()))
    op.add_column("regrade_findings", sa.Column("below_marker", sa.Text()))
    op.create_table(
        "second_looks",
        sa.Column("id", ID, nullable=False),
        sa.Column("course_id", ID, nullable=False),
        sa.Column("attempt_id", ID, nullable=False),
        sa.Column("step", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("asked_at", MOMENT, nullable=False),
        sa.Column("answered_at", MOMENT),
        sa.PrimaryKeyConstraint("id", name="pk_second_looks"),
        _belongs_to("second_looks", "course_id", "courses"),
        _belongs_to("second_looks", "attempt_id", "attempts"),
        sa.UniqueConstraint("attempt_id", "step", name="uq_second_looks_attempt_id_step"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_second_looks_course_id_answered_at_id",
        "second_looks",
        ["course_id", "answered_at", "id"],
    )
    op.create_table(
        "comments",
        sa.Column("id", ID, nullable=False),
        sa.Column("course_id", ID, nullable=False),
        sa.Column("attempt_id", ID, nullable=False),
        sa.Column("second_look_id", ID),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("step", sa.Text()),
        sa.Column("score", sa.Double()),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("actor_key", sa.Text()),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("read_at", MOMENT),
        sa.PrimaryKeyConstraint("id", name="pk_comments"),
        _belongs_to("comments", "course_id", "courses"),
        _belongs_to("comments", "attempt_id", "attempts"),
        _belongs_to("comments", "second_look_id", "second_looks"),
        sa.UniqueConstraint("second_look_id", name="uq_comments_second_look_id"),
        sqlite_autoincrement=True,
    )
    for name in ("attempt_id", "course_id"):
        op.create_index(f"ix_comments_{name}_id", "comments", [name, "id"])
