"""LTI: the platforms, what is theirs in each course, and the outbox of grades for them."""

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    false,
)

from grader.storage.columns import Id, Json, Moment, belongs_to, metadata, numbered_table

# The newest key signs. Nodes that make one at the same moment collide on its generation.
lti_keys = Table(
    "lti_keys",
    metadata,
    Column("generation", Integer, primary_key=True, autoincrement=False),
    Column("kid", Text, nullable=False),
    Column("private_pem", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("listed_until", Moment),
)

lti_platforms = numbered_table(
    "lti_platforms",
    Column("name", Text, nullable=False),
    Column("issuer", Text, nullable=False),
    Column("client_id", Text, nullable=False),
    Column("auth_url", Text, nullable=False),
    Column("token_url", Text, nullable=False),
    Column("jwks_url", Text, nullable=False),
    Column("audience", Text),
    Column("other_origins", Json, nullable=False),
    Column("deployments", Json, nullable=False),
    # Named by a launch that was otherwise good, and not yet accepted by an administrator.
    Column("waiting_deployments", Json, nullable=False),
    UniqueConstraint("issuer", "client_id"),
)

lti_tickets = Table(
    "lti_tickets",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("content", Json, nullable=False),
    Column("expires_at", Moment, nullable=False),
    Index(None, "expires_at"),
)

# Not keyed by registration, since Open edX gives each block of a course its own.
lti_courses = Table(
    "lti_courses",
    metadata,
    belongs_to("course_id", "courses", primary_key=True),
    Column("issuer", Text, nullable=False),
    Column("deployment_id", Text, nullable=False),
    Column("context_id", Text, nullable=False),
    # Those that it was reconnected from. Links that were placed through them still lead here.
    Column("earlier_deployments", Json),
    # The registration through which the roster is read.
    Column("platform_id", Id, ForeignKey("lti_platforms.id", ondelete="SET NULL")),
    Column("roster_url", Text),
    Column("sync_due_at", Moment),
    Column("sync_tried_at", Moment),
    Column("synced_at", Moment),
    Column("reason", Json),
    # What a student may open besides their link's assignment: all, or those with these ids.
    Column("opens_all", Boolean, nullable=False, server_default=false()),
    Column("open_assignments", Json),
    UniqueConstraint("issuer", "deployment_id", "context_id"),
)

# Apart from enrolments.lms_id, which an instructor or a roster file can change.
lti_members = Table(
    "lti_members",
    metadata,
    belongs_to("enrolment_id", "enrolments", primary_key=True),
    belongs_to("course_id", "courses"),
    Column("subject", Text, nullable=False),
    Column("launched_at", Moment),
    # Moodle last launched them as staff. Its roster calls a non-editing teacher a learner.
    Column("teaches_in_moodle", Boolean, nullable=False, server_default=false()),
    # As the LMS has them, for the gradebook file that it imports.
    Column("given_name", Text),
    Column("family_name", Text),
    Column("login", Text),
    UniqueConstraint("course_id", "subject"),
)

lti_links = numbered_table(
    "lti_links",
    belongs_to("course_id", "courses"),
    belongs_to("platform_id", "lti_platforms"),
    belongs_to("assignment_id", "assignments"),
    Column("resource_link_id", Text, nullable=False),
    Column("title", Text),
    # What the link's custom parameters said when its assignment was found.
    Column("reference", Json, nullable=False),
    # The grade service of the latest launch that named one.
    Column("grades", Json),
    # A value of `Grading`. A graded link has no `column_url` until the worker has made its column.
    Column("grading", Text, nullable=False, server_default="no_column"),
    Column("column_url", Text),
    # One worker at a time sends a link's grades. Nobody may start before `free_at`.
    Column("holder", Text),
    Column("free_at", Moment),
    Column("tries", Integer, nullable=False),
    Column("reason", Json),
    UniqueConstraint("course_id", "resource_link_id"),
    Index(None, "assignment_id"),
)

# The outbox. A grade is derived when its entry is sent, so only the latest ever leaves.
lti_scores = Table(
    "lti_scores",
    metadata,
    belongs_to("link_id", "lti_links", primary_key=True),
    belongs_to("enrolment_id", "enrolments", primary_key=True),
    # Counts changes, so that one made during a send keeps the entry pending.
    Column("version", Integer, nullable=False),
    Column("state", Text, nullable=False),
    Column("due_at", Moment, nullable=False),
    Column("tries", Integer, nullable=False),
    Column("reason", Json),
    Column("sent_points", Double),
    Column("sent_at", Moment),
    # The LMS has been told that the student handed work in.
    Column("has_submission", Boolean, nullable=False, server_default=false()),
    Index(None, "state", "link_id", "due_at"),
    Index(None, "enrolment_id"),
)
