"""Building, editing and deleting an assignment."""

from collections.abc import Callable
from itertools import groupby

from flask import request
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict

from grader.errors import Message
from grader.plugins.topics import topic_title
from grader.services.assignments import editing
from grader.services.assignments.model import Policy
from grader.services.assignments.viewing import AssignmentView
from grader.web.instructor.assignment_form import AssignmentForm
from grader.web.instructor.fields import kept_errors
from grader.web.instructor.samples import assigned_problems
from grader.web.instructor.staff import Staff, done
from grader.web.pages.forms import FormErrors, posted


def new_assignment(staff: Staff) -> ResponseReturnValue:
    def create(form: AssignmentForm) -> AssignmentView:
        draft = form.read({view.policy.slug for view in staff.assignments()})
        return editing.create_assignment(staff.site, staff.caller, staff.course, draft)

    return _serve(staff, None, create)


def edit_assignment(staff: Staff, assignment: str) -> ResponseReturnValue:
    def change(form: AssignmentForm) -> AssignmentView:
        changes, reason = vars(form.read()), posted("reason").strip() or None
        return editing.change_assignment(
            staff.site, staff.caller, staff.course, assignment, changes, reason
        )

    return _serve(staff, staff.assignment(assignment), change)


def delete_assignment(staff: Staff, assignment: str) -> ResponseReturnValue:
    editing.delete_assignment(staff.site, staff.caller, staff.course, assignment)
    return done(Message("The assignment is deleted."), ".home")


def _serve(
    staff: Staff, view: AssignmentView | None, save: Callable[[AssignmentForm], AssignmentView]
) -> ResponseReturnValue:
    """Every button posts the whole form, and all but Save show it again."""
    form = _form(staff, view)
    with kept_errors() as errors:
        if "save" in request.form:
            return _saved(save(form))
    topics = groupby(staff.site.catalogue, lambda plugin: plugin.topic)
    return staff.page(
        "assignment_form.html",
        FormErrors(form.located(errors)),
        view=view,
        values=form.values,
        problems=[(problem, problem.sample(staff.site)) for problem in form.problems],
        topics=[(topic_title(topic), list(plugins)) for topic, plugins in topics],
    )


def _saved(view: AssignmentView) -> ResponseReturnValue:
    """Warnings stand on the form, where they can be heeded."""
    endpoint = ".edit_assignment" if view.warnings else ".insight"
    return done(Message("The assignment is saved."), endpoint, assignment=view.policy.slug)


def _form(staff: Staff, view: AssignmentView | None) -> AssignmentForm:
    policy = view.policy if view else Policy(slug="", title="")
    saved = assigned_problems(view) if view else {}
    form = AssignmentForm(staff.site.catalogue, staff.zone, policy, saved, MultiDict(request.form))
    if request.method == "POST":
        form.add(posted("exercise"))
        form.rearrange(request.form.get("remove"), request.form.get("move_up"))
    else:
        form.fill()
    return form
