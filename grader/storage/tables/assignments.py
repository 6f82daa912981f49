"""Assignments, their problems, and the numbers that each student was given."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, Table, Text, UniqueConstraint, false

from grader.storage.columns import Json, Moment, belongs_to, metadata, numbered_table

assignments = numbered_table(
    "assignments",
    belongs_to("course_id", "courses"),
    Column("slug", Text, nullable=False),
    # It changes with every edit to the assignment or its problems, so workers know to reload.
    Column("revision", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("opens", Moment),
    Column("due", Moment),
    Column("closes", Moment),
    Column("section_dates", Json, nullable=False, server_default="[]"),
    Column("late_penalty", Double, nullable=False),
    Column("max_attempts", Integer),
    Column("on_paper", Boolean, nullable=False, server_default=false()),
    Column("released", Boolean, nullable=False, server_default=false()),
    Column("time_limit", Integer),
    Column("keep", Text, nullable=False),
    Column("feedback", Text, nullable=False),
    Column("solutions", Text, nullable=False),
    Column("help", Text, nullable=False, server_default="with_solution"),
    Column("created_at", Moment, nullable=False),
    UniqueConstraint("course_id", "slug"),
)

# `Policy.marks_hidden`, for a query.
MARKS_HIDDEN = assignments.c.on_paper & ~assignments.c.released

problems = numbered_table(
    "problems",
    belongs_to("assignment_id", "assignments"),
    Column("slug", Text, nullable=False),
    Column("position", Integer, nullable=False),
    Column("seed", Text, nullable=False),
    Column("exercise", Text, nullable=False),
    Column("points", Double, nullable=False),
    Column("title", Text),
    Column("introduction", Text),
    Column("variant", Text, nullable=False),
    Column("config", Json),
    Column("ask", Json),
    Column("decimals", Integer),
    Column("atol", Double),
    Column("rtol", Double),
    Column("weights", Json, nullable=False),
    Column("follow_through", Double, nullable=False),
    Column("voided", Json, nullable=False),
    Column("questions", Json, nullable=False, server_default="[]"),
    UniqueConstraint("assignment_id", "slug"),
)

# Stored when first shown, since neither random streams nor plugins stay the same for ever.
worksheets = Table(
    "worksheets",
    metadata,
    belongs_to("problem_id", "problems", primary_key=True),
    belongs_to("enrolment_id", "enrolments", primary_key=True),
    Column("config", Json, nullable=False),
    # Null if the solver crashed before it had named any step.
    Column("asked", Json),
    Column("shown_at", Moment, nullable=False),
    # What is asked for while the instructor states none. An old row has null here, and
    # asks for the exercise's decimals, or else 3.
    Column("decimals", Integer),
)

# What a student has typed on a timed quiz. It is marked when their time ends.
saved_answers = Table(
    "saved_answers",
    metadata,
    belongs_to("problem_id", "problems", primary_key=True),
    belongs_to("enrolment_id", "enrolments", primary_key=True),
    belongs_to("assignment_id", "assignments"),
    belongs_to("course_id", "courses"),
    Column("answers", Json, nullable=False),
    Column("saved_at", Moment),
    Column("words", Json, nullable=False),
    Column("words_saved_at", Moment),
    # The text of each box on the page and when it was typed, by which two tabs are merged.
    Column("boxes", Json, nullable=False),
    Column("word_boxes", Json, nullable=False),
    # False once the answers have been collected.
    Column("is_pending", Boolean, nullable=False),
    Index(None, "is_pending", "assignment_id", "enrolment_id"),
)
