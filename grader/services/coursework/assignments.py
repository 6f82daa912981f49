"""Viewing, creating, changing and deleting assignments."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, exists, insert, select, update

from grader.errors import InputError, Message
from grader.services.assignments.deadlines import Terms, terms_of
from grader.services.assignments.model import (
    AssignedProblem,
    Assignment,
    AssignmentDraft,
    Policy,
    ProblemDraft,
    SectionDates,
    course_assignments,
    draft_of,
    find_assignment,
    load_assignment,
    new_revision,
    policy_row,
    revise,
)
from grader.services.assignments.validation import (
    checked_draft,
    idle_settings,
    try_out,
    warnings_about,
)
from grader.services.attempts.marks import on_assignment
from grader.services.base.audit import audit, differences
from grader.services.base.checks import refuse
from grader.services.base.refusals import Conflict, SlugTaken
from grader.services.base.rights import Access, Caller, Right, authorize
from grader.services.base.rows import from_row, to_row
from grader.services.base.site import Site
from grader.services.base.versions import Expected, require_version
from grader.services.exercises import CourseCatalogue, ExerciseVersion, course_catalogue
from grader.services.grades.changes import announce_grades, lock_standings
from grader.services.grades.records import Record, load_record
from grader.services.grades.rule import Grade, released_grade
from grader.services.grades.words import expect_words_on_paper, has_words, keep_answers
from grader.services.people.courses import open_course
from grader.services.people.sections import stored_sections, unknown_section_fault
from grader.storage.statements import upsert
from grader.storage.tables import (
    assignments,
    exercise_versions,
    grade_changes,
    paper_sheets,
    papers,
    problem_versions,
    problems,
    saved_answers,
    worksheets,
)

# Viewing


@dataclass(frozen=True)
class ProblemOutline:
    """All that a student may know of a problem before opening it."""

    slug: str
    exercise: str
    points: float
    out_of: float  # with its written questions
    has_questions: bool
    title: str | None
    own_title: str | None  # of its exercise, if that is the course's own


@dataclass(frozen=True)
class AssignmentView:
    """For staff: whole problems, warnings and a draft. For a student: their terms and grade."""

    id: int
    policy: Policy
    terms: Terms
    points: float
    problems: tuple[AssignedProblem, ...] | tuple[ProblemOutline, ...]
    warnings: tuple[Message, ...] = ()
    grade: Grade | None = None
    draft: AssignmentDraft | None = None


def view_assignment(site: Site, caller: Caller, course: str, slug: str) -> AssignmentView:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_COURSE)
        assignment = find_assignment(site, connection, access.course.id, slug)
        access.require_launched(assignment.id)
        return _view(site, connection, access, assignment)


def list_assignments(site: Site, caller: Caller, course: str) -> list[AssignmentView]:
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.VIEW_COURSE)
        found = course_assignments(site, connection, access.course.id)
        return [_view(site, connection, access, each) for each in found if access.may_open(each.id)]


def staff_view(site: Site, assignment: Assignment) -> AssignmentView:
    policy = from_row(Policy, assignment)
    warnings = (
        *idle_settings(policy).values(),
        *(w for problem in assignment.problems for w in warnings_about(site, problem)),
    )
    return AssignmentView(
        assignment.id,
        policy,
        terms_of(policy),
        assignment.points,
        assignment.problems,
        warnings,
        draft=draft_of(policy, assignment.problems),
    )


def _view(
    site: Site, connection: Connection, access: Access, assignment: Assignment
) -> AssignmentView:
    if access.may(Right.VIEW_ASSIGNMENTS):
        return staff_view(site, assignment)
    if access.enrolment_id is None or not access.may(Right.SUBMIT):
        return student_view(assignment, None)
    return student_view(assignment, load_record(connection, assignment.id, access.enrolment_id))


def student_view(assignment: Assignment, record: Record | None) -> AssignmentView:
    """Someone who cannot submit has no record."""
    policy = from_row(Policy, assignment)
    outlines = tuple(from_row(ProblemOutline, problem) for problem in assignment.problems)
    terms = record.terms(policy) if record else terms_of(policy)
    grade = released_grade(assignment, record) if record else None
    awaits_paper = policy.on_paper and not (policy.released and record and record.attempts)
    if grade and (terms.awaits_start or awaits_paper):
        # Even the name of an exercise would tell a student what to look up beforehand.
        outlines, grade = (), replace(grade, problems=())
    return AssignmentView(assignment.id, policy, terms, assignment.points, outlines, grade=grade)


# Editing


_FIXED_ONCE_SHOWN = ("exercise", "variant", "config", "ask")


def create_assignment(
    site: Site, caller: Caller, course: str, draft: AssignmentDraft, *, strict: bool = False
) -> AssignmentView:
    """With `strict`, a setting that can have no effect is refused, not only warned of."""
    access = open_course(site, caller, course, Right.EDIT_ASSIGNMENTS)
    catalogue = course_catalogue(site, access.course.id)
    draft = checked_draft(catalogue, draft, access.course.timezone)
    if strict:
        _refuse_idle(draft)
    for index, problem in enumerate(draft.problems):
        try_out(site, index, problem, catalogue.own.get(problem.exercise))
    versions = [catalogue.own.get(problem.exercise) for problem in draft.problems]
    with site.database.write() as connection:
        _refuse_unknown_sections(connection, access.course.id, draft)
        made = insert_assignment(connection, access, draft, versions, site.clock())
        assignment = load_assignment(connection, made)
    return staff_view(site, assignment)


def insert_assignment(
    connection: Connection,
    access: Access,
    draft: AssignmentDraft,
    versions: Sequence[ExerciseVersion | None],
    now: datetime,
) -> int:
    """Store a checked draft. `versions` has each problem's own exercise, or None."""
    new = upsert(connection.dialect, assignments).on_conflict_do_nothing()
    new = new.values(course_id=access.course.id, revision=new_revision(), created_at=now)
    made: int | None = connection.scalar(new.returning(assignments.c.id), policy_row(draft))
    if made is None:
        raise SlugTaken(
            Message("This course already has an assignment called {slug}.", slug=draft.slug)
        )
    for position, (problem, own) in enumerate(zip(draft.problems, versions, strict=True)):
        _insert_problem(connection, made, _problem_row(problem, position), own)
    audit(connection, access, "assignment.created", asdict(draft), now, assignment=draft.slug)
    return made


