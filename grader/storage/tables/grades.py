"""What bears on a grade besides attempts, and the feed of grade changes."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    Table,
    Text,
    false,
    text,
)

from grader.storage.columns import Json, Moment, belongs_to, metadata, numbered_table

# One student on one assignment. Whoever may change that grade locks this row first.
standings = Table(
    "standings",
    metadata,
    belongs_to("assignment_id", "assignments", primary_key=True),
    belongs_to("enrolment_id", "enrolments", primary_key=True),
    Column("due", Moment),
    Column("closes", Moment),
    Column("extra_attempts", Integer, nullable=False, server_default=text("0")),
    Column("extra_minutes", Integer, nullable=False, server_default=text("0")),
    # When the student started a timed quiz, and when they handed it in, if that was early.
    Column("started_at", Moment),
    Column("finished_at", Moment),
    Column("excused", Boolean, nullable=False, server_default=false()),
    Column("override", Double),
    Column("override_reason", Text),
    # Whether `written_answers` need be read, which spares most submissions a query.
    Column("has_words", Boolean, nullable=False, server_default=false()),
    # A cache of the attempts that could count. See `services/grades/summaries.py`.
    Column("summary", Json),
    # The grade as last written to the feed. The grade itself is always derived from attempts.
    Column("announced_points", Double),
    Column("announced_out_of", Double),
    Column("announced_excused", Boolean, nullable=False, server_default=false()),
)
# The columns that staff decide for one student.
DECISIONS = (
    "due",
    "closes",
    "extra_attempts",
    "extra_minutes",
    "excused",
    "override",
    "override_reason",
)

grade_changes = numbered_table(
    "grade_changes",
    belongs_to("course_id", "courses"),
    belongs_to("assignment_id", "assignments"),
    belongs_to("enrolment_id", "enrolments"),
    # The entry's position in the course's feed. It is null until the feed is next read.
    Column("position", BigInteger),
    Column("points", Double),
    Column("out_of", Double, nullable=False),
    Column("status", Text, nullable=False),
    Column("cause", Text, nullable=False),
    Column("changed_at", Moment, nullable=False),
    Index(None, "course_id", "position", "id"),
)
