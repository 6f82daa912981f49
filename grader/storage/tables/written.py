"""Students' answers in words, and how staff have marked them."""

from sqlalchemy import Column, Index, Text, text

from grader.storage.columns import Json, Moment, belongs_to, numbered_table

_AWAITS_MARKING = text("ticked IS NULL")

# The words of a row never change. New words get a new row, so a mark stays with what was read.
written_answers = numbered_table(
    "written_answers",
    belongs_to("enrolment_id", "enrolments"),
    belongs_to("assignment_id", "assignments"),
    belongs_to("problem_id", "problems"),
    # The slug of one of the problem's `questions`.
    Column("question", Text, nullable=False),
    # Null if the words are on paper, and empty if the student has taken theirs back.
    Column("text", Text),
    Column("submitted_at", Moment, nullable=False),
    # Set only when someone else submitted on the owner's behalf.
    Column("submitted_by", Text),
    # The slugs of the ticked rubric items. Null awaits marking, and an empty list earns nothing.
    Column("ticked", Json),
    Column("comment", Text),
    Column("marked_at", Moment),
    # The queue gives an answer to one marker at a time.
    Column("claimed_by", Text),
    Column("claimed_until", Moment),
    Index(None, "enrolment_id", "assignment_id"),
    Index(None, "problem_id", "question", "id"),
    Index(
        "ix_written_answers_waiting",
        "problem_id",
        "question",
        "id",
        sqlite_where=_AWAITS_MARKING,
        postgresql_where=_AWAITS_MARKING,
    ),
)
