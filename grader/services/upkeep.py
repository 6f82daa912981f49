"""What an operator does to the database as a whole, and watches it by."""

from sqlalchemy import func, select

from grader.services.jobs.model import STATES
from grader.services.site import Site
from grader.storage.backups import back_up, copy_to_postgresql, restore
from grader.storage.tables import jobs

__all__ = ["back_up", "copy_to_postgresql", "count_jobs", "restore"]


def count_jobs(site: Site) -> dict[str, int]:
    query = select(jobs.c.state, func.count()).group_by(jobs.c.state)
    with site.database.read() as connection:
        return dict.fromkeys(STATES, 0) | dict(connection.execute(query).tuples().all())
