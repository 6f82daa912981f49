"""A worksheet keeps the decimals that it asked for. Those shown before now have none stored."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("worksheets", sa.Column("decimals", sa.Integer()))
