"""Routes for assignments, and for a student's own problems."""

from grader.services.assignments.model import AssignmentDraft
from grader.services.base.versions import State
from grader.services.coursework import assignments, worksheets
from grader.services.coursework.worksheets import ProblemAddress
from grader.web.api.courses import COURSE
from grader.web.api.routes import Call, Routes
from grader.web.api.schemas.assignments import (
    ActingQuerySchema,
    AssignmentChangesSchema,
    AssignmentSchema,
    NewAssignmentSchema,
    OwnProblemSchema,
    ProblemQuerySchema,
    SolutionSchema,
)
from grader.web.api.schemas.basics import PagingSchema, page_of

routes = Routes("assignments", "Assignments and their problems.")

ASSIGNMENTS = f"{COURSE}/assignments"
ASSIGNMENT = f"{ASSIGNMENTS}/<assignment>"
PROBLEM = f"{ASSIGNMENT}/problems/<problem>"


def _state(view: assignments.AssignmentView) -> State | None:
    """A student gets no tag, which would let them test guesses at the instructor's numbers."""
    return view.draft.state if view.draft else None


@routes.add("GET", ASSIGNMENTS, query=PagingSchema, reply=page_of(AssignmentSchema))
def list_assignments(call: Call, course: str) -> object:
    """List a course's assignments; for a student, with their own deadlines and grades"""
    return call.paging.page_of_list(assignments.list_assignments(call.site, call.caller, course))


@routes.add(
    "POST", ASSIGNMENTS, body=NewAssignmentSchema, reply=AssignmentSchema, status=201, state=_state
)
def create_assignment(call: Call, course: str) -> object:
    """Create an assignment"""
    return assignments.create_assignment(
        call.site, call.caller, course, AssignmentDraft(**call.body)
    )


@routes.add("GET", ASSIGNMENT, reply=AssignmentSchema, state=_state)
def get_assignment(call: Call, course: str, assignment: str) -> object:
    """Get an assignment"""
    return assignments.view_assignment(call.site, call.caller, course, assignment)


@routes.add("PATCH", ASSIGNMENT, body=AssignmentChangesSchema, reply=AssignmentSchema, state=_state)
def change_assignment(call: Call, course: str, assignment: str) -> object:
    """Change an assignment

    409 if it would change the exercise, numbers or steps of a problem that a student has seen.
    """
    reason = call.body.pop("reason", None)
    return assignments.change_assignment(
        call.site, call.caller, course, assignment, call.body, reason, expected=call.expected
    )


@routes.add("DELETE", ASSIGNMENT, status=204, state=_state)
def delete_assignment(call: Call, course: str, assignment: str) -> None:
    """Delete an assignment that has no attempts or grades"""
    assignments.delete_assignment(
        call.site, call.caller, course, assignment, expected=call.expected
    )


@routes.add("GET", PROBLEM, query=ProblemQuerySchema, reply=OwnProblemSchema)
def get_problem(call: Call, **path: str) -> object:
    """Get the caller's own numbers for a problem"""
    address = ProblemAddress(**path, username=call.query.get("username"))
    view = worksheets.show_problem(call.site, call.caller, address)
    described = view.posed.plugin.describe(view.posed.problem, call.query["language"])
    title = view.title or described["title"]
    return vars(view) | described | {"title": title, "attempts_left": view.attempts_left}


@routes.add("GET", f"{PROBLEM}/solution", query=ActingQuerySchema, reply=SolutionSchema)
def get_solution(call: Call, **path: str) -> object:
    """Get the solution on the caller's own numbers; 403 while it is hidden"""
    posed = worksheets.show_solution(
        call.site, call.caller, ProblemAddress(**path, **call.query)
    ).posed
    return {"config": posed.config, "solution": posed.problem.solution()}
