"""Courses, the people in them, and the record of what their staff changed."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    ForeignKey,
    Index,
    Integer,
    Text,
    UniqueConstraint,
    false,
    text,
)

from grader.storage.columns import Id, Json, Moment, belongs_to, folded, folded_name, numbered_table

courses = numbered_table(
    "courses",
    Column("slug", Text, nullable=False, unique=True),
    Column("title", Text, nullable=False),
    Column("timezone", Text, nullable=False),
    # How many of the course's grade changes have been given their place in its feed.
    Column("feed_length", BigInteger, nullable=False, server_default=text("0")),
    Column("created_at", Moment, nullable=False),
)


def folded_details(member: Mapping[str, Any]) -> str:
    """The text that a search looks through. An update of these details must store it again."""
    details = map(member.get, ("username", "name", "login", "email", "student_number"))
    return folded(" ".join(filter(None, details)))


# An enrolment, not an account, owns a person's details and work in one course.
enrolments = numbered_table(
    "enrolments",
    belongs_to("course_id", "courses"),
    Column("user_id", Id, ForeignKey("users.id", ondelete="SET NULL")),
    Column("username", Text, nullable=False),
    folded_name(),
    Column("role", Text, nullable=False),
    Column("name", Text),
    # A login that a later list gave them, since the username never changes.
    Column("login", Text),
    Column("email", Text),
    Column("student_number", Text),
    Column("folded_details", Text, default=lambda c: folded_details(c.get_current_parameters())),
    Column("lms_id", Text),
    # What Canvas's gradebook files call ID. Other LMSs number their users too.
    Column("canvas_id", Text),
    # The percentage that they get on top of every time limit.
    Column("extra_time", Integer, nullable=False, server_default=text("0")),
    # Several have semicolons between them. See `rosters/sections.py`.
    Column("section", Text),
    # An LMS's test student, who stays out of statistics.
    Column("is_test", Boolean, nullable=False, server_default=false()),
    Column("created_at", Moment, nullable=False),
    Column("dropped_at", Moment),
    # The account whose work a detach has set aside here. Export and erasure follow it.
    Column("detached_user_id", Id),
    UniqueConstraint("username", "course_id"),
    UniqueConstraint("user_id", "course_id"),
    UniqueConstraint("lms_id", "course_id"),
    Index(None, "course_id", "id"),
    Index(None, "course_id", "section"),
    CheckConstraint("role IN ('instructor', 'ta', 'student')", name="role"),
)

audit_entries = numbered_table(
    "audit_entries",
    belongs_to("course_id", "courses"),
    # Whom the entry is about, so that erasing a person erases it too.
    belongs_to("enrolment_id", "enrolments", nullable=True),
    Column("assignment", Text),
    Column("actor", Text, nullable=False),
    # The actor's `person_key`, by which erasure finds them. A name may fit several people.
    Column("actor_key", Text),
    Column("action", Text, nullable=False),
    Column("details", Json, nullable=False),
    Column("reason", Text),
    Column("created_at", Moment, nullable=False),
    Index(None, "course_id", "id"),
)
