"""Signing in and out, and the language switch."""

from flask import make_response, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from grader.errors import Message
from grader.services.base.checks import choice_fault, refuse
from grader.services.base.refusals import TooOften
from grader.services.people import passwords
from grader.services.people.resets import needs_setup
from grader.services.people.sessions import SignIn
from grader.web.account.browsers import mark_as_known, source_of_request, welcome
from grader.web.context import current_site
from grader.web.languages import CHOSEN, LANGUAGES
from grader.web.pages import Pages, current_caller, flash, form_errors
from grader.web.pages.addresses import local_path
from grader.web.pages.cookies import forget, remember
from grader.web.pages.fields import ExactText, Form, Text
from grader.web.pages.forms import FormErrors
from grader.web.pages.holding import carried_form, offer_again

pages = Pages("account")


class LoginForm(Form):
    username = ExactText()
    password = ExactText()
    next = ExactText()


class LanguageForm(Form):
    language = Text(blank=None)
    next = ExactText()


@pages.add_public("GET POST", "/login")
def login() -> ResponseReturnValue:
    if request.method != "POST":
        caller = current_caller()
        if caller and not caller.is_confined:
            return redirect(local_path(request.args.get("next")), 303)
        return _login_page(FormErrors())
    form = LoginForm.read()
    try:
        with form_errors() as errors:
            typed = form.username.data, form.password.data
            return _go_on(
                passwords.sign_in(current_site(), *typed, source_of_request()), form.next.data
            )
    except TooOften as wait:
        page = _login_page(FormErrors(password=wait.message))
        return page, 429, {"Retry-After": str(wait.seconds)}
    return _login_page(errors), errors.status


@pages.add_public("POST", "/logout")
def logout() -> ResponseReturnValue:
    forget()
    flash(Message("You have signed out."), "info")
    return redirect(url_for("account.login"), 303)


@pages.add_public("POST", "/language")
def switch_language() -> ResponseReturnValue:
    """No language leaves the choice to the browser again."""
    form = LanguageForm.read()
    language = form.language.data
    refuse({"language": choice_fault(language, LANGUAGES)})
    session[CHOSEN] = language
    caller = current_caller()
    if caller and not caller.is_confined:
        passwords.keep_language(current_site(), caller, language)
    return redirect(local_path(form.next.data), 303)


def _login_page(errors: FormErrors) -> str:
    return render_template(
        "account/login.html",
        errors=errors,
        held=carried_form(),
        next=local_path(request.values.get("next")),
        needs_setup=needs_setup(current_site()),
    )


def _go_on(sign_in: SignIn, target: str) -> ResponseReturnValue:
    held = carried_form()
    if held is None:
        return welcome(sign_in, target)
    remember(sign_in)
    return mark_as_known(make_response(offer_again(held)), sign_in)
