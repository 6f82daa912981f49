"""Time limits, extra time, and the answers that are saved during a quiz."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)
OWNERS = {
    "problem_id": "problems",
    "enrolment_id": "enrolments",
    "assignment_id": "assignments",
    "course_id": "courses",
}


def upgrade() -> None:
    op.add_column("assignments", sa.Column("time_limit", sa.Integer()))
    for table, name in (("enrolments", "extra_time"), ("standings", "extra_minutes")):
        op.add_column(
            table, sa.Column(name, sa.Integer(), nullable=False, server_default=sa.text("0"))
        )
    op.add_column("standings", sa.Column("started_at", MOMENT))
    op.add_column("standings", sa.Column("finished_at", MOMENT))
    op.add_column("attempts", sa.Column("collected_at", MOMENT))
    op.create_table(
        "saved_answers",
        *(sa.Column(name, ID, nullable=False) for name in OWNERS),
        sa.Column("answers", sa.Text(), nullable=False),
        sa.Column("saved_at", MOMENT),
        sa.Column("words", sa.Text(), nullable=False),
        sa.Column("words_saved_at", MOMENT),
        sa.Column("boxes", sa.Text(), nullable=False),
        sa.Column("word_boxes", sa.Text(), nullable=False),
        sa.Column("is_pending", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("problem_id", "enrolment_id", name="pk_saved_answers"),
        *(
            sa.ForeignKeyConstraint(
                [name], [f"{table}.id"], name=f"fk_saved_answers_{name}", ondelete="CASCADE"
            )
            for name, table in OWNERS.items()
        ),
    )
    index = ["is_pending", "assignment_id", "enrolment_id"]
    op.create_index(f"ix_saved_answers_{'_'.join(index)}", "saved_answers", index)
