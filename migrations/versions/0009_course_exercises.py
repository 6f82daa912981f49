"""A course's own exercises, their versions and their pictures."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "exercises",
        sa.Column("id", ID, nullable=False),
        sa.Column("course_id", ID, nullable=False),
        sa.Column("slug", sa.Text(), nullable=False),
        sa.Column("newest_version", sa.Integer(), nullable=False),
        sa.Column("in_practice", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_exercises"),
        _owner("exercises", "course_id", "courses"),
        sa.UniqueConstraint("course_id", "slug", name="uq_exercises_course_id_slug"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "exercise_versions",
        sa.Column("id", ID, nullable=False),
        sa.Column("exercise_id", ID, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("pictures", sa.Text(), nullable=False),
        sa.Column("saved_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_exercise_versions"),
        _owner("exercise_versions", "exercise_id", "exercises"),
        sa.UniqueConstraint(
            "exercise_id", "version", name="uq_exercise_versions_exercise_id_version"
        ),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "problem_versions",
        sa.Column("problem_id", ID, nullable=False),
        sa.Column("version_id", ID, nullable=False),
        sa.PrimaryKeyConstraint("problem_id", name="pk_problem_versions"),
        _owner("problem_versions", "problem_id", "problems"),
        sa.ForeignKeyConstraint(
            ["version_id"], ["exercise_versions.id"], name="fk_problem_versions_version_id"
        ),
    )
    op.create_index("ix_problem_versions_version_id", "problem_versions", ["version_id"])
    op.create_table(
        "pictures",
        sa.Column("course_id", ID, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("media_type", sa.Text(), nullable=False),
        sa.Column("uploaded_at", MOMENT, nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("course_id", "digest", name="pk_pictures"),
        _owner("pictures", "course_id", "courses"),
    )


def _owner(table: str, column: str, owner: str) -> sa.ForeignKeyConstraint:
    name = f"fk_{table}_{column}"
    return sa.ForeignKeyConstraint([column], [f"{owner}.id"], name=name, ondelete="CASCADE")
