"""State that every node of an installation shares: secrets, rate limits and long jobs."""

from sqlalchemy import Column, Double, Index, Integer, Table, Text

from grader.storage.columns import Json, Moment, belongs_to, metadata, numbered_table

site_secrets = Table(
    "site_secrets",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

rate_windows = Table(
    "rate_windows",
    metadata,
    Column("key", Text, primary_key=True),
    Column("ends_at", Moment, nullable=False),
    Column("used", Integer, nullable=False),
)

# The reply to a form, encrypted. It is null while the form is being carried out.
sent_forms = Table(
    "sent_forms",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("reply", Text),
    Column("expires_at", Moment, nullable=False),
    Index(None, "expires_at"),
)

jobs = numbered_table(
    "jobs",
    belongs_to("course_id", "courses", nullable=True),
    belongs_to("assignment_id", "assignments", nullable=True),
    Column("kind", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("actor_key", Text),
    Column("parameters", Json, nullable=False),
    Column("done", Integer, nullable=False),
    Column("total", Integer, nullable=False),
    # Where to resume, if the job is cut short.
    Column("checkpoint", Json),
    Column("outcome", Json),
    Column("created_at", Moment, nullable=False),
    # Who may write the next batch, and how many have taken the job since the last one.
    Column("holder", Text),
    Column("tries", Integer, nullable=False),
    # A running job whose lease has run out has lost its worker.
    Column("leased_until", Moment),
    Column("finished_at", Moment),
    Index(None, "state"),
    Index(None, "course_id", "id"),
)

# A student whose grade a regrade moves, or who has attempts that it cannot mark.
regrade_findings = Table(
    "regrade_findings",
    metadata,
    belongs_to("job_id", "jobs", primary_key=True),
    belongs_to("enrolment_id", "enrolments", primary_key=True),
    Column("points_before", Double),
    Column("points_after", Double),
    Column("unfit", Json, nullable=False),
    # The attempts in whose new marks staff give a step less than the marker does, if any.
    Column("below_marker", Json),
)
