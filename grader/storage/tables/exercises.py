"""The exercises that a course's staff wrote, with their versions and pictures."""

from sqlalchemy import (
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)

from grader.storage.columns import Id, Json, Moment, belongs_to, metadata, numbered_table

exercises = numbered_table(
    "exercises",
    belongs_to("course_id", "courses"),
    Column("slug", Text, nullable=False),
    Column("newest_version", Integer, nullable=False),
    Column("in_practice", Boolean, nullable=False),
    UniqueConstraint("course_id", "slug"),
)

# A version never changes. Who saved it is in the audit log, where erasure finds the name.
exercise_versions = numbered_table(
    "exercise_versions",
    belongs_to("exercise_id", "exercises"),
    Column("version", Integer, nullable=False),
    Column("title", Text, nullable=False),
    Column("text", Text, nullable=False),
    # Each picture's digest, by the name that the statement uses.
    Column("pictures", Json, nullable=False),
    Column("saved_at", Moment, nullable=False),
    UniqueConstraint("exercise_id", "version"),
)

# The version that a problem is marked by. A problem on an installed exercise has no row.
problem_versions = Table(
    "problem_versions",
    metadata,
    belongs_to("problem_id", "problems", primary_key=True),
    Column("version_id", Id, ForeignKey("exercise_versions.id"), nullable=False),
    Index(None, "version_id"),
)

pictures = Table(
    "pictures",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("media_type", Text, nullable=False),
    Column("uploaded_at", Moment, nullable=False),
    Column("content", LargeBinary, nullable=False),
)
