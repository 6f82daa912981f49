"""Each student's standing on an assignment, and the decisions that staff make about it."""

from functools import partial

from flask import request
from flask.typing import ResponseReturnValue

from grader.errors import Message
from grader.services.assignments.deadlines import NO_EXTENSION, Extension
from grader.services.attempts.search import Filters
from grader.services.base.checks import refuse
from grader.services.base.paging import every_item
from grader.services.base.versions import State
from grader.services.coursework.attempt_log import list_attempts
from grader.services.grades import adjustments
from grader.services.grades.adjustments import Standing, StandingAddress
from grader.web.instructor.staff import Staff, done, searched
from grader.web.pages import form_errors, page_paging
from grader.web.pages.fields import EditForm, Flag, Form, LocalTime, Number, Text, Whole


class DecisionForm(EditForm):
    """The page has a form for each kind of decision, and each of those has its own reason."""

    decision = Text()
    undo = Flag()
    extension_reason = Text(blank=None)
    override_reason = Text(blank=None)
    excusal_reason = Text(blank=None)


class ExtensionForm(Form):
    due = LocalTime()
    closes = LocalTime()
    extra_attempts = Whole(blank=0)


class OverrideForm(Form):
    points = Number(required=True)
    # The points above the maximum that the instructor has said yes to.
    confirmed = Number()


def standings(staff: Staff, assignment: str) -> ResponseReturnValue:
    fetch = partial(adjustments.list_standings, staff.site, staff.caller, staff.course, assignment)
    found = {member.username: member for member in searched(staff.members().values())}
    rows = [(found[each.username], each) for each in every_item(fetch) if each.username in found]
    rows.sort(key=lambda row: not _has_decision(row[1]))
    page = page_paging().page_of_list(rows)
    return staff.page("standings.html", view=staff.assignment(assignment), page=page)


def standing(staff: Staff, assignment: str) -> ResponseReturnValue:
    username = request.args.get("username", "")
    address = StandingAddress(staff.course, assignment, username)
    now = adjustments.view_standing(staff.site, staff.caller, address)
    view, form = staff.assignment(assignment), DecisionForm.read()
    with form_errors() as errors:
        if request.method == "POST":
            _decide(staff, address, now, view.points, form)
            return done(
                Message("Saved {username}.", username=username), ".standing", username=username
            )
    if "reason" in errors:
        errors[f"{form.decision.data}_reason"] = errors.pop("reason")
    if form.undo.data:
        errors.untouched = {*ExtensionForm().data, *OverrideForm().data}
    theirs = Filters(course=staff.course, assignment=assignment, username=username)
    return staff.page(
        "standing.html",
        errors,
        view=view,
        standing=now,
        member=staff.members()[username],
        attempts=list_attempts(staff.site, staff.caller, theirs, page_paging()),
    )


def _has_decision(standing: Standing) -> bool:
    return standing.excused or standing.override is not None or standing.extension != NO_EXTENSION


def _decide(
    staff: Staff, address: StandingAddress, now: Standing, out_of: float, form: DecisionForm
) -> None:
    site, caller, undo, expected = staff.site, staff.caller, form.undo.data, form.expected
    if form.decision.data == "override":
        points, reason = None if undo else _points(out_of), form.override_reason.data
        adjustments.override(site, caller, address, points, reason, expected=expected)
    elif form.decision.data == "excusal":
        reason = form.excusal_reason.data
        adjustments.excuse(site, caller, address, not undo, reason, expected=expected)
    else:
        extension = (
            NO_EXTENSION if undo else _extension(form.seen.data or now.state, staff.form_zone)
        )
        reason = form.extension_reason.data
        adjustments.extend(site, caller, address, extension, reason, expected=expected, strict=True)


def _extension(shown: State, zone: str) -> Extension:
    return Extension(**ExtensionForm.read(data=shown, meta={"zone": zone}).data)


def _points(out_of: float) -> float:
    form = OverrideForm.read()
    points: float = form.points.data
    if points != form.confirmed.data:
        refuse({"confirmed": adjustments.above_maximum(points, out_of)})
    return points
