"""The pages on which staff mark answers in words."""

from dataclasses import replace

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue

from grader.errors import InputError, Message
from grader.services.assignments.questions import in_language
from grader.services.base.paging import MAX_LIMIT, Paging
from grader.services.base.refusals import NotFound
from grader.services.base.versions import Outdated
from grader.services.coursework.attempt_log import view_attempt
from grader.services.exercises import find_plugin
from grader.services.written import marking
from grader.services.written.exports import export_answers
from grader.services.written.marking import AnswerDetail, Queue, Selection
from grader.web.downloads import download
from grader.web.instructor.context import CourseContext, assigned_problems
from grader.web.pages import current_language, flash, form_errors, page_paging
from grader.web.pages.fields import EditForm, Flag, Form, Several, Text
from grader.web.pages.forms import FormErrors
from grader.web.worksheet.answers import attempt_steps
from grader.web.worksheet.problems import problem_sheet, sheet_of_attempt


class SelectionForm(Form):
    problem = Text(blank=None)
    question = Text(blank=None)
    username = Text(blank=None)
    status = Text(blank=None)


class MarkForm(EditForm):
    ticked = Several()
    nothing = Flag()
    comment = Text(blank=None)
    skip = Flag()
    unmark = Flag()


def queues(ctx: CourseContext, assignment: str) -> ResponseReturnValue:
    """The questions and how far their marking is, and the answers. A POST starts marking."""
    site, caller = ctx.site, ctx.caller
    if request.method == "POST":
        return _go_on(ctx, _selection(ctx, assignment))
    view, selection = ctx.assignment(assignment), _selection(ctx, assignment)
    problems = assigned_problems(view).values()
    found = marking.list_queues(site, caller, ctx.course, assignment, ctx.section)
    return ctx.page(
        "written.html",
        view=view,
        problems=[(each, find_plugin(site, each.exercise, each.own)) for each in problems],
        queues=[_translated(ctx, queue) for queue in found],
        selection=selection,
        section=ctx.section,
        sections=ctx.sections(),
        page=marking.list_answers(site, caller, selection, page_paging()),
    )


def export_words(ctx: CourseContext, assignment: str) -> ResponseReturnValue:
    lines = export_answers(ctx.site, ctx.caller, _selection(ctx, assignment))
    return download(f"{ctx.course}-{assignment}-words.csv", lines)


def mark_words(ctx: CourseContext, assignment: str, answer_id: int) -> ResponseReturnValue:
    if request.method != "POST":
        return _show(ctx, assignment, answer_id, FormErrors())
    theirs, form = _selection(ctx, assignment), MarkForm.read()
    queue = replace(theirs, username=None)
    if form.skip.data:
        return _go_on(ctx, queue, answer_id)
    with form_errors() as errors:
        try:
            _mark(ctx, assignment, answer_id, form)
        except Outdated:
            errors.changes = {}
            errors["form"] = Message(
                "Nothing was saved, because this answer's mark or rubric changed after you opened "
                "it. Check your ticks against what is stored, and save again to replace it."
            )
        except NotFound:
            return _show_newer(ctx, theirs, errors)
        else:
            return _go_on(ctx, queue, answer_id)
    return _show(ctx, assignment, answer_id, errors)


def _mark(ctx: CourseContext, assignment: str, answer_id: int, form: MarkForm) -> None:
    # A zero must be meant, and not come from pressing Enter twice.
    if not (form.ticked.data or form.nothing.data or form.unmark.data):
        raise InputError({"ticked": Message("Tick at least one item, or “None of these”.")})
    ticked, comment = (None, None) if form.unmark.data else (form.ticked.data, form.comment.data)
    site, caller, course = ctx.site, ctx.caller, ctx.course
    marking.mark_answer(
        site, caller, course, assignment, answer_id, ticked, comment, expected=form.expected
    )


def _selection(ctx: CourseContext, assignment: str) -> Selection:
    chosen = SelectionForm.read(request.form if request.method == "POST" else request.args)
    return Selection(ctx.course, assignment, **chosen.data, section=ctx.section)


def _go_on(ctx: CourseContext, queue: Selection, after: int = 0) -> ResponseReturnValue:
    site, caller = ctx.site, ctx.caller
    if found := marking.claim_next(site, caller, queue, after):
        place = url_for(".mark_words", answer_id=found, previous=after or None, section=ctx.section)
        return redirect(place, 303)
    if marking.list_answers(site, caller, replace(queue, status="waiting"), Paging(limit=1)).items:
        flash(Message("Other markers have the remaining answers to this question open."), "info")
    else:
        flash(Message("Every answer to this question is marked."))
    return redirect(url_for(".queues", section=ctx.section), 303)


def _show_newer(ctx: CourseContext, theirs: Selection, errors: FormErrors) -> ResponseReturnValue:
    """The words that were being marked are gone. Show the new ones, with the marker's ticks."""
    waiting = replace(theirs, status="waiting")
    newer = marking.list_answers(ctx.site, ctx.caller, waiting, Paging(limit=MAX_LIMIT)).items
    if not newer:
        flash(Message("The student has taken those words back, so nothing was saved."), "warning")
        return _go_on(ctx, replace(theirs, username=None))
    errors.changes = {}
    errors["form"] = Message(
        "Nothing was saved, because the student has sent new words. These are the new ones."
    )
    return _show(ctx, theirs.assignment, newer[-1].id, errors)


def _show(
    ctx: CourseContext, assignment: str, answer_id: int, errors: FormErrors
) -> ResponseReturnValue:
    detail = marking.view_answer(
        ctx.site, ctx.caller, ctx.course, assignment, answer_id, ctx.section
    )
    is_returned = request.method == "POST"
    ticked = request.form.getlist("ticked") if is_returned else detail.answer.ticked
    return ctx.page(
        "mark_words.html",
        errors,
        view=ctx.assignment(assignment),
        detail=detail,
        answer=detail.answer,
        queue=_translated(ctx, detail.queue),
        ticked=ticked or (),
        earns_nothing="nothing" in request.form if is_returned else ticked == [],
        section=ctx.section,
        previous=request.values.get("previous", type=int),
        **_numbers(ctx, detail),
    )


def _numbers(ctx: CourseContext, detail: AnswerDetail) -> dict[str, object]:
    """The student's problem, and their attempt that counts, if they have made one."""
    if detail.attempt_id is None:
        return {"sheet": detail.posed and problem_sheet(detail.posed), "steps": None}
    attempt = view_attempt(ctx.site, ctx.caller, detail.attempt_id)
    sheet = sheet_of_attempt(ctx.site, attempt)
    evidence = attempt.marks[-1].evidence if attempt.marks else None
    steps = attempt_steps(attempt.attempt, sheet.notation if sheet else None, evidence)
    return {"sheet": sheet, "steps": steps}


def _translated(ctx: CourseContext, queue: Queue) -> Queue:
    plugin = find_plugin(ctx.site, queue.problem.exercise, queue.problem.own)
    return replace(queue, question=in_language(queue.question, plugin, current_language()))
