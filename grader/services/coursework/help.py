"""Help with a worksheet: a check of the student's working or of one step, and hints in stages.

Practice has every kind. An assignment has none until its solution may be seen, unless its
instructor turns help on. Even then it has no kind that would test an answer or give one. Each use
is counted against a rate limit, and is stored for the attempt log.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, get_args

import numpy as np
from sqlalchemy import Connection, exists, insert, select

from grader.engine import Array
from grader.errors import AuthorError, InputError, Message
from grader.marking import guidance, read_answers
from grader.marking.guidance import CellWorking, WrongLine
from grader.marking.problem import Answers as Readings
from grader.marking.result import StepMark
from grader.reading import Unreadable, any_effort, one_effort, read_numbers
from grader.sdk.steps import Step
from grader.services.assignments.model import Policy
from grader.services.attempts.marks import Answers
from grader.services.attempts.store import Attempt, check_answers
from grader.services.attempts.unfinished import readable
from grader.services.base.checks import choice_fault, refuse
from grader.services.base.rate_limit import count_use, help_key, person_key
from grader.services.base.refusals import Conflict, Forbidden
from grader.services.base.rights import Caller, require_person
from grader.services.base.site import Site
from grader.services.coursework.practice import as_enrolment
from grader.services.coursework.worksheets import (
    ProblemAddress,
    ProblemView,
    load_context,
    show_problem,
)
from grader.services.exercises import (
    CoursePlugin,
    Posed,
    find_exercise,
    pose_practice,
    practice_catalogue,
)
from grader.services.people.courses import open_course
from grader.storage.tables import attempts, help_uses

Kind = Literal["working", "check", "rule", "numbers", "value"]
EVERY_KIND: tuple[Kind, ...] = get_args(Kind)
HINTS: tuple[Kind, ...] = ("rule", "numbers", "value")  # each stage includes those before it
_WHILE_GRADED: tuple[Kind, ...] = ("working", "rule", "numbers")
_MOST_LISTED = 200


@dataclass(frozen=True)
class HelpSheet:
    """A worksheet, and the help that its owner may have on it.

    `owner` has the columns of `help_uses` that name it, and is None for a preview by staff.
    While it is graded, working is checked against `submitted`, and not against new answers.
    """

    posed: Posed
    kinds: Collection[Kind]
    person: str
    owner: Mapping[str, Any] | None
    submitted: Answers | None = None
    # Its timed quiz has ended, so what cannot be read can no longer be put right.
    is_collected: bool = False


@dataclass(frozen=True)
class HelpRequest:
    """`cell` counts row by row from 0. `lines` holds what was typed, by the line's number."""

    kind: Kind
    step: str
    answers: Answers
    cell: int = 0
    lines: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Help:
    """Only the parts that belong to its kind are filled in."""

    kind: Kind
    step: Step
    marks: Mapping[str, StepMark | None] | None = None  # None for a mark that is not settled
    rule: Sequence[Step] | None = None
    numbers: Sequence[str] | None = None
    value: Array | None = None
    working: CellWorking | None = None
    wrong_line: WrongLine | None = None
    unreadable: Mapping[str, Message] = field(default_factory=dict)  # by line


@dataclass(frozen=True)
class HelpUse:
    kind: str  # a Kind, or "solution"
    step: str | None
    used_at: datetime


# Who may have what


def kinds_on_assignment(policy: Policy, view: ProblemView) -> tuple[Kind, ...]:
    """Checked working tells which cells are wrong, so it is off where only the score is shown."""
    if view.solution_visible:
        return EVERY_KIND
    return _WHILE_GRADED if policy.help == "always" and policy.feedback != "score" else ()


