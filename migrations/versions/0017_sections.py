"""The sections that each member is in, and the dates that an assignment gives to a section."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("enrolments", sa.Column("section", sa.Text()))
    op.create_index("ix_enrolments_course_id_section", "enrolments", ["course_id", "section"])
    op.add_column(
        "assignments", sa.Column("section_dates", sa.Text(), nullable=False, server_default="[]")
    )
