"""An assignment's problems on sample numbers, for pages that need their steps and words."""

from dataclasses import dataclass

from grader.errors import AuthorError
from grader.marking import Problem
from grader.plugins.statements import Wording
from grader.services.assignments.model import AssignedProblem
from grader.services.base.site import Site
from grader.services.coursework.assignments import AssignmentView
from grader.services.coursework.worksheets import draw_worksheet, pose_worksheet
from grader.web.pages import current_language


@dataclass(frozen=True)
class Sample:
    problem: Problem
    wording: Wording


def assigned_problems(view: AssignmentView) -> dict[str, AssignedProblem]:
    return {p.slug: p for p in view.problems if isinstance(p, AssignedProblem)}


def sample_of(site: Site, assigned: AssignedProblem) -> Sample | None:
    """None if the exercise is broken or gone."""
    try:
        posed = pose_worksheet(site, assigned, draw_worksheet(site, assigned, 0))
        return Sample(posed.problem, posed.plugin.wording(posed.problem, current_language()))
    except AuthorError:
        return None