def practice_sheet(
    site: Site, caller: Caller, exercise: str, variant: str, course: str | None
) -> HelpSheet:
    require_person(caller)
    plugin = find_exercise(practice_catalogue(site, caller, course), exercise)
    if course and isinstance(plugin, CoursePlugin):
        caller = as_enrolment(open_course(site, caller, course))
    owner = {
        "user_id": None if caller.is_confined else caller.user_id,
        "enrolment_id": caller.enrolment_id,
        "course_id": caller.course_id,
        "exercise": plugin.id,
        "variant": variant,
    }
    person = person_key(caller.user_id, caller.enrolment_id)
    return HelpSheet(pose_practice(site, plugin, variant), EVERY_KIND, person, owner)


def assigned_sheet(site: Site, caller: Caller, address: ProblemAddress) -> HelpSheet:
    view = show_problem(site, caller, address)
    with site.database.read() as connection:
        context = load_context(site, connection, caller, address)
        kinds, student = kinds_on_assignment(context.assignment, view), context.student
        if student is None:
            return HelpSheet(
                view.posed, kinds, person_key(caller.user_id, caller.enrolment_id), None
            )
        theirs = {"enrolment_id": student.enrolment_id, "problem_id": context.problem.id}
        newest = select(attempts.c.answers).filter_by(**theirs, assignment_id=context.assignment.id)
        submitted = connection.scalar(newest.order_by(attempts.c.id.desc()).limit(1)) or {}
    return HelpSheet(
        view.posed,
        kinds,
        person_key(student.user_id, student.enrolment_id),
        theirs | {"course_id": context.assignment.course_id, "exercise": context.problem.exercise},
        None if view.solution_visible else submitted,
        is_collected=view.terms.ends_at is not None and not view.can_submit,
    )


# Giving help


@one_effort()
def give_help(
    site: Site, sheet: HelpSheet, request: HelpRequest, names: Mapping[str, str] | None = None
) -> Help:
    """`names` are those by which the student knows the steps."""
    problem = sheet.posed.problem
    asked = {step.name: step for step in problem.asked}
    refuse({"kind": choice_fault(request.kind, EVERY_KIND)})
    if request.kind not in sheet.kinds:
        raise Forbidden(Message("This help is not available on this assignment now."))
    refuse({"step": choice_fault(request.step, asked)})
    check_answers(request.answers)
    check_answers(request.lines)
    with site.database.write() as connection:
        count_use(connection, help_key(sheet.person), site.settings.rate_limit, site.clock())
    if request.kind == "working" and sheet.submitted is not None:
        with any_effort():
            read = read_answers(problem, readable(problem, sheet.submitted), may_be_blank=True)
    else:
        answers = readable(problem, request.answers) if sheet.is_collected else request.answers
        read = read_answers(problem, answers, may_be_blank=True)
    step = asked[request.step]

    def find() -> Help:
        with np.errstate(all="ignore"):
            if request.kind == "working":
                return _check_working(sheet, read, step, request)
            if request.kind == "check":
                return _check_step(sheet.posed, read, step)
            return _hint(sheet.posed, read, step, request.kind, names or {})

    found = sheet.posed.plugin.time_limit.run(find)
    if sheet.owner:
        with site.database.write() as connection:
            _record(connection, sheet.owner, HelpUse(request.kind, step.name, site.clock()))
    return found


def note_solution(site: Site, sheet: HelpSheet) -> None:
    """A problem whose solution was opened no longer counts as done unaided."""
    if sheet.owner:
        seen = select(help_uses.c.id).filter_by(**sheet.owner, kind="solution").limit(1)
        with site.database.write() as connection:
            if connection.scalar(seen) is None:
                _record(connection, sheet.owner, HelpUse("solution", None, site.clock()))


@any_effort()
def unsettled_steps(posed: Posed, attempt: Attempt) -> set[str]:
    """Those of a practice attempt whose marks could change when its blanks are filled in."""
    problem = posed.problem
    if attempt.first_error is None:
        return set()
    with suppress(InputError, AuthorError):  # the exercise may have changed since
        read = read_answers(problem, attempt.answers)
        settled = posed.plugin.time_limit.run(lambda: guidance.settled_marks(problem, read))
        return {name for name, mark in settled.items() if mark is None}
    return set()


