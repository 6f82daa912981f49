"""Holds a regrade to what its preview showed.

A preview records a fingerprint of all that it relied on, and cannot be applied once that differs.
A change that comes later still, or that no version number shows, is caught student by student.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

from sqlalchemy import Connection, func, select

from grader.errors import Message
from grader.marking import MARKING_VERSION
from grader.services.assignments.model import AssignedProblem, Assignment
from grader.services.attempts.marks import Mark, on_assignment
from grader.services.attempts.store import digest
from grader.services.base.jobs import Job
from grader.services.base.refusals import Conflict
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.exercises import find_plugin
from grader.services.grades.records import Record
from grader.services.regrades.remarking import PlannedChange, RegradeOptions, plan_change
from grader.storage.tables import attempts, comments, jobs, regrade_findings, standings

# A student's points before and after, or None if they stay the same.
Move = tuple[float | None, float | None] | None


def earlier_regrades(
    connection: Connection, assignment: Assignment
) -> list[tuple[Job, RegradeOptions]]:
    """The assignment's previews, regrades and voids, newest first."""
    query = select(jobs).where(
        jobs.c.course_id == assignment.course_id, jobs.c.assignment_id == assignment.id
    )
    rows = connection.execute(query.order_by(jobs.c.id.desc()))
    return [(from_row(Job, row), RegradeOptions(**row.parameters)) for row in rows]


def job_that_applied(connection: Connection, assignment: Assignment, preview: int) -> Job | None:
    earlier = earlier_regrades(connection, assignment)
    return next((job for job, options in earlier if options.preview == preview), None)


def with_fingerprint(
    site: Site, connection: Connection, assignment: Assignment, options: RegradeOptions
) -> RegradeOptions:
    newest = connection.scalar(select(func.max(attempts.c.id)).where(on_assignment(assignment.id)))
    fingerprint = _fingerprint(site, connection, assignment, options)
    return replace(options, fingerprint=fingerprint, newest_attempt=newest or 0)


def require_applicable(
    site: Site, connection: Connection, assignment: Assignment, job: Job
) -> None:
    options = RegradeOptions(**job.parameters)
    if options.apply or job.state != "done":
        raise Conflict(Message("Only a finished preview can be applied."))
    if options.fingerprint != _fingerprint(site, connection, assignment, options):
        raise Conflict(
            Message(
                "The assignment, an exercise or a grade has changed since this preview, "
                "so it cannot be applied. Preview again."
            )
        )


def _fingerprint(
    site: Site, connection: Connection, assignment: Assignment, options: RegradeOptions
) -> str:
    """New attempts are left out, or no preview could be applied while students are at work."""
    versions = [
        _exercise_version(site, problem)
        for problem in assignment.problems
        if options.problem in (None, problem.slug)
    ]
    applied = [
        (job.id, job.done) for job, each in earlier_regrades(connection, assignment) if each.apply
    ]
    adjusted = connection.execute(
        select(*standings.c["enrolment_id", "override", "excused", "due"])
        .where(standings.c.assignment_id == assignment.id)
        .where(
            standings.c.override.is_not(None) | standings.c.excused | standings.c.due.is_not(None)
        )
        .order_by(standings.c.enrolment_id)
    )
    adjustments = [[*map(str, row)] for row in adjusted]
    changes = connection.scalar(
        select(func.count())
        .join_from(comments, attempts)
        .where(comments.c.course_id == assignment.course_id, comments.c.kind != "remark")
        .where(attempts.c.assignment_id == assignment.id)
    )
    return digest([assignment.revision, MARKING_VERSION, versions, applied, adjustments, changes])


def _exercise_version(site: Site, problem: AssignedProblem) -> int | None:
    """None while the exercise is missing.

    The exercise is not run, because one that hangs would hold this transaction's locks.
    """
    plugin = find_plugin(site, problem.exercise, problem.own)
    return plugin.version if plugin else None


def previewed_moves(
    connection: Connection, preview: int, enrolment_ids: Collection[int]
) -> Mapping[int, Move]:
    query = select(regrade_findings).where(
        regrade_findings.c.job_id == preview, regrade_findings.c.enrolment_id.in_(enrolment_ids)
    )
    return {
        row.enrolment_id: _move(row.points_before, row.points_after)
        for row in connection.execute(query)
    }


def plan_as_previewed(
    assignment: Assignment,
    options: RegradeOptions,
    record: Record,
    new: Mapping[int, Mark],
    previewed: Move,
) -> PlannedChange:
    """As `plan_change`, but a student whose grade would move in another way keeps their marks.

    A preview may or may not have seen an attempt that came after it began, so each is tried.
    """
    surely_seen = sum(attempt.id <= options.newest_attempt for attempt in record.attempts)
    for count in range(len(record.attempts), surely_seen - 1, -1):
        seen = replace(record, attempts=record.attempts[:count])
        marks = {attempt.id: new[attempt.id] for attempt in seen.attempts if attempt.id in new}
        change = plan_change(assignment, options, seen, marks)
        if _move(change.before, change.after) == previewed:
            return change if seen == record else plan_change(assignment, options, record, marks)
    unchanged = plan_change(assignment, options, record, {})
    unchanged.counts["skipped"] += 1
    return unchanged


def _move(before: float | None, after: float | None) -> Move:
    return None if before == after else (before, after)
