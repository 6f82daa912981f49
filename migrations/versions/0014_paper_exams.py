"""Exams on paper: their release, their papers, who wrote on which, and who typed each in."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    for name in ("on_paper", "released"):
        op.add_column("assignments", _flag(name))
    op.create_table(
        "papers",
        sa.Column("id", ID, nullable=False),
        *_owner("papers", "assignment_id", "assignments"),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("is_spare", sa.Boolean(), nullable=False),
        sa.Column("edition", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_papers"),
        sa.UniqueConstraint("assignment_id", "code", name="uq_papers_assignment_id_code"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "paper_sheets",
        *_owner("paper_sheets", "paper_id", "papers"),
        *_owner("paper_sheets", "problem_id", "problems"),
        sa.Column("config", sa.Text(), nullable=False),
        sa.Column("asked", sa.Text(), nullable=False),
        sa.Column("decimals", sa.Integer()),
        sa.PrimaryKeyConstraint("paper_id", "problem_id", name="pk_paper_sheets"),
    )
    op.create_table(
        "sittings",
        *_owner("sittings", "assignment_id", "assignments"),
        *_owner("sittings", "enrolment_id", "enrolments"),
        *_owner("sittings", "paper_id", "papers"),
        sa.Column("named_paper_id", ID),
        _flag("absent"),
        sa.ForeignKeyConstraint(
            ["named_paper_id"],
            ["papers.id"],
            name="fk_sittings_named_paper_id",
            ondelete="SET NULL",
        ),
        sa.PrimaryKeyConstraint("assignment_id", "enrolment_id", name="pk_sittings"),
        sa.UniqueConstraint("paper_id", name="uq_sittings_paper_id"),
    )
    op.create_table(
        "paper_entries",
        *_owner("paper_entries", "attempt_id", "attempts"),
        *_owner("paper_entries", "paper_id", "papers"),
        sa.Column("actor_key", sa.Text()),
        sa.PrimaryKeyConstraint("attempt_id", name="pk_paper_entries"),
    )
    for table, column in (
        ("paper_sheets", "problem_id"),
        ("sittings", "named_paper_id"),
        ("paper_entries", "paper_id"),
    ):
        op.create_index(f"ix_{table}_{column}", table, [column])


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())


def _owner(table: str, column: str, owner: str) -> tuple[sa.Column[int], sa.ForeignKeyConstraint]:
    name = f"fk_{table}_{column}"
    key = sa.ForeignKeyConstraint([column], [f"{owner}.id"], name=name, ondelete="CASCADE")
    return sa.Column(column, ID, nullable=False), key
