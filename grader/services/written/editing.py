"""Reads and replaces one problem's written questions, and leaves the other settings alone."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from grader.errors import Message
from grader.plugins import Plugin
from grader.sdk.questions import Question
from grader.services.assignments.model import AssignedProblem, Assignment, draft_of, find_assignment
from grader.services.assignments.questions import (
    question_faults,
    question_settings,
    question_warnings,
    tidied_questions,
)
from grader.services.base.checks import refuse
from grader.services.base.rights import Caller, Right, authorize
from grader.services.base.site import Site
from grader.services.base.versions import (
    Expected,
    Outdated,
    State,
    require_version,
    state_of,
    version_of,
)
from grader.services.coursework.assignments import change_assignment
from grader.services.coursework.worksheets import ProblemAddress
from grader.services.exercises import find_plugin


@dataclass(frozen=True)
class QuestionSet:
    """`plugin` is None if the problem's exercise is broken or gone."""

    problem: AssignedProblem
    plugin: Plugin | None

    @property
    def questions(self) -> Sequence[Question]:
        return self.problem.questions

    @property
    def state(self) -> State:
        return state_of(question_settings(self.questions))

    @property
    def warnings(self) -> list[Message]:
        return list(question_warnings(self.problem, self.plugin))

    def ready_made(self, language: str) -> Sequence[Question]:
        return self.plugin.questions(language) if self.plugin else ()


def view_questions(site: Site, caller: Caller, address: ProblemAddress) -> QuestionSet:
    problem = _assignment(site, caller, address, Right.VIEW_ASSIGNMENTS).problem(address.problem)
    return QuestionSet(problem, find_plugin(site, problem.exercise, problem.own))


def set_questions(
    site: Site,
    caller: Caller,
    address: ProblemAddress,
    questions: Sequence[Question],
    reason: str | None = None,
    *,
    expected: Expected = None,
) -> QuestionSet:
    """Grades follow at once, since a mark is a set of ticks, and holds no points of its own."""
    while True:
        assignment = _assignment(site, caller, address, Right.EDIT_ASSIGNMENTS)
        old = assignment.problem(address.problem).questions
        refuse(question_faults(questions))
        new = tidied_questions(questions)
        require_version(expected, *(state_of(question_settings(each)) for each in (old, new)))
        draft = draft_of(assignment, assignment.problems)
        problems = [
            replace(each, questions=new) if each.slug == address.problem else each
            for each in draft.problems
        ]
        # If another setting was changed meanwhile, start again, so that it is not undone.
        with suppress(Outdated):
            change_assignment(
                site,
                caller,
                address.course,
                address.assignment,
                {"problems": problems},
                reason,
                expected=[version_of(draft.state)],
            )
            return view_questions(site, caller, address)


def _assignment(site: Site, caller: Caller, address: ProblemAddress, right: Right) -> Assignment:
    with site.database.read() as connection:
        access = authorize(connection, caller, address.course, right)
        assignment = find_assignment(site, connection, access.course.id, address.assignment)
    access.require_launched(assignment.id)
    return assignment
