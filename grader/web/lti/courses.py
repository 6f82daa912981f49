"""An instructor's LMS pages: choosing a link's assignment, and the course's LMS tab."""

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import NotFound

from grader.errors import Message
from grader.lti import Tool
from grader.lti.protocol import origins_of
from grader.services.base.checks import character_fault, refuse
from grader.services.base.rights import Right
from grader.services.coursework.assignments import list_assignments
from grader.services.exercises import course_catalogue
from grader.services.lms import admission, columns, courses, deep_linking, deliveries
from grader.services.lms.deep_linking import Choice
from grader.services.lms.deliveries import LinkSummary, Overview
from grader.services.lms.platforms import framing_origins
from grader.web.pages import PageContext, flash, form_errors, page_paging, public_address
from grader.web.pages.fields import EditForm, Flag, Form, Number, Several, Text
from grader.web.pages.security import content_policy


class ChoiceForm(Form):
    assignment = Text()
    # A form that has a title makes a new assignment instead.
    title = Text()


class NewAssignmentForm(Form):
    points = Number(required=True)
    exercise = Several()


def choose(ctx: PageContext, course: str, secret: str) -> ResponseReturnValue:
    choice = deep_linking.open_choice(ctx.site, ctx.caller, course, secret)
    with form_errors() as errors:
        if request.method == "POST":
            return _finish(ctx, choice, _chosen(ctx, choice))
    page = render_template(
        "lti/choose.html",
        choice=choice,
        assignments=list_assignments(ctx.site, ctx.caller, course),
        catalogue=course_catalogue(ctx.site, choice.access.course.id),
        errors=errors,
    )
    return page, errors.status


def _chosen(ctx: PageContext, choice: Choice) -> str | None:
    form = ChoiceForm.read()
    if not form.title.raw_data:
        refuse({"assignment": character_fault(form.assignment.data)})
        return form.assignment.data or None
    new = NewAssignmentForm.read()
    exercises, points = new.exercise.data, new.points.data
    return deep_linking.make_assignment(ctx.site, choice, form.title.data, exercises, points)


def _finish(ctx: PageContext, choice: Choice, slug: str | None) -> ResponseReturnValue:
    course = choice.access.course.slug
    if reply := deep_linking.choose(ctx.site, choice, slug, Tool(public_address())):
        # Browsers check the LMS's redirects against `form-action` too, so list all its origins.
        targets = sorted(choice.platform.origins | origins_of(reply.url))
        policy = content_policy(framing_origins(ctx.site), targets)
        return render_template("lti/reply.html", reply=reply), {"Content-Security-Policy": policy}
    if slug is None:
        return redirect(url_for("teach.home", course=course), 303)
    flash(Message("The link in the LMS now opens this assignment."))
    endpoint = "teach.insight" if choice.access.may(Right.VIEW_WORK) else "teach.edit_assignment"
    return redirect(url_for(endpoint, course=course, assignment=slug), 303)


class ResendForm(Form):
    username = Text()
    only_failed = Flag()


class AdmissionForm(EditForm):
    opens_all = Flag()
    open_assignments = Several()


class GradingForm(Form):
    choice = Text()


def passback(ctx: PageContext, course: str) -> ResponseReturnValue:
    site, caller, state = ctx.site, ctx.caller, request.args.get("state")
    with form_errors() as errors:
        if request.method == "POST":
            form = AdmissionForm.read()
            opened = form.opens_all.data, form.open_assignments.data
            admission.change_admission(site, caller, course, *opened, expected=form.expected)
            flash(Message("The course is saved."))
            return redirect(url_for(".passback", course=course), 303)
    overview = deliveries.overview(site, caller, course)
    shown, page = _asked_for(overview), None
    if shown and shown.link_id:
        page = deliveries.list_deliveries(site, caller, course, shown.link_id, state, page_paging())
    text = render_template(
        "lti/passback.html",
        errors=errors,
        access=overview.access,
        course=overview.access.course,
        overview=overview,
        shown=shown,
        page=page,
        state=state,
        may_act=overview.access.may(Right.CHANGE_GRADES),
    )
    return text, errors.status


def choose_grading(ctx: PageContext, course: str, link_id: int) -> ResponseReturnValue:
    choice = GradingForm.read().choice.data
    columns.choose_grading(ctx.site, ctx.caller, course, link_id, choice)
    told = {
        columns.ADD_COLUMN: Message("The column will appear in the LMS with the first grade."),
        columns.SAME: Message(
            "This link is sent no grades. Make it ungraded in the LMS, so that it cannot count."
        ),
        columns.MOVE: Message(
            "Grades now go to this link. In the LMS, delete the other one or make it ungraded."
        ),
        columns.COPY: Message(
            "This link now has its own copy of the assignment, with new numbers and no deadlines."
        ),
        columns.FORGET: Message("The link is off the list until someone opens it again."),
    }
    flash(told[choice])
    return redirect(url_for(".passback", course=course), 303)


def resend(ctx: PageContext, course: str) -> ResponseReturnValue:
    form = ResendForm.read()
    refuse({"username": character_fault(form.username.data)})
    link = _asked_for(deliveries.overview(ctx.site, ctx.caller, course))
    if link is None or link.link_id is None:
        raise NotFound
    count = deliveries.resend(
        ctx.site,
        ctx.caller,
        course,
        link.link_id,
        username=form.username.data,
        only_failed=form.only_failed.data,
    )
    flash(Message("Grades that will be sent again: {count}.", count=count))
    return redirect(url_for(".passback", course=course, link=link.link_id), 303)


def sync(ctx: PageContext, course: str) -> ResponseReturnValue:
    courses.ask_for_sync(ctx.site, ctx.caller, course)
    flash(Message("The roster is being read. Reload this page in a moment."))
    return redirect(url_for(".passback", course=course), 303)


def _asked_for(overview: Overview) -> LinkSummary | None:
    """The link that the address names, or else the one with the most failures."""
    graded = [link for link in overview.links if link.takes_grades]
    if named := request.values.get("link"):
        graded = [link for link in graded if str(link.link_id) == named]
    return max(graded, key=lambda link: link.counts["failed"], default=None)
