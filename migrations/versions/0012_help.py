"""Whether an assignment allows help, and each use of help."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
OWNERS = {
    "user_id": "users",
    "enrolment_id": "enrolments",
    "course_id": "courses",
    "problem_id": "problems",
}


def upgrade() -> None:
    op.add_column(
        "assignments", sa.Column("help", sa.Text(), nullable=False, server_default="with_solution")
    )
    op.create_table(
        "help_uses",
        sa.Column("id", ID, nullable=False),
        *(sa.Column(name, ID) for name in OWNERS),
        sa.Column("exercise", sa.Text(), nullable=False),
        sa.Column("variant", sa.Text()),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("step", sa.Text()),
        sa.Column("used_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_help_uses"),
        *(
            sa.ForeignKeyConstraint(
                [name], [f"{table}.id"], name=f"fk_help_uses_{name}", ondelete="CASCADE"
            )
            for name, table in OWNERS.items()
        ),
        sqlite_autoincrement=True,
    )
    for name in ("user_id", "enrolment_id"):
        op.create_index(f"ix_help_uses_{name}_id", "help_uses", [name, "id"])
