"""The administrator's page for accounts."""

from flask import render_template, request
from flask.typing import ResponseReturnValue

from grader.services.people import resets
from grader.services.people.accounts import list_accounts
from grader.services.people.links import Link
from grader.web.pages import PageContext, Pages, form_errors, page_paging
from grader.web.pages.fields import Form, Text

pages = Pages("people", "/people")


class LinkForm(Form):
    """Either an invitation, or the button that resets the account named in `reset`."""

    username = Text()
    role = Text()
    reset = Text()


@pages.add("GET POST", "")
def index(ctx: PageContext) -> ResponseReturnValue:
    link = None
    with form_errors() as errors:
        if request.method == "POST":
            link = _issue(ctx)
    search = request.args.get("search", "").strip()
    accounts = list_accounts(ctx.site, ctx.caller, search, page_paging())
    page = render_template(
        "account/people.html", accounts=accounts, search=search, link=link, errors=errors
    )
    return page, errors.status


def _issue(ctx: PageContext) -> Link:
    form = LinkForm.read()
    if form.reset.data:
        return resets.reset_account(ctx.site, ctx.caller, form.reset.data)
    return resets.invite_staff(ctx.site, ctx.caller, form.username.data, form.role.data)
