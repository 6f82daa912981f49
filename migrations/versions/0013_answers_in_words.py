"""A problem's written questions, and students' answers to them."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)
OWNERS = {"enrolment_id": "enrolments", "assignment_id": "assignments", "problem_id": "problems"}


def upgrade() -> None:
    op.add_column(
        "problems", sa.Column("questions", sa.Text(), nullable=False, server_default="[]")
    )
    op.add_column(
        "standings", sa.Column("has_words", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.create_table(
        "written_answers",
        sa.Column("id", ID, nullable=False),
        *(sa.Column(name, ID, nullable=False) for name in OWNERS),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("text", sa.Text()),
        sa.Column("submitted_at", MOMENT, nullable=False),
        sa.Column("submitted_by", sa.Text()),
        sa.Column("ticked", sa.Text()),
        sa.Column("comment", sa.Text()),
        sa.Column("marked_at", MOMENT),
        sa.Column("claimed_by", sa.Text()),
        sa.Column("claimed_until", MOMENT),
        sa.PrimaryKeyConstraint("id", name="pk_written_answers"),
        *(
            sa.ForeignKeyConstraint(
                [name], [f"{table}.id"], name=f"fk_written_answers_{name}", ondelete="CASCADE"
            )
            for name, table in OWNERS.items()
        ),
        sqlite_autoincrement=True,
    )
    in_queue = ["problem_id", "question", "id"]
    for columns in (["enrolment_id", "assignment_id"], in_queue):
        op.create_index(f"ix_written_answers_{'_'.join(columns)}", "written_answers", columns)
    waiting = sa.text("ticked IS NULL")
    op.create_index(
        "ix_written_answers_waiting",
        "written_answers",
        in_queue,
        sqlite_where=waiting,
        postgresql_where=waiting,
    )
