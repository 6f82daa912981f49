"""A job that announces an assignment's grades after an upgrade has changed the rule for them.

Pages derive a grade whenever they show it, but the feed and an LMS know only what they were told.
A migration queues this job, since it cannot run the rule itself.
"""

from sqlalchemy import select

from grader.services.grades.changes import publish_grades
from grader.services.jobs.running import RunningJob
from grader.services.site import Site
from grader.storage.tables import standings

KIND = "announce"
_STUDENTS_A_BATCH = 200


def announce_batch(site: Site, running: RunningJob) -> RunningJob | None:
    """The checkpoint is the last enrolment that has been dealt with."""
    job, now = running.job, site.clock()
    assert job.assignment_id is not None
    who = standings.c.enrolment_id
    waiting = select(who).where(
        standings.c.assignment_id == job.assignment_id, who > (job.checkpoint or 0)
    )
    with site.database.write() as connection:
        students = connection.scalars(waiting.order_by(who).limit(_STUDENTS_A_BATCH)).all()
        if not students:
            return None
        publish_grades(connection, job.assignment_id, "policy", now, students)
        return running.advance(
            connection, now, done=len(students), checkpoint=students[-1], counted={}
        )
