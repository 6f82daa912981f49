"""The pages of an exam on paper: who is still to enter, printing, and the release of the marks."""

from dataclasses import dataclass, replace

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from grader.errors import Message
from grader.plugins import Plugin
from grader.sdk.questions import Question
from grader.services.assignments.model import AssignedProblem
from grader.services.assignments.questions import in_language
from grader.services.coursework.assignments import change_assignment
from grader.services.exams import printing
from grader.services.exams.overview import exam_overview, list_sittings
from grader.services.exams.papers import ExamAddress
from grader.services.exams.sittings import mark_absent
from grader.services.exercises import Posed, find_plugin
from grader.services.written.marking import list_queues
from grader.web.figures import Notation
from grader.web.instructor.context import CourseContext, assigned_problems, done
from grader.web.pages import current_language, flash, form_errors, page_paging
from grader.web.pages.fields import Flag, Form, Several, Text, Whole
from grader.web.pages.security import way_back
from grader.web.worksheet.answers import StepView, form_steps, values_view
from grader.web.worksheet.problems import ProblemSheet, problem_sheet


class PrintOrder(Form):
    """`who` is "everyone", "new" for the students who have no paper yet, or "nobody"."""

    who = Text(blank="everyone")
    section = Text(blank=None)
    spares = Whole(blank=0)


class Pile(Form):
    """What a print page holds. `first` and `last` are those of an Issue."""

    named = Flag()
    section = Text(blank=None)
    first = Whole()
    last = Whole()
    code = Several()
    key = Flag()


class Absence(Form):
    username = Text()
    absent = Flag()


class Release(Form):
    released = Flag()


def papers(ctx: CourseContext, assignment: str) -> ResponseReturnValue:
    site, caller, address = ctx.site, ctx.caller, ExamAddress(ctx.course, assignment)
    with form_errors() as errors:
        if "username" in request.form:
            absence = Absence.read()
            mark_absent(site, caller, address, absence.username.data, absent=absence.absent.data)
            return redirect(way_back(), 303)
        if request.method == "POST":
            return _order(ctx, address, PrintOrder.read())
    filters = {name: request.args.get(name) or None for name in ("state", "section", "search")}
    return ctx.page(
        "papers.html",
        errors,
        view=ctx.assignment(assignment),
        overview=exam_overview(site, caller, address),
        to_mark=sum(each.waiting for each in list_queues(site, caller, ctx.course, assignment)),
        page=list_sittings(site, caller, address, page_paging(), **filters),
        sections=ctx.sections(),
    )


def _order(ctx: CourseContext, address: ExamAddress, order: PrintOrder) -> ResponseReturnValue:
    who, section, spares = order.who.data, order.section.data, order.spares.data
    issue = printing.issue_papers(
        ctx.site, ctx.caller, address, named=who != "nobody", section=section, spares=spares
    )
    named = 1 if who == "everyone" else None
    return redirect(url_for(".print_papers", named=named, section=section, **vars(issue)), 303)


def release(ctx: CourseContext, assignment: str) -> ResponseReturnValue:
    released = Release.read().released.data
    change_assignment(ctx.site, ctx.caller, ctx.course, assignment, {"released": released})
    said = Message("The marks are released.") if released else Message("The marks are hidden.")
    return done(said, ".papers")


def discard_papers(ctx: CourseContext, assignment: str) -> ResponseReturnValue:
    printing.discard_papers(ctx.site, ctx.caller, ExamAddress(ctx.course, assignment))
    return done(Message("The papers are discarded. Destroy any that were printed."), ".papers")


# Printing


@dataclass(frozen=True)
class PrintedProblem:
    """A key has no `sheet`, and its `steps` hold the answers."""

    problem: AssignedProblem
    title: str
    steps: list[StepView]
    sheet: ProblemSheet | None = None


def print_papers(ctx: CourseContext, assignment: str) -> ResponseReturnValue:
    """The page has only the codes. Its script posts a few at a time, and so can show progress."""
    site, caller, address = ctx.site, ctx.caller, ExamAddress(ctx.course, assignment)
    if request.method == "POST":
        return _batch(ctx, address, Pile.read())
    pile, issue = Pile.read(request.args), None
    if pile.first.data is not None:
        issue = printing.Issue(pile.first.data, pile.last.data or 0)
    chosen = printing.choose_papers(
        site, caller, address, named=pile.named.data, section=pile.section.data, issue=issue
    )
    codes = pile.code.data or [paper.code for paper in chosen]
    if not codes:
        flash(Message("There is no such paper to print."), "info")
        return redirect(url_for(".papers"), 303)
    view = ctx.assignment(assignment)
    problems = assigned_problems(view).values()
    return ctx.page(
        "print_papers.html",
        view=view,
        questions=[q for p in problems for q in _written(p, find_plugin(site, p.exercise, p.own))],
        codes=codes,
        is_key=pile.key.data,
        key_url=f"{url_for('.print_papers')}?{request.query_string.decode(errors='replace')}&key=1",
        batch=printing.PAPERS_A_BATCH,
    )


def _batch(ctx: CourseContext, address: ExamAddress, pile: Pile) -> ResponseReturnValue:
    codes, is_key = pile.code.data[: printing.PAPERS_A_BATCH], pile.key.data
    ready = printing.prepare_papers(ctx.site, ctx.caller, address, codes, renew=not is_key)
    show = _key if is_key else _questions
    return ctx.page(
        "paper_keys.html" if is_key else "paper_sheets.html",
        policy=ctx.assignment(address.assignment).policy,
        papers=[(each.paper, [show(*pair) for pair in each.problems]) for each in ready],
    )


def _questions(problem: AssignedProblem, posed: Posed) -> PrintedProblem:
    sheet = problem_sheet(posed, with_flow=False)
    steps = form_steps(posed.problem, sheet.wording, {})
    without_hint = replace(sheet, hint=Markup())
    problem = replace(problem, questions=_written(problem, posed.plugin))
    return PrintedProblem(problem, problem.title or sheet.wording.title, steps, without_hint)


def _written(problem: AssignedProblem, plugin: Plugin | None) -> list[Question]:
    return [in_language(each, plugin, current_language()) for each in problem.questions]


def _key(problem: AssignedProblem, posed: Posed) -> PrintedProblem:
    notation = Notation(posed.problem, posed.plugin.wording(posed.problem, current_language()))
    steps = [values_view(step, step.key, notation) for step in posed.problem.asked]
    return PrintedProblem(problem, problem.title or notation.wording.title, steps)
