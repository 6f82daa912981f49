"""The page on which an instructor picks or makes the assignment for a link."""

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from grader.errors import InputError, Message
from grader.lti import Tool
from grader.lti.protocol import origins_of
from grader.services.assignments.viewing import list_assignments
from grader.services.checks import character_fault, refuse
from grader.services.lms import choosing
from grader.services.lms.choosing import Choice
from grader.services.lms.platforms import framing_origins
from grader.web.pages import Visit, flash, form_errors, public_address
from grader.web.pages.forms import posted
from grader.web.pages.headers import content_policy


def choose(visit: Visit, course: str, ticket: str) -> ResponseReturnValue:
    choice = choosing.open_choice(visit.site, visit.caller, course, ticket)
    with form_errors() as errors:
        if request.method == "POST":
            return _finish(visit, choice, _chosen(visit, choice))
    page = render_template(
        "lti/choose.html",
        choice=choice,
        assignments=list_assignments(visit.site, visit.caller, course),
        catalogue=visit.site.catalogue,
        errors=errors,
    )
    return page, errors.status


def _chosen(visit: Visit, choice: Choice) -> str | None:
    if "title" not in request.form:
        refuse({"assignment": character_fault(posted("assignment"))})
        return posted("assignment") or None
    try:
        points = float(posted("points"))
    except ValueError:
        raise InputError({"points": Message("Give the points as a number, such as 10.")}) from None
    exercises = request.form.getlist("exercise")
    return choosing.make_assignment(visit.site, choice, posted("title"), exercises, points)


def _finish(visit: Visit, choice: Choice, slug: str | None) -> ResponseReturnValue:
    course = choice.access.course.slug
    if reply := choosing.choose(visit.site, choice, slug, Tool(public_address())):
        # A browser also holds the LMS's redirects after the form to this list.
        targets = sorted(choice.platform.origins | origins_of(reply.url))
        policy = content_policy(framing_origins(visit.site), targets)
        return render_template("lti/reply.html", reply=reply), {"Content-Security-Policy": policy}
    if slug is None:
        return redirect(url_for("teach.home", course=course), 303)
    flash(Message("The link in the LMS now opens this assignment."))
    return redirect(url_for("teach.insight", course=course, assignment=slug), 303)
