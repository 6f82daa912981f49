"""The administrator's pages for people: finding them, their accounts, and their data."""

import json
from functools import partial

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from grader.errors import InputError, Message
from grader.services.people import resets
from grader.services.people.accounts import change_account
from grader.services.people.directory import Profile, list_people, view_person
from grader.services.people.links import Link
from grader.services.people.personal_data import erase_person, export_person
from grader.web.downloads import download
from grader.web.pages import PageContext, Pages, flash, page_paging
from grader.web.pages.fields import EditForm, Flag, Form, Text
from grader.web.pages.forms import kept_errors

pages = Pages("people", "/people")


class LinkForm(Form):
    """Either an invitation, or the button that resets the account named in `reset`."""

    username = Text()
    role = Text()
    reset = Text()


class AccountForm(EditForm):
    role = Text(blank=None)
    disable = Flag()
    enable = Flag()
    end_access = Flag()


class EraseForm(Form):
    confirmation = Text()


@pages.add("GET POST", "")
def index(ctx: PageContext) -> ResponseReturnValue:
    link = None
    with kept_errors() as errors:
        if request.method == "POST":
            link = _issue(ctx)
    search = request.args.get("search", "").strip()
    people = list_people(ctx.site, ctx.caller, search, page_paging())
    page = render_template(
        "account/people.html", people=people, search=search, link=link, errors=errors
    )
    return page, errors.status


@pages.add("GET POST", "/<person_id>")
def person(ctx: PageContext, person_id: str) -> ResponseReturnValue:
    found = view_person(ctx.site, ctx.caller, person_id)
    change = partial(change_account, ctx.site, ctx.caller, found.username)
    with kept_errors() as errors:
        if request.method == "POST" and found.account:
            form = AccountForm.read()
            disabled = form.disable.data if form.disable.data or form.enable.data else None
            change(
                role=form.role.data,
                disabled=disabled,
                end_access=form.end_access.data,
                expected=form.expected,
            )
            flash(Message("Saved {username}.", username=found.username))
            return redirect(url_for(".person", person_id=person_id), 303)
    is_own = found.user_id == ctx.caller.user_id
    page = render_template(
        "account/person.html",
        person=found,
        is_own=is_own,
        ending=found.account and change(end_access=True, dry_run=True).ending,
        on_demotion=found.account and not is_own and change(role="student", dry_run=True).ending,
        errors=errors,
    )
    return page, errors.status


@pages.add("GET", "/<person_id>/export")
def export(ctx: PageContext, person_id: str) -> ResponseReturnValue:
    data = export_person(ctx.site, ctx.caller, None, _course(), person_id)
    return download("personal-data.json", [json.dumps(data, ensure_ascii=False, indent=2)])


@pages.add("GET POST", "/<person_id>/erase")
def erase(ctx: PageContext, person_id: str) -> ResponseReturnValue:
    run = partial(erase_person, ctx.site, ctx.caller, None, _course(), person_id)
    planned = run(dry_run=True)
    with kept_errors() as errors:
        if request.method == "POST":
            _confirm(planned.person)
            flash(Message("Erased {username}.", username=run().person.username))
            return redirect(url_for(".index"), 303)
    return render_template("account/erase.html", erasure=planned, errors=errors), errors.status


def _course() -> str | None:
    return request.args.get("course") or None


def _confirm(person: Profile) -> None:
    if EraseForm.read().confirmation.data != person.username:
        raise InputError({"confirmation": Message("This is not the same username.")})


def _issue(ctx: PageContext) -> Link:
    form = LinkForm.read()
    if form.reset.data:
        return resets.reset_account(ctx.site, ctx.caller, form.reset.data)
    return resets.invite_staff(ctx.site, ctx.caller, form.username.data, form.role.data)