def change_assignment(
    site: Site,
    caller: Caller,
    course: str,
    slug: str,
    changes: Mapping[str, Any],
    reason: str | None = None,
    *,
    expected: Expected = None,
    strict: bool = False,
) -> AssignmentView:
    """`changes` holds fields of AssignmentDraft. Its `problems` replace the old ones, by slug.

    Grades follow at once. Marks that are already given stay as they are until a regrade.
    """
    with site.database.read() as connection:
        access = authorize(connection, caller, course, Right.EDIT_ASSIGNMENTS)
        seen = find_assignment(site, connection, access.course.id, slug)
    if changes.get("slug", slug) != slug:
        raise InputError({"slug": Message("This cannot change, since links depend on it.")})
    timezone, catalogue = access.course.timezone, course_catalogue(site, access.course.id)
    _try_out_changed(catalogue, seen, _changed(catalogue, seen, changes, timezone))
    now = site.clock()
    with site.database.write() as connection:
        revise(connection, seen.id)
        old = load_assignment(connection, seen.id)
        before, draft = draft_of(old, old.problems), _changed(catalogue, old, changes, timezone)
        require_version(expected, before.state, draft.state)
        if strict:
            _refuse_idle(draft, old)
        _refuse_unknown_sections(connection, old.course_id, draft, old.section_dates)
        if old.time_limit and not draft.time_limit:
            _require_collected(connection, old)
        if draft.on_paper != old.on_paper:
            _require_unworked(connection, old)
        row = update(assignments).where(assignments.c.id == old.id)
        connection.execute(row, policy_row(draft))
        _write_problems(connection, catalogue, old.id, old.problems, draft.problems)
        if changed := differences(before.settings, draft.settings):
            audit(
                connection,
                access,
                "assignment.changed",
                changed,
                now,
                assignment=slug,
                reason=reason,
            )
        assignment = load_assignment(connection, old.id)
        _follow_questions(connection, old, assignment)
        announce_grades(connection, old.id, "policy", now)
    return staff_view(site, assignment)


