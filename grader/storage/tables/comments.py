"""What is said about an attempt. Like its marks, it follows the attempt to any new owner."""

from sqlalchemy import Column, Double, Index, Text, UniqueConstraint

from grader.storage.columns import Moment, belongs_to, numbered_table

# A student's request that staff look at one step again.
second_looks = numbered_table(
    "second_looks",
    belongs_to("course_id", "courses"),
    belongs_to("attempt_id", "attempts"),
    Column("step", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("asked_at", Moment, nullable=False),
    Column("answered_at", Moment),
    UniqueConstraint("attempt_id", "step"),
    Index(None, "course_id", "answered_at", "id"),
)

# What staff tell the student: a remark, the reason for a changed mark, or an answer.
comments = numbered_table(
    "comments",
    belongs_to("course_id", "courses"),
    belongs_to("attempt_id", "attempts"),
    # The request that this answers.
    belongs_to("second_look_id", "second_looks", nullable=True),
    Column("kind", Text, nullable=False),
    Column("step", Text),
    # The score that the step was given. The one that counts is in the attempt's current mark.
    Column("score", Double),
    Column("text", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("actor_key", Text),
    Column("created_at", Moment, nullable=False),
    # When the student first saw it.
    Column("read_at", Moment),
    UniqueConstraint("second_look_id"),
    Index(None, "attempt_id", "id"),
    Index(None, "course_id", "id"),
)
