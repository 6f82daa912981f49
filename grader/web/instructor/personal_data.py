"""An administrator's export or erasure of one person."""

import json
from datetime import datetime

from flask import render_template, request
from flask.typing import ResponseReturnValue

from grader.errors import InputError, Message
from grader.services.base.refusals import NotFound
from grader.services.base.rights import require_admin
from grader.services.people.personal_data import erase_person, export_person
from grader.web.downloads import download
from grader.web.instructor.context import done
from grader.web.pages import PageContext
from grader.web.pages.fields import Flag, Form, Text
from grader.web.pages.forms import kept_errors


class LookUpForm(Form):
    username = Text()
    course = Text(blank=None)
    export = Flag()


class EraseForm(Form):
    confirmation = Text()


def personal_data(ctx: PageContext) -> ResponseReturnValue:
    require_admin(ctx.caller)
    site, caller, form, found = ctx.site, ctx.caller, LookUpForm.read(request.args), None
    username, course = form.username.data, form.course.data
    with kept_errors() as errors:
        if username:
            try:
                if form.export.data:
                    data = export_person(site, caller, username, course)
                    text = json.dumps(
                        data, ensure_ascii=False, indent=2, default=datetime.isoformat
                    )
                    return download("personal-data.json", [text])
                found = erase_person(site, caller, username, course, dry_run=True)
            except NotFound as nobody:
                raise InputError({"username": nobody.message}) from None
            if request.method == "POST":
                return _erase(ctx, username, course)
    page = render_template("instructor/personal_data.html", found=found, errors=errors)
    return page, errors.status


def _erase(ctx: PageContext, username: str, course: str | None) -> ResponseReturnValue:
    if EraseForm.read().confirmation.data != username:
        raise InputError({"confirmation": Message("This is not the same username.")})
    erase_person(ctx.site, ctx.caller, username, course)
    return done(Message("Erased {username}.", username=username), ".personal_data")
