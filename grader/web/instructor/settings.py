"""A course's own settings, its integration tokens and its audit log."""

from flask import request
from flask.typing import ResponseReturnValue

from grader.errors import Message
from grader.services.base import audit
from grader.services.people import tokens as integrations
from grader.services.people.courses import change_course, course_state
from grader.web.instructor.staff import Staff, done, zone_choices
from grader.web.pages import form_errors, page_paging
from grader.web.pages.fields import EditForm, Form, Several, Text


class CourseForm(EditForm):
    title = Text()
    timezone = Text()


class TokenForm(Form):
    name = Text()
    scopes = Several()


def settings(staff: Staff) -> ResponseReturnValue:
    with form_errors() as errors:
        if request.method == "POST":
            form = CourseForm.read()
            title, zone = form.title.data, form.timezone.data
            change_course(
                staff.site, staff.caller, staff.course, title, zone, expected=form.expected
            )
            return done(Message("The course is saved."), ".settings")
    state = course_state(staff.access.course)
    return staff.page("settings.html", errors, zones=zone_choices(), state=state)


def tokens(staff: Staff) -> ResponseReturnValue:
    site, caller, issued = staff.site, staff.caller, None
    with form_errors() as errors:
        if request.method == "POST":
            form = TokenForm.read()
            issued = integrations.issue_integration_token(site, caller, staff.course, **form.data)
    page = integrations.list_integration_tokens(site, caller, staff.course, page_paging())
    return staff.page("tokens.html", errors, page=page, issued=issued)


def revoke_token(staff: Staff, token_id: int) -> ResponseReturnValue:
    integrations.revoke_integration_token(staff.site, staff.caller, staff.course, token_id)
    return done(Message("The token no longer works."), ".tokens")


def audit_log(staff: Staff) -> ResponseReturnValue:
    page = audit.audit_log(staff.site, staff.caller, staff.course, page_paging())
    return staff.page("audit_log.html", page=page)
