"""The page on which an instructor picks or makes the assignment for a link."""

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from grader.errors import Message
from grader.lti import Tool
from grader.lti.protocol import origins_of
from grader.services.base.checks import character_fault, refuse
from grader.services.coursework.assignments import list_assignments
from grader.services.exercises import course_catalogue
from grader.services.lms import deep_linking
from grader.services.lms.deep_linking import Choice
from grader.services.lms.platforms import framing_origins
from grader.web.pages import Visit, flash, form_errors, public_address
from grader.web.pages.fields import Form, Number, Several, Text
from grader.web.pages.headers import content_policy


class ChoiceForm(Form):
    assignment = Text()
    # A form that has a title makes a new assignment instead.
    title = Text()


class NewAssignmentForm(Form):
    points = Number(required=True)
    exercise = Several()


def choose(visit: Visit, course: str, secret: str) -> ResponseReturnValue:
    choice = deep_linking.open_choice(visit.site, visit.caller, course, secret)
    with form_errors() as errors:
        if request.method == "POST":
            return _finish(visit, choice, _chosen(visit, choice))
    page = render_template(
        "lti/choose.html",
        choice=choice,
        assignments=list_assignments(visit.site, visit.caller, course),
        catalogue=course_catalogue(visit.site, choice.access.course.id),
        errors=errors,
    )
    return page, errors.status


def _chosen(visit: Visit, choice: Choice) -> str | None:
    form = ChoiceForm.read()
    if not form.title.raw_data:
        refuse({"assignment": character_fault(form.assignment.data)})
        return form.assignment.data or None
    new = NewAssignmentForm.read()
    exercises, points = new.exercise.data, new.points.data
    return deep_linking.make_assignment(visit.site, choice, form.title.data, exercises, points)


def _finish(visit: Visit, choice: Choice, slug: str | None) -> ResponseReturnValue:
    course = choice.access.course.slug
    if reply := deep_linking.choose(visit.site, choice, slug, Tool(public_address())):
        # A browser also holds the LMS's redirects after the form to this list.
        targets = sorted(choice.platform.origins | origins_of(reply.url))
        policy = content_policy(framing_origins(visit.site), targets)
        return render_template("lti/reply.html", reply=reply), {"Content-Security-Policy": policy}
    if slug is None:
        return redirect(url_for("teach.home", course=course), 303)
    flash(Message("The link in the LMS now opens this assignment."))
    return redirect(url_for("teach.insight", course=course, assignment=slug), 303)
