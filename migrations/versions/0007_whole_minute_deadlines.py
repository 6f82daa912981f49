"""A deadline now lasts through its minute, which lifts the penalty from some stored attempts.

This queues a job for each assignment with a penalty and work after its due time. The job tells
the feed and any LMS of the grades that have moved.
"""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_QUEUE = """
    INSERT INTO jobs (
        course_id, assignment_id, kind, state, actor, parameters, done, total, outcome,
        created_at, tries
    )
    SELECT course_id, id, 'announce', 'queued', 'upgrade', '{}', 0, 0, '{}', :now, 0
    FROM assignments
    WHERE late_penalty > 0 AND EXISTS (
        SELECT 1 FROM attempts
        WHERE attempts.assignment_id = assignments.id
            AND attempts.course_id IS NOT NULL
            AND attempts.submitted_at > assignments.due
    )
"""


def upgrade() -> None:
    now = sa.bindparam("now", datetime.now(UTC), sa.DateTime(timezone=True))
    op.execute(sa.text(_QUEUE).bindparams(now))