def _record(connection: Connection, owner: Mapping[str, Any], use: HelpUse) -> None:
    connection.execute(insert(help_uses), {**owner, **vars(use)})


def _check_step(posed: Posed, answers: Readings, step: Step) -> Help:
    if np.isnan(answers[step.name]).all():
        raise InputError({step.name: Message("Fill this step in first.")})
    asked, marks = posed.problem.asked, guidance.settled_marks(posed.problem, answers)
    so_far = (each.name for each in asked[: asked.index(step) + 1])
    return Help("check", step, marks={name: marks[name] for name in so_far if name in marks})


def _hint(
    posed: Posed, answers: Readings, step: Step, stage: Kind, names: Mapping[str, str]
) -> Help:
    problem = posed.problem
    hint = Help(stage, step, rule=guidance.steps_towards(problem, step))
    if stage != "rule":
        hint = replace(hint, numbers=guidance.with_own_numbers(problem, answers, step, names))
    if stage == "value":
        hint = replace(hint, value=guidance.values_of(problem, answers, step))
    return hint


def _check_working(sheet: HelpSheet, answers: Readings, step: Step, request: HelpRequest) -> Help:
    cells = answers[step.name].ravel()
    is_number = step.kind in ("numeric", "exact") and 0 <= request.cell < cells.size
    if not is_number or np.isnan(cells[request.cell]):
        raise InputError({"cell": Message("Choose a cell that you have answered with a number.")})
    is_graded = sheet.submitted is not None
    working = CellWorking(sheet.posed.problem, answers, step, request.cell, is_graded)
    # A blank cell would be a line, at which the student could try its answer out.
    blank = next((line.name for line in working.lines[:-1] if line.name in answers), None)
    if blank and is_graded:
        raise Conflict(Message("This rests on {step}. Submit an answer to it first.", step=blank))
    typed, unreadable = {}, {}
    numbers = {str(number): number for number in range(1, len(working.lines))}
    for name, text in request.lines.items():
        try:
            [value] = read_numbers(text, ())
        except Unreadable as error:
            unreadable[name] = error.message
            continue
        if name not in numbers:
            unreadable[name] = Message("There is no such line to fill in.")
        elif value is not None:
            typed[numbers[name]] = value
    wrong_line = None if unreadable else working.first_wrong(typed)
    return Help("working", step, working=working, wrong_line=wrong_line, unreadable=unreadable)


# The attempt log. The caller has checked that these attempts may be seen.


_OF_THE_OWNER = (help_uses.c.enrolment_id == attempts.c.enrolment_id) | (
    help_uses.c.user_id == attempts.c.user_id
)
_ON_THE_SHEET = _OF_THE_OWNER & (
    (help_uses.c.problem_id == attempts.c.problem_id)
    | ((help_uses.c.exercise == attempts.c.exercise) & (help_uses.c.variant == attempts.c.variant))
)


def help_on_sheet(site: Site, attempt_id: int) -> list[HelpUse]:
    """All help on this attempt's worksheet, before the attempt and since, oldest first."""
    query = select(*help_uses.c["kind", "step", "used_at"]).join_from(
        attempts, help_uses, _ON_THE_SHEET
    )
    newest = query.where(attempts.c.id == attempt_id).order_by(help_uses.c.id.desc())
    with site.database.read() as connection:
        return [HelpUse(*row) for row in connection.execute(newest.limit(_MOST_LISTED))][::-1]


def helped_attempts(site: Site, attempt_ids: Collection[int]) -> set[int]:
    """Those before which help was used on their worksheet."""
    before = exists().where(_ON_THE_SHEET, help_uses.c.used_at <= attempts.c.submitted_at)
    query = select(attempts.c.id).where(attempts.c.id.in_(attempt_ids), before)
    with site.database.read() as connection:
        return set(connection.scalars(query))
