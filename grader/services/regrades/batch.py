"""One batch of a regrade: some students are marked with no lock held, and then written at once."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import Connection, insert, select

from grader.services.assignments.model import Assignment
from grader.services.assignments.store import Overtaken, hold_revision, load_assignment
from grader.services.attempts.marks import IS_CURRENT_MARK, Mark, insert_marks
from grader.services.cache import Cache
from grader.services.grades.changes import announce, lock_standings
from grader.services.grades.records import Record, load_records
from grader.services.jobs.running import RunningJob
from grader.services.regrades.plan import Order, judge
from grader.services.regrades.previews import judge_as_previewed, previewed_moves
from grader.services.regrades.remarking import Remarked, remark, work_of
from grader.services.site import Site
from grader.storage.tables import attempts, marks, regrade_findings, standings

KIND = "regrade"
# A batch ends at the first of these, so that a submission never waits long for its writing.
MOST_STUDENTS = 100
ENOUGH_ATTEMPTS = 500
ENOUGH_SECONDS = 0.5
_OWN_CACHE = 16
_UNDER_WAY = timedelta(seconds=5)


def regrade_batch(site: Site, running: RunningJob) -> RunningJob | None:
    order = Order(**running.job.parameters)
    assert running.job.assignment_id is not None
    with site.database.read() as connection:
        assignment = load_assignment(connection, running.job.assignment_id)
        remarked = _remark_some(site, connection, assignment, order, running.job.checkpoint or 0)
        if not remarked:
            return None
        with suppress(Overtaken), site.database.transaction(connection):
            return _write(connection, running, assignment, order, remarked, site.clock())
    return running


def _remark_some(
    site: Site, connection: Connection, assignment: Assignment, order: Order, after: int
) -> dict[int, Remarked]:
    who = standings.c.enrolment_id
    waiting = select(who).where(standings.c.assignment_id == assignment.id, who > after)
    deadline = time.monotonic() + ENOUGH_SECONDS
    remarked, count = {}, 0
    students = connection.scalars(waiting.order_by(who).limit(MOST_STUDENTS)).all()
    # Each student's numbers come up once, and would push out those that submissions need.
    site = replace(site, posed_problems=Cache(_OWN_CACHE))
    for student, rows in work_of(connection, assignment.id, students):
        remarked[student] = remark(site, assignment, order, rows)
        count += remarked[student].looked_at
        if count >= ENOUGH_ATTEMPTS or time.monotonic() > deadline:
            break
    return remarked


def _write(
    connection: Connection,
    running: RunningJob,
    assignment: Assignment,
    order: Order,
    remarked: Mapping[int, Remarked],
    now: datetime,
) -> RunningJob:
    """Raises Overtaken if the rules or a mark have changed since they were read."""
    hold_revision(connection, assignment)
    present = lock_standings(connection, assignment.id, remarked)
    current = _current_marks(connection, assignment, present)
    moves = previewed_moves(connection, order.preview, present) if order.preview else {}
    counts, findings, new = Counter[str](), [], dict[int, Mark]()
    for student, record in load_records(connection, assignment.id, present).items():
        theirs = remarked[student]
        if _is_stale(theirs, record, current, running.job.created_at):
            raise Overtaken
        if order.preview:
            verdict = judge_as_previewed(
                assignment, order, record, theirs.marks, moves.get(student)
            )
        else:
            verdict = judge(assignment, order, record, theirs.marks)
        if order.apply:
            new |= verdict.marks
        if order.apply and verdict.before != verdict.after:
            announce(
                connection, assignment, verdict.record, "void" if order.step else "regrade", now
            )
        counts.update(verdict.counts, unfit=len(theirs.unfit))
        if verdict.before != verdict.after or theirs.unfit:
            moved = {"points_before": verdict.before, "points_after": verdict.after}
            unfit = [vars(each) for each in theirs.unfit]
            findings.append({"enrolment_id": student, "unfit": unfit, **moved})
    insert_marks(connection, new)
    if findings:
        connection.execute(insert(regrade_findings).values(job_id=running.job.id), findings)
    done = sum(each.looked_at for each in remarked.values())
    return running.advance(connection, now, done=done, checkpoint=max(remarked), counted=counts)


def _current_marks(
    connection: Connection, assignment: Assignment, students: Sequence[int]
) -> dict[int, int]:
    """The id of each attempt's current mark."""
    query = select(*marks.c["attempt_id", "id"]).join_from(attempts, marks, IS_CURRENT_MARK)
    theirs = query.where(
        attempts.c.assignment_id == assignment.id, attempts.c.enrolment_id.in_(students)
    )
    return {row.attempt_id: row.id for row in connection.execute(theirs)}


def _is_stale(
    theirs: Remarked, record: Record, current: Mapping[int, int], started: datetime
) -> bool:
    """A submission that was under way at the start may have been marked by the old rules."""
    return any(
        theirs.read[attempt.id] != current[attempt.id]
        if attempt.id in theirs.read
        else attempt.submitted_at <= started + _UNDER_WAY
        for attempt in record.attempts
    )
