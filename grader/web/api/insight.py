"""Routes for what a class gets wrong."""

from grader.services.insight.flags import assignment_flags
from grader.services.insight.summary import assignment_insight
from grader.web.api.assignments import ASSIGNMENT
from grader.web.api.routes import Call, Routes
from grader.web.api.schemas.insight import FlagsSchema, InsightSchema

routes = Routes("insight", "Where a class goes wrong, and answers that deserve a look.")


@routes.add("GET", f"{ASSIGNMENT}/insight", reply=InsightSchema)
def get_insight(call: Call, course: str, assignment: str) -> object:
    """Get each problem's first errors, mistakes and scores, and who is stuck or has not started"""
    return {"problems": assignment_insight(call.site, call.caller, course, assignment)}


@routes.add("GET", f"{ASSIGNMENT}/flags", reply=FlagsSchema)
def get_flags(call: Call, course: str, assignment: str) -> object:
    """Get wrong answers that many share, and answers that fit another student's numbers

    They are evidence for a person to weigh. No flag changes a grade.
    """
    return {"problems": assignment_flags(call.site, call.caller, course, assignment)}