def delete_assignment(
    site: Site, caller: Caller, course: str, slug: str, *, expected: Expected = None
) -> None:
    """Refused once anyone has an attempt or a grade."""
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.EDIT_ASSIGNMENTS)
        assignment = find_assignment(site, connection, access.course.id, slug)
        revise(connection, assignment.id)
        old = load_assignment(connection, assignment.id)
        require_version(expected, draft_of(old, old.problems).state, {})
        # This waits for submissions that are under way. Later ones get StaleRead and retry.
        announce_grades(connection, assignment.id, "policy", site.clock())
        _require_collected(connection, old)
        for at_stake in (
            on_assignment(assignment.id),
            grade_changes.c.assignment_id == assignment.id,
        ):
            if connection.scalar(select(exists().where(at_stake))) or has_words(connection, old):
                raise Conflict(
                    Message("This assignment has attempts or grades, so it cannot be deleted.")
                )
        connection.execute(delete(assignments).where(assignments.c.id == assignment.id))
        audit(connection, access, "assignment.deleted", {}, site.clock(), assignment=slug)


def _changed(
    catalogue: CourseCatalogue, old: Assignment, changes: Mapping[str, Any], timezone: str
) -> AssignmentDraft:
    draft = checked_draft(catalogue, replace(draft_of(old, old.problems), **changes), timezone)
    # A `closes` that follows `due` is shown as that time. Sending it back must not pin it there.
    follows_due = old.closes is None and draft.closes == draft.due
    return replace(draft, closes=None) if follows_due else draft


def _try_out_changed(catalogue: CourseCatalogue, old: Assignment, new: AssignmentDraft) -> None:
    """Try only the changed problems, so that a broken exercise cannot block a new deadline."""
    unchanged = [replace(each, questions=()) for each in draft_of(old, old.problems).problems]
    stored = {problem.slug: problem for problem in old.problems}
    for index, problem in enumerate(new.problems):
        if replace(problem, questions=()) not in unchanged:
            was = stored.get(problem.slug)
            # A new problem, or one whose exercise or numbers changed, gets the newest version.
            own = (
                catalogue.own.get(problem.exercise)
                if not was or _is_set_anew(was, problem)
                else was.own
            )
            try_out(catalogue.site, index, problem, own, was.voided if was else ())


def _follow_questions(connection: Connection, old: Assignment, new: Assignment) -> None:
    if any(problem.questions for problem in (*old.problems, *new.problems)):
        lock_standings(connection, old.id, None)
        keep_answers(connection, old, new)
        if new.on_paper:
            expect_words_on_paper(connection, new)


def _is_set_anew(old: AssignedProblem, new: ProblemDraft) -> bool:
    return any(getattr(new, name) != getattr(old, name) for name in _FIXED_ONCE_SHOWN)


def _refuse_idle(draft: AssignmentDraft, old: Assignment | None = None) -> None:
    """Refuse settings that have no effect, unless they had none before and are unchanged."""
    was_idle = idle_settings(old) if old else {}
    refuse(
        {
            name: cause
            for name, cause in idle_settings(draft).items()
            if name not in was_idle or getattr(draft, name) != getattr(old, name)
        }
    )


def _refuse_unknown_sections(
    connection: Connection, course_id: int, draft: Policy, old: Sequence[SectionDates] = ()
) -> None:
    """Dates under a mistyped name would apply to nobody. An emptied section keeps its dates."""
    if draft.section_dates:
        known = stored_sections(connection, course_id) + [dates.section for dates in old]
        for dates in draft.section_dates:
            refuse({"section_dates": unknown_section_fault(dates.section, known)})


