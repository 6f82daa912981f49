"""Attempts, which never change, and their marks, which are only ever added to."""

from sqlalchemy import CheckConstraint, Column, Double, Index, Integer, Table, Text, text

from grader.storage.columns import Json, Moment, belongs_to, metadata, numbered_table

_OWNED_BY_ACCOUNT = text("user_id IS NOT NULL")
_IN_A_COURSE = text("course_id IS NOT NULL")
_FAILED = text("score IS NULL")

attempts = numbered_table(
    "attempts",
    # The owner: an account for practice outside any course, and else an enrolment.
    belongs_to("user_id", "users", nullable=True),
    belongs_to("enrolment_id", "enrolments", nullable=True),
    belongs_to("course_id", "courses", nullable=True),
    belongs_to("assignment_id", "assignments", nullable=True),
    belongs_to("problem_id", "problems", nullable=True),
    Column("submitted_at", Moment, nullable=False),
    # Set only when someone else submitted on the owner's behalf.
    Column("submitted_by", Text),
    Column("exercise", Text, nullable=False),
    Column("exercise_version", Integer, nullable=False),
    # Of the values read, so that the same answers in another notation are a repeat.
    Column("digest", Text, nullable=False),
    Column("answers", Json, nullable=False),
    # Practice only: on an assignment the numbers are on the student's worksheet.
    Column("variant", Text),
    Column("config", Json),
    # The worksheet that this was answered on, if a merge has left its owner with another one.
    Column("worksheet", Json),
    # Set if these are saved answers, collected when the time for a quiz ended.
    Column("collected_at", Moment),
    CheckConstraint("(user_id IS NULL) <> (enrolment_id IS NULL)", name="one_owner"),
    Index(None, "enrolment_id", "assignment_id", "id"),
    # Only a query that says so can use it. PostgreSQL takes a new assignment for an empty one,
    # and would otherwise read the whole class's attempts to find one student's.
    Index(None, "assignment_id", "id", sqlite_where=_IN_A_COURSE, postgresql_where=_IN_A_COURSE),
    Index(None, "course_id", "id"),
    Index(
        None, "user_id", "id", sqlite_where=_OWNED_BY_ACCOUNT, postgresql_where=_OWNED_BY_ACCOUNT
    ),
)

# Every attempt has at least one mark, and its newest one counts.
marks = numbered_table(
    "marks",
    belongs_to("attempt_id", "attempts"),
    # Null, as are `steps` and `evidence`, when marking failed. Then `fault` says why.
    Column("score", Double),
    Column("status", Text, nullable=False),
    Column("first_error", Text),
    # The ids of the mistakes named, each between spaces, for filtering.
    Column("mistakes", Text, nullable=False),
    Column("marked_at", Moment, nullable=False),
    Column("exercise_version", Integer, nullable=False),
    Column("marking_version", Integer, nullable=False),
    Column("fault", Text),
    Column("steps", Json),
    Column("evidence", Json),
    # The voids that the score is derived from, if there are any.
    Column("voids", Json),
    # The scores that staff gave in place of the marker's, by step, if there are any.
    Column("changes", Json),
    Index(None, "attempt_id", "id"),
    Index(None, "attempt_id", sqlite_where=_FAILED, postgresql_where=_FAILED),
)

# A hint, a check or an opened solution. It has the owner that an attempt there would have.
help_uses = numbered_table(
    "help_uses",
    belongs_to("user_id", "users", nullable=True),
    belongs_to("enrolment_id", "enrolments", nullable=True),
    belongs_to("course_id", "courses", nullable=True),
    belongs_to("problem_id", "problems", nullable=True),
    Column("exercise", Text, nullable=False),
    Column("variant", Text),  # practice only
    Column("kind", Text, nullable=False),
    Column("step", Text),
    Column("used_at", Moment, nullable=False),
    Index(None, "user_id", "id"),
    Index(None, "enrolment_id", "id"),
)

idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    belongs_to("attempt_id", "attempts"),
    Index(None, "attempt_id"),
)
