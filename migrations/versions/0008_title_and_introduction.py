"""An instructor's own title and introduction for a problem."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("problems", sa.Column("title", sa.Text()))
    op.add_column("problems", sa.Column("introduction", sa.Text()))
