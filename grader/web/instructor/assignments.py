"""Building, editing and deleting an assignment."""

from collections.abc import Callable
from itertools import groupby

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue

from grader.errors import Message
from grader.plugins.topics import topic_title
from grader.services.assignments.model import AssignmentDraft
from grader.services.base.refusals import Conflict, NotFound
from grader.services.base.versions import Outdated
from grader.services.coursework import assignments
from grader.services.coursework.assignments import AssignmentView
from grader.web.instructor.assignment_form import Action, AssignmentForm
from grader.web.instructor.samples import assigned_problems
from grader.web.instructor.staff import Staff, done
from grader.web.pages.fields import EditForm, Values
from grader.web.pages.forms import flash, kept_errors

Save = Callable[[AssignmentForm, Action], AssignmentView]
_BLANK = AssignmentDraft(slug="", title="", problems=())


def new_assignment(staff: Staff) -> ResponseReturnValue:
    def create(form: AssignmentForm, _: Action) -> AssignmentView:
        draft = form.read({view.policy.slug for view in staff.assignments()})
        return assignments.create_assignment(
            staff.site, staff.caller, staff.course, draft, strict=True
        )

    return _serve(staff, None, create)


def edit_assignment(staff: Staff, assignment: str) -> ResponseReturnValue:
    def change(form: AssignmentForm, action: Action) -> AssignmentView:
        return assignments.change_assignment(
            staff.site,
            staff.caller,
            staff.course,
            assignment,
            vars(form.read()),
            action.reason.data,
            expected=action.expected,
            strict=True,
        )

    try:
        return _serve(staff, staff.assignment(assignment), change)
    except NotFound:
        if request.method != "POST":
            raise
    return _offer_as_new(staff, assignment)


def _offer_as_new(staff: Staff, slug: str) -> ResponseReturnValue:
    """The assignment was deleted while its form was open. What was typed can still be saved."""
    deleted = Message(
        "This assignment was deleted after you opened the page. Save again to create it anew."
    )

    def refuse(form: AssignmentForm, _: Action) -> AssignmentView:
        raise Conflict(deleted)

    if not Action.read().save.data:
        flash(deleted, "danger")
    return _serve(staff, None, refuse, slug)


def delete_assignment(staff: Staff, assignment: str) -> ResponseReturnValue:
    site, caller, expected = staff.site, staff.caller, EditForm.read().expected
    try:
        assignments.delete_assignment(site, caller, staff.course, assignment, expected=expected)
    except Outdated:
        kept = Message("Nothing was deleted, because this was changed after you opened the page.")
        flash(kept, "danger")
        return redirect(url_for(".edit_assignment"), 303)
    return done(Message("The assignment is deleted."), ".home")


def _serve(
    staff: Staff, view: AssignmentView | None, save: Save, slug: str = ""
) -> ResponseReturnValue:
    """All buttons but Save show the form again. `slug` is suggested for a new assignment."""
    stored = view.draft if view and view.draft else _BLANK
    assigned = assigned_problems(view) if view else {}
    form = AssignmentForm(
        staff.catalogue(), staff.form_zone, stored, assigned, Values(request.form)
    )
    action = Action.read()
    if request.method == "POST":
        form.values.setdefault("slug", slug)
        form.apply(action)
    else:
        form.fill(stored)
        form.add(request.args.get("exercise", ""))
    with kept_errors() as errors:
        if action.save.data:
            return _saved(save(form, action))
    if errors.changes is not None:
        form.merge(action.seen.data)
    located = form.located(errors)
    errors.clear()
    errors.update(located)
    # The form's own values stand in for what was posted, since a button may have changed them.
    errors.untouched = request.form.keys() - {"reason"}
    topics = groupby(form.catalogue, lambda plugin: plugin.topic)
    return staff.page(
        "assignment_form.html",
        errors,
        view=view,
        values=form.values,
        problems=[(problem, problem.sample(staff.site)) for problem in form.problems],
        topics=[(topic_title(topic), list(plugins)) for topic, plugins in topics],
    )


def _saved(view: AssignmentView) -> ResponseReturnValue:
    """Warnings stand on the form, where they can be heeded."""
    endpoint = ".edit_assignment" if view.warnings else ".insight"
    return done(Message("The assignment is saved."), endpoint, assignment=view.policy.slug)
