"""A course's own settings, its integration tokens and its audit log."""

from datetime import datetime
from functools import partial

from flask import request
from flask.typing import ResponseReturnValue

from grader.errors import Message
from grader.services import audit
from grader.services import tokens as integrations
from grader.services.courses import change_course
from grader.web.instructor.assignment_form import TIMES
from grader.web.instructor.fields import json_text, local_text, zone_choices
from grader.web.instructor.staff import Staff, done
from grader.web.pages import form_errors, page_paging, translate
from grader.web.pages.formats import NOTHING
from grader.web.pages.forms import posted


def settings(staff: Staff) -> ResponseReturnValue:
    with form_errors() as errors:
        if request.method == "POST":
            title = posted("title").strip()
            change_course(staff.site, staff.caller, staff.course, title, posted("timezone"))
            return done(Message("The course is saved."), ".settings")
    return staff.page("settings.html", errors, zones=zone_choices())


def tokens(staff: Staff) -> ResponseReturnValue:
    site, caller, issued = staff.site, staff.caller, None
    with form_errors() as errors:
        if request.method == "POST":
            name, scopes = posted("name").strip(), request.form.getlist("scopes")
            issued = integrations.issue_integration_token(site, caller, staff.course, name, scopes)
    page = integrations.list_integration_tokens(site, caller, staff.course, page_paging())
    return staff.page("tokens.html", errors, page=page, issued=issued)


def revoke_token(staff: Staff, token_id: int) -> ResponseReturnValue:
    integrations.revoke_integration_token(staff.site, staff.caller, staff.course, token_id)
    return done(Message("The token no longer works."), ".tokens")


def audit_log(staff: Staff) -> ResponseReturnValue:
    page = audit.audit_log(staff.site, staff.caller, staff.course, page_paging())
    return staff.page("audit_log.html", page=page, detail_text=partial(_detail_text, staff.zone))


def _detail_text(zone: str, name: str, value: object) -> str:
    match value:
        case {"from": before, "to": after}:
            return " → ".join(_detail_text(zone, name, each) for each in (before, after))
        case None:
            return NOTHING
        case bool():
            return translate(Message("yes") if value else Message("no"))
        case str() if name in TIMES:
            return local_text(datetime.fromisoformat(value), zone).replace("T", " ")
        case str():
            return value
    return json_text(value)
