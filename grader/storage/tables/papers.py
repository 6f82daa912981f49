"""The papers of an exam, who wrote on which, and who typed each in."""

from sqlalchemy import (
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    false,
)

from grader.storage.columns import Id, Json, belongs_to, metadata, numbered_table

# A paper names nobody, since it may turn out to have been written by anyone.
papers = numbered_table(
    "papers",
    belongs_to("assignment_id", "assignments"),
    Column("code", Text, nullable=False),
    Column("is_spare", Boolean, nullable=False),
    # A digest of the exam's wording when the paper was last prepared.
    Column("edition", Text, nullable=False),
    UniqueConstraint("assignment_id", "code"),
)

# The numbers on a paper. They are copied to the worksheets of whoever has it.
paper_sheets = Table(
    "paper_sheets",
    metadata,
    belongs_to("paper_id", "papers", primary_key=True),
    belongs_to("problem_id", "problems", primary_key=True),
    Column("config", Json, nullable=False),
    Column("asked", Json, nullable=False),
    Column("decimals", Integer),
    Index(None, "problem_id"),
)

# One student at one exam.
sittings = Table(
    "sittings",
    metadata,
    belongs_to("assignment_id", "assignments", primary_key=True),
    belongs_to("enrolment_id", "enrolments", primary_key=True),
    # The paper that they wrote on, and the one that was printed with their name.
    belongs_to("paper_id", "papers"),
    Column("named_paper_id", Id, ForeignKey("papers.id", ondelete="SET NULL")),
    Column("absent", Boolean, nullable=False, server_default=false()),
    UniqueConstraint("paper_id"),
    Index(None, "named_paper_id"),
)

# An attempt that staff typed in from a paper. The typist's name is its `submitted_by`.
paper_entries = Table(
    "paper_entries",
    metadata,
    belongs_to("attempt_id", "attempts", primary_key=True),
    belongs_to("paper_id", "papers"),
    # The typist's `person_key`, by which erasure finds them.
    Column("actor_key", Text),
    Index(None, "paper_id"),
)
