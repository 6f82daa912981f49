"""The sections that each member is in."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("enrolments", sa.Column("section", sa.Text()))
    op.create_index("ix_enrolments_course_id_section", "enrolments", ["course_id", "section"])
