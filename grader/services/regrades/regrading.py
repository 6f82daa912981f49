"""Starts a preview, a regrade or a void, runs it in batches, and reports what it found.

A batch marks some students with no lock held, and then writes their marks in one transaction.
"""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, func, insert, select, update

from grader.errors import InputError, Message
from grader.services.assignments.model import (
    AssignedProblem,
    Assignment,
    find_assignment,
    hold_revision,
    load_assignment,
    revise,
)
from grader.services.attempts.marks import IS_CURRENT_MARK, Mark, insert_marks, on_assignment
from grader.services.base.audit import audit
from grader.services.base.jobs import (
    Job,
    KeepRunning,
    RunningJob,
    create_job,
    find_job,
    run_job,
    while_quick,
)
from grader.services.base.paging import MAX_LIMIT, Page, Paging
from grader.services.base.refusals import StaleRead
from grader.services.base.rights import Access, Caller, Right, authorize
from grader.services.base.site import Cache, Site
from grader.services.coursework.worksheets import ProblemAddress, draw_worksheet
from grader.services.grades.changes import announce_grade, lock_standings
from grader.services.grades.records import Record, load_records
from grader.services.regrades.previews import (
    earlier_regrades,
    job_that_applied,
    plan_as_previewed,
    previewed_moves,
    require_applicable,
    with_fingerprint,
)
from grader.services.regrades.remarking import (
    COUNTS,
    RegradeOptions,
    Remarked,
    Unfit,
    plan_change,
    remark,
    work_of,
)
from grader.storage.tables import (
    assignments,
    attempts,
    enrolments,
    jobs,
    marks,
    problems,
    regrade_findings,
    standings,
    worksheets,
)

SMALL = 2000  # attempts
QUICK_SECONDS = 5


def regrade(
    site: Site,
    caller: Caller,
    course: str,
    slug: str,
    *,
    apply: bool = False,
    only_raise: bool = False,
    problem: str | None = None,
    reason: str | None = None,
    keep_running: KeepRunning | None = None,
) -> Job:
    """Without `apply` it is a preview. A small job comes back finished; a worker does the rest."""
    options, now = RegradeOptions(apply, only_raise, problem), site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.CHANGE_GRADES)
        assignment = _lock(site, connection, access, slug)
        if apply:
            running = _create_applying(connection, access, assignment, options, reason, now)
        else:
            options = with_fingerprint(site, connection, assignment, options)
            running = _create_job(connection, access, assignment, options, now)
    return _run(site, running, keep_running)


def apply_preview(
    site: Site,
    caller: Caller,
    course: str,
    slug: str,
    preview_id: int,
    *,
    reason: str | None = None,
    keep_running: KeepRunning | None = None,
) -> Job:
    """Do what a preview showed, or raise Conflict. Applying it again gives the first job."""
    now = site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.CHANGE_GRADES)
        assignment = _lock(site, connection, access, slug)
        preview = find_job(connection, preview_id, jobs.c.assignment_id == assignment.id)
        if first := job_that_applied(connection, assignment, preview.id):
            return first
        require_applicable(site, connection, assignment, preview)
        options = replace(RegradeOptions(**preview.parameters), apply=True, preview=preview.id)
        running = _create_applying(connection, access, assignment, options, reason, now)
    return _run(site, running, keep_running)


def void_step(
    site: Site,
    caller: Caller,
    address: ProblemAddress,
    step: str,
    voided: bool = True,
    *,
    only_raise: bool = False,
    reason: str | None = None,
    keep_running: KeepRunning | None = None,
) -> Job:
    """Stop a step from counting, or restore it, in existing marks and in future ones.

    The other steps share its points. A repeated request returns the first job, unless it failed.
    """
    now = site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, address.course, Right.CHANGE_GRADES)
        assignment = _lock(site, connection, access, address.assignment)
        problem = assignment.problem(address.problem)
        options = RegradeOptions(True, only_raise, problem.slug, step, restored=not voided)
        if (step in problem.voided) == voided and (
            first := _repeated(connection, assignment, options)
        ):
            return first
        steps = [name for name in problem.voided if name != step] + ([step] if voided else [])
        if voided or step not in problem.voided:
            _check_void(replace(problem, voided=steps), step, _asked(site, connection, problem))
        revise(connection, assignment.id)
        connection.execute(update(problems).where(problems.c.id == problem.id), {"voided": steps})
        running = _create_job(connection, access, assignment, options, now)
        details = {"job": running.job.id, "problem": problem.slug, "step": step}
        action = "step.voided" if voided else "step.restored"
        audit(connection, access, action, details, now, assignment=assignment.slug, reason=reason)
    return _run(site, running, keep_running)


