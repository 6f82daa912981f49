"""What lets a search, the course page and a submission read little, however much is stored."""

import unicodedata

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

SEARCHED = ("username", "name", "login", "email", "student_number")


def upgrade() -> None:
    op.add_column("standings", sa.Column("summary", sa.Text()))
    unmarked = sa.text("score IS NULL")
    op.create_index(
        "ix_marks_attempt_id",
        "marks",
        ["attempt_id"],
        sqlite_where=unmarked,
        postgresql_where=unmarked,
    )
    op.add_column("enrolments", sa.Column("folded_details", sa.Text()))
    connection = op.get_bind()
    table = sa.table("enrolments", *map(sa.column, ["id", "folded_details", *SEARCHED]))
    rows = [
        {"row": number, "folded_details": _folded(" ".join(filter(None, details)))}
        for number, *details in connection.execute(sa.select(*table.c["id", *SEARCHED]))
    ]
    if rows:
        connection.execute(table.update().where(table.c.id == sa.bindparam("row")), rows)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()
