"""What to reteach: one problem at a time, starting with the one that trips most students."""

from flask import request
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from grader.errors import Message
from grader.marking import feedback_for
from grader.services.insight.flags import assignment_flags
from grader.services.insight.summary import ProblemInsight, StepCounts, assignment_insight
from grader.web.figures import Badge, Notation, draw_flow, symbol
from grader.web.instructor.context import CourseContext, assigned_problems, sample_of
from grader.web.pages import translate
from grader.web.worksheet.answers import written

_LARGEST_BADGE = 999


def insight(ctx: CourseContext, assignment: str) -> ResponseReturnValue:
    site, caller, view = ctx.site, ctx.caller, ctx.assignment(assignment)
    insights = assignment_insight(site, caller, ctx.course, assignment, ctx.section)
    wanted = request.args.get("problem")
    shown = max(insights, key=lambda each: (each.slug == wanted, _tripped(each)))
    [flags] = assignment_flags(site, caller, ctx.course, assignment, ctx.section, shown.slug)
    sample = sample_of(site, assigned_problems(view)[shown.slug])
    notation = Notation(sample.problem, sample.wording) if sample else None
    return ctx.page(
        "insight.html",
        view=view,
        insights=insights,
        shown=shown,
        worst=_worst_step(shown),
        flags=flags,
        flow=_flow(shown, notation) if notation else None,
        label=sample.wording.label if sample else lambda _: "",
        explain=sample.wording.feedback if sample else feedback_for,
        members=ctx.members(),
        sections=ctx.sections(),
        section=ctx.section,
        symbol=notation.symbol if notation else symbol,
        written=written,
    )


def _worst_step(insight: ProblemInsight) -> StepCounts | None:
    tripping = (step for step in insight.steps if step.first_errors)
    return max(tripping, key=lambda step: step.first_errors, default=None)


def _tripped(insight: ProblemInsight) -> int:
    worst = _worst_step(insight)
    return worst.first_errors if worst else 0


def _flow(insight: ProblemInsight, notation: Notation) -> Markup:
    most = _tripped(insight)
    badges = {s.name: _badge(s.first_errors, most) for s in insight.steps if s.first_errors}
    return draw_flow(notation, badges)


def _badge(count: int, most: int) -> Badge:
    """The badge on a step. Only the worst steps are red, so that they stand out."""
    tone = "wrong" if count == most else "missing"
    text = str(count) if count <= _LARGEST_BADGE else f"{count // 1000}k"
    spoken = translate(Message("First errors: {count}", count=count))
    return Badge(text, tone, spoken)