def _lock(site: Site, connection: Connection, access: Access, slug: str) -> Assignment:
    """Lock the assignment, so that the second of two racing requests finds the first one's job."""
    seen = find_assignment(site, connection, access.course.id, slug)
    row = select(assignments.c.id).where(assignments.c.id == seen.id)
    # FOR NO KEY UPDATE, which lets submissions go on.
    connection.execute(row.with_for_update(key_share=True))
    return load_assignment(connection, seen.id)


def _repeated(
    connection: Connection, assignment: Assignment, options: RegradeOptions
) -> Job | None:
    for job, earlier in earlier_regrades(connection, assignment):
        if (earlier.problem, earlier.step) == (options.problem, options.step):
            return job if earlier == options and job.state != "failed" else None
    return None


def _asked(site: Site, connection: Connection, problem: AssignedProblem) -> Sequence[str]:
    shown = select(worksheets.c.asked).where(
        worksheets.c.problem_id == problem.id, worksheets.c.asked.is_not(None)
    )
    return connection.scalar(shown.limit(1)) or draw_worksheet(site, problem, 0).asked or ()


def _check_void(problem: AssignedProblem, step: str, asked: Sequence[str]) -> None:
    if step not in asked:
        cause = Message("No such step is asked. The steps are: {steps}.", steps=", ".join(asked))
        raise InputError({"step": cause})
    if not any(problem.rules().weight(name) for name in asked):
        cause = Message("No other step would count. Give the problem 0 points instead.")
        raise InputError({"step": cause})


def _create_applying(
    connection: Connection,
    access: Access,
    assignment: Assignment,
    options: RegradeOptions,
    reason: str | None,
    now: datetime,
) -> RunningJob:
    running = _create_job(connection, access, assignment, options, now)
    details = {"job": running.job.id, "problem": options.problem, "only_raise": options.only_raise}
    slug = assignment.slug
    audit(connection, access, "regrade.applied", details, now, assignment=slug, reason=reason)
    return running


def _create_job(
    connection: Connection,
    access: Access,
    assignment: Assignment,
    options: RegradeOptions,
    now: datetime,
) -> RunningJob:
    total = select(func.count()).where(on_assignment(assignment.id))
    if options.problem is not None:
        total = total.where(attempts.c.problem_id == assignment.problem(options.problem).id)
    return create_job(
        connection,
        access,
        REGRADE_JOB,
        now,
        parameters=asdict(options),
        total=connection.execute(total).scalar_one(),
        counts=COUNTS,
        assignment_id=assignment.id,
    )


def _run(site: Site, running: RunningJob, keep_running: KeepRunning | None) -> Job:
    return run_job(site, running, regrade_batch, keep_running or while_quick(QUICK_SECONDS, SMALL))


# One batch


REGRADE_JOB = "regrade"
# A batch ends at the first of these, so that a submission never waits long for its writing.
MOST_STUDENTS = 100
ENOUGH_ATTEMPTS = 500
ENOUGH_SECONDS = 0.5
_OWN_CACHE = 16
_UNDER_WAY = timedelta(seconds=5)


def regrade_batch(site: Site, running: RunningJob) -> RunningJob | None:
    options = RegradeOptions(**running.job.parameters)
    assert running.job.assignment_id is not None
    with site.database.read() as connection:
        assignment = load_assignment(connection, running.job.assignment_id)
        remarked = _remark_some(site, connection, assignment, options, running.job.checkpoint or 0)
        if not remarked:
            return None
        with suppress(StaleRead), site.database.transaction(connection):
            return _write_batch(connection, running, assignment, options, remarked, site.clock())
    return running


