"""The queue of requests for a second look, and the forms on an attempt's page."""

from flask import request
from flask.typing import ResponseReturnValue

from grader.errors import InputError, Message
from grader.services.base.refusals import Conflict, NotFound
from grader.services.base.rights import Access
from grader.services.coursework import discussions
from grader.services.coursework import second_looks as looks
from grader.web.context import current_site
from grader.web.instructor.context import CourseContext
from grader.web.instructor.names import Names
from grader.web.pages import page_paging
from grader.web.pages.fields import EditForm, Flag, Percentage, Text, Whole
from grader.web.worksheet.answers import rounded_key, written


class DiscussionForm(EditForm):
    """Each of an attempt's forms sends only its own fields."""

    text = Text()
    score = Percentage()
    step = Text(blank=None)
    take_back = Flag()
    look = Whole()
    remove = Whole()


def second_looks(ctx: CourseContext) -> ResponseReturnValue:
    assignment, answered = request.args.get("assignment") or None, "answered" in request.args
    page = looks.list_second_looks(
        ctx.site,
        ctx.caller,
        ctx.course,
        assignment,
        section=ctx.section,
        answered=answered,
        paging=page_paging(),
    )
    return ctx.page(
        "second_looks.html",
        page=page,
        answered=answered,
        view=ctx.assignment(assignment) if assignment else None,
        names=Names(ctx.catalogue(), (each.exercise for each in page.items)),
        sections=ctx.sections(),
        written=written,
        rounded=rounded_key,
    )


def open_second_looks(access: Access, assignment: str | None) -> int:
    """For templates, which show the count on a tab."""
    return looks.count_open(current_site(), access, assignment)


def carry_out(ctx: CourseContext, attempt_id: int) -> Message:
    """Do what the posted form asks, and say what was done."""
    form, where = DiscussionForm.read(), (ctx.site, ctx.caller, attempt_id)
    text, score, step = form.text.data, form.score.data, form.step.data
    try:
        if form.remove.data is not None:
            discussions.remove_comment(*where, form.remove.data)
            return Message("The comment is removed.")
        if form.look.data is not None:
            looks.answer_second_look(*where, form.look.data, text, score, expected=form.expected)
            return Message("The request is answered.")
    except NotFound as gone:
        # Someone got there first. The page comes back, with what was typed.
        raise Conflict(gone.message) from None
    if step is None:
        discussions.add_comment(*where, text)
        return Message("The comment is saved.")
    if form.take_back.data:
        discussions.change_step(*where, step, None, text, expected=form.expected)
        return Message("The automatic mark counts again.")
    if score is None:
        raise InputError({"score": Message("This cannot be empty.")})
    discussions.change_step(*where, step, score, text, expected=form.expected)
    return Message("The step's mark is changed.")
