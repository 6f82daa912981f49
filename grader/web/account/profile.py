"""A person's own account: password, language and API tokens."""

from flask import redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from grader.errors import Message
from grader.services.people import passwords, tokens
from grader.web.account.sign_in import NewPasswordForm, source_of_request, welcome
from grader.web.languages import CHOSEN
from grader.web.pages import PageContext, Pages, flash, form_errors, page_paging
from grader.web.pages.fields import ExactText, Form, Text
from grader.web.pages.forms import FormErrors

pages = Pages("profile", "/account")


class TokenForm(Form):
    name = Text()


class PasswordForm(NewPasswordForm):
    old_password = ExactText()


@pages.add("GET POST", "")
def index(ctx: PageContext) -> ResponseReturnValue:
    issued = None
    with form_errors() as errors:
        if request.method == "POST":
            issued = tokens.issue_token(ctx.site, ctx.caller, TokenForm.read().name.data)
    return _page(ctx, errors, issued)


@pages.add("POST", "/password")
def change_password(ctx: PageContext) -> ResponseReturnValue:
    with form_errors() as errors:
        form = PasswordForm.read()
        typed = form.old_password.data, form.new_password()
        sign_in = passwords.change_password(ctx.site, ctx.caller, *typed, source_of_request())
        flash(Message("Your password is changed, and your other browsers are signed out."))
        return welcome(sign_in, url_for("profile.index"))
    return _page(ctx, errors)


@pages.add("POST", "/tokens/<int:token_id>/revoke")
def revoke_token(ctx: PageContext, token_id: int) -> ResponseReturnValue:
    tokens.revoke_token(ctx.site, ctx.caller, token_id)
    flash(Message("The token is revoked."))
    return redirect(url_for("profile.index"), 303)


def _page(
    ctx: PageContext, errors: FormErrors, issued: tokens.Token | None = None
) -> ResponseReturnValue:
    page = render_template(
        "account/profile.html",
        tokens=tokens.list_tokens(ctx.site, ctx.caller, page_paging()),
        chosen_language=session.get(CHOSEN) or "",
        issued=issued,
        errors=errors,
    )
    return page, errors.status