def _remark_some(
    site: Site, connection: Connection, assignment: Assignment, options: RegradeOptions, after: int
) -> dict[int, Remarked]:
    who = standings.c.enrolment_id
    waiting = select(who).where(standings.c.assignment_id == assignment.id, who > after)
    deadline = time.monotonic() + ENOUGH_SECONDS
    remarked, count = {}, 0
    students = connection.scalars(waiting.order_by(who).limit(MOST_STUDENTS)).all()
    # Use a separate cache, so that a regrade does not evict the problems that submissions need.
    site = replace(site, posed_problems=Cache(_OWN_CACHE))
    for student, rows in work_of(connection, assignment.id, students):
        remarked[student] = remark(site, assignment, options, rows)
        count += remarked[student].looked_at
        if count >= ENOUGH_ATTEMPTS or time.monotonic() > deadline:
            break
    return remarked


def _write_batch(
    connection: Connection,
    running: RunningJob,
    assignment: Assignment,
    options: RegradeOptions,
    remarked: Mapping[int, Remarked],
    now: datetime,
) -> RunningJob:
    """Raises StaleRead if the rules or a mark have changed since they were read."""
    hold_revision(connection, assignment)
    present = lock_standings(connection, assignment.id, remarked)
    current = _current_marks(connection, assignment, present)
    moves = previewed_moves(connection, options.preview, present) if options.preview else {}
    counts, findings, new = Counter[str](), [], dict[int, Mark]()
    for student, record in load_records(connection, assignment.id, present).items():
        theirs = remarked[student]
        if _is_stale(theirs, record, current, running.job.created_at):
            raise StaleRead
        if options.preview:
            change = plan_as_previewed(
                assignment, options, record, theirs.marks, moves.get(student)
            )
        else:
            change = plan_change(assignment, options, record, theirs.marks)
        if options.apply:
            new |= change.marks
        if options.apply and change.before != change.after:
            announce_grade(
                connection, assignment, change.record, "void" if options.step else "regrade", now
            )
        counts.update(change.counts, unfit=len(theirs.unfit))
        if change.before != change.after or theirs.unfit or change.below_marker:
            moved = {"points_before": change.before, "points_after": change.after}
            unfit = [vars(each) for each in theirs.unfit]
            noted = {"unfit": unfit, "below_marker": change.below_marker or None}
            findings.append({"enrolment_id": student, **noted, **moved})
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
    """Whether a mark has changed since it was read, or an attempt was missed.

    A submission that was under way when the job started may have been marked by the old rules.
    """
    return any(
        theirs.read[attempt.id] != current[attempt.id]
        if attempt.id in theirs.read
        else attempt.submitted_at <= started + _UNDER_WAY
        for attempt in record.attempts
    )


# The report


_LONGEST_PAGE = Paging(limit=MAX_LIMIT)


@dataclass(frozen=True)
class Finding:
    """A student's points before and after.

    They are equal if only `unfit` or `below_marker` has something to report.
    """

    username: str
    name: str | None
    before: float | None
    after: float | None
    unfit: tuple[Unfit, ...]
    below_marker: tuple[int, ...]


@dataclass(frozen=True)
class Report:
    """`applied_by` is the id of the job that applied this preview, if one has."""

    job: Job
    options: RegradeOptions
    findings: Page[Finding]
    applied_by: int | None

    @property
    def changes(self) -> list[Finding]:
        return [finding for finding in self.findings.items if finding.before != finding.after]


def regrade_report(
    site: Site, caller: Caller, course: str, slug: str, job_id: int, paging: Paging = _LONGEST_PAGE
) -> Report:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.CHANGE_GRADES)
        assignment = find_assignment(site, connection, access.course.id, slug)
        job = find_job(connection, job_id, jobs.c.assignment_id == assignment.id)
        query = (
            select(regrade_findings, *enrolments.c["id", "username", "name"])
            .join_from(regrade_findings, enrolments)
            .where(regrade_findings.c.job_id == job.id)
        )
        rows = connection.execute(paging.oldest_first(query, regrade_findings.c.enrolment_id)).all()
        applied = job_that_applied(connection, assignment, job.id)
    findings = paging.page(rows, _finding)
    return Report(job, RegradeOptions(**job.parameters), findings, applied.id if applied else None)


def _finding(row: Any) -> Finding:
    unfit = tuple(Unfit(**each) for each in row.unfit)
    below = tuple(row.below_marker or ())
    return Finding(row.username, row.name, row.points_before, row.points_after, unfit, below)