def _write_problems(
    connection: Connection,
    catalogue: CourseCatalogue,
    assignment_id: int,
    old: Sequence[AssignedProblem],
    new: Sequence[ProblemDraft],
) -> None:
    left = {problem.slug: problem for problem in old}
    for position, draft in enumerate(new):
        values = _problem_row(draft, position)
        problem = left.pop(draft.slug, None)
        if problem is None:
            _insert_problem(connection, assignment_id, values, catalogue.own.get(draft.exercise))
            continue
        if _is_set_anew(problem, draft):
            _require_unshown(connection, problem)
            set_version(connection, problem.id, catalogue.own.get(draft.exercise))
        connection.execute(update(problems).where(problems.c.id == problem.id), values)
    for problem in left.values():
        _require_unshown(connection, problem)
        connection.execute(delete(problems).where(problems.c.id == problem.id))


def _problem_row(draft: ProblemDraft, position: int) -> dict[str, Any]:
    questions = [asdict(question) for question in draft.questions]
    return to_row(draft, problems) | {"position": position, "questions": questions}


def _insert_problem(
    connection: Connection, assignment_id: int, row: dict[str, Any], own: ExerciseVersion | None
) -> None:
    fresh = {"assignment_id": assignment_id, "seed": secrets.token_hex(16), "voided": []}
    made = connection.execute(insert(problems).returning(problems.c.id), row | fresh)
    set_version(connection, made.scalar_one(), own)


def set_version(connection: Connection, problem_id: int, own: ExerciseVersion | None) -> None:
    connection.execute(delete(problem_versions).where(problem_versions.c.problem_id == problem_id))
    if own is None:
        return
    # The lock keeps the exercise from being deleted before this problem is committed.
    version = select(exercise_versions.c.id).where(exercise_versions.c.id == own.id)
    if connection.scalar(version.with_for_update(read=True)) is None:
        raise Conflict(Message("The exercise has been deleted."))
    connection.execute(insert(problem_versions).values(problem_id=problem_id, version_id=own.id))


def _require_collected(connection: Connection, assignment: Assignment) -> None:
    lock_standings(connection, assignment.id, None)
    pending = select(saved_answers).filter_by(is_pending=True, assignment_id=assignment.id)
    if connection.scalar(select(pending.exists())):
        raise Conflict(
            Message(
                "Students are sitting this quiz, and would lose what they have typed. "
                "Wait until their time has ended, or change the number of minutes."
            )
        )


def _require_unworked(connection: Connection, assignment: Assignment) -> None:
    """Work online and entries from paper count by different rules, so they are never mixed."""
    lock_standings(connection, assignment.id, None)
    has_attempts = connection.scalar(select(exists().where(on_assignment(assignment.id))))
    if has_attempts or has_words(connection, assignment):
        raise Conflict(
            Message("This assignment has attempts, so it cannot move to or from paper any more.")
        )
    if connection.scalar(select(exists().where(papers.c.assignment_id == assignment.id))):
        raise Conflict(Message("This exam has papers. Discard them before you put it online."))


def _require_unshown(connection: Connection, problem: AssignedProblem) -> None:
    if connection.scalar(select(exists().where(paper_sheets.c.problem_id == problem.id))):
        raise Conflict(
            Message(
                "Problem {slug} is on the papers, so it cannot be removed, and its exercise, "
                "numbers and steps cannot change. Discard the papers first, or give it 0 points.",
                slug=problem.slug,
            )
        )
    if connection.scalar(select(exists().where(worksheets.c.problem_id == problem.id))):
        raise Conflict(
            Message(
                "Students have seen problem {slug}, so it cannot be removed, and its exercise, "
                "numbers and steps cannot change. Give it 0 points and add a new one instead.",
                slug=problem.slug,
            )
        )
