"""Each student's standing on an assignment, and the decisions that staff make about it."""

from functools import partial

from flask import request
from flask.typing import ResponseReturnValue

from grader.errors import Message
from grader.services.assignments.terms import NO_EXTENSION, Extension
from grader.services.attempts.filters import Filters
from grader.services.attempts.log import list_attempts
from grader.services.grades import adjustments
from grader.services.grades.adjustments import Standing, Whose
from grader.services.paging import every_item
from grader.web.instructor.fields import Fields
from grader.web.instructor.staff import Staff, done, searched
from grader.web.pages import form_errors, page_paging
from grader.web.pages.forms import FormErrors, posted


def standings(staff: Staff, assignment: str) -> ResponseReturnValue:
    fetch = partial(adjustments.list_standings, staff.site, staff.caller, staff.course, assignment)
    found = {member.username: member for member in searched(staff.members().values())}
    rows = [(found[each.username], each) for each in every_item(fetch) if each.username in found]
    rows.sort(key=lambda row: not _has_decision(row[1]))
    page = page_paging().page_of_list(rows)
    return staff.page("standings.html", view=staff.assignment(assignment), page=page)


def standing(staff: Staff, assignment: str) -> ResponseReturnValue:
    username = request.args.get("username", "")
    whose = Whose(staff.course, assignment, username)
    now = adjustments.view_standing(staff.site, staff.caller, whose)
    decision = posted("decision")
    with form_errors() as errors:
        if request.method == "POST":
            _decide(staff, whose, now, decision)
            return done(
                Message("Saved {username}.", username=username), ".standing", username=username
            )
    if "reason" in errors:
        errors = FormErrors({f"{decision}_reason": errors.pop("reason"), **errors})
    theirs = Filters(course=staff.course, assignment=assignment, username=username)
    return staff.page(
        "standing.html",
        errors,
        view=staff.assignment(assignment),
        standing=now,
        member=staff.members()[username],
        attempts=list_attempts(staff.site, staff.caller, theirs, page_paging()),
    )


def _has_decision(standing: Standing) -> bool:
    return standing.excused or standing.override is not None or standing.extension != NO_EXTENSION


def _decide(staff: Staff, whose: Whose, now: Standing, decision: str) -> None:
    site, caller, fields = staff.site, staff.caller, Fields(request.form)
    reason, undo = fields.text(f"{decision}_reason"), "undo" in request.form
    if decision == "override":
        points = None if undo else fields.required_number("points")
        fields.check()
        adjustments.override(site, caller, whose, points, reason)
    elif decision == "excusal":
        adjustments.excuse(site, caller, whose, not undo, reason)
    else:
        extension = NO_EXTENSION if undo else _extension(fields, now.extension, staff.zone)
        adjustments.extend(site, caller, whose, extension, reason)


def _extension(fields: Fields, old: Extension, zone: str) -> Extension:
    extension = Extension(
        fields.time("due", old.due, zone),
        fields.time("closes", old.closes, zone),
        fields.whole("extra_attempts") or 0,
    )
    fields.check()
    return extension
