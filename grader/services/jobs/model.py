"""A job, as it is stored and as staff follow it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, get_args

from sqlalchemy import ColumnElement, Connection, select

from grader.errors import Message
from grader.services.callers import Caller
from grader.services.paging import FIRST_PAGE, Page, Paging
from grader.services.refusals import NotFound
from grader.services.rights import Right, authorize
from grader.services.rows import from_row
from grader.services.site import Site
from grader.storage.columns import LARGEST_ID
from grader.storage.tables import jobs

State = Literal["queued", "running", "done", "failed"]
STATES = get_args(State)


@dataclass(frozen=True)
class Job:
    """`outcome` holds what has been counted so far, and `checkpoint` says where to resume."""

    id: int
    kind: str
    state: State
    actor: str
    course_id: int
    assignment_id: int | None
    parameters: Mapping[str, Any]
    done: int
    total: int
    checkpoint: Any
    outcome: Mapping[str, int]
    created_at: datetime
    finished_at: datetime | None

    @property
    def is_finished(self) -> bool:
        return self.finished_at is not None


def view_job(site: Site, caller: Caller, course: str, job_id: int) -> Job:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.CHANGE_GRADES)
        return find_job(connection, job_id, jobs.c.course_id == access.course.id)


def list_jobs(site: Site, caller: Caller, course: str, paging: Paging = FIRST_PAGE) -> Page[Job]:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.CHANGE_GRADES)
        query = select(jobs).where(jobs.c.course_id == access.course.id)
        rows = connection.execute(paging.newest_first(query, jobs.c.id)).all()
    return paging.page(rows, lambda row: from_row(Job, row))


def find_job(connection: Connection, job_id: int, *within: ColumnElement[bool]) -> Job:
    query = select(jobs).where(jobs.c.id == job_id, *within)
    row = connection.execute(query).first() if 0 < job_id <= LARGEST_ID else None
    if row is None:
        raise NotFound(Message("There is no such job."))
    return from_row(Job, row)
