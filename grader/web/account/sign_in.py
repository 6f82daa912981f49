"""Signing in and out, by password or by a one-time link, and the language switch.

A mail scanner may open a link first, so a GET uses up no link except the sign-in link.
"""

import secrets
from datetime import timedelta

from flask import make_response, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from itsdangerous import BadData, URLSafeSerializer
from werkzeug.wrappers import Response

from grader.errors import InputError, Message
from grader.services.base.checks import choice_fault, refuse
from grader.services.base.refusals import TooOften
from grader.services.people import invitations, links, passwords, resets
from grader.services.people.links import LinkKind
from grader.services.people.passwords import SignInSource
from grader.services.people.resets import needs_setup
from grader.services.people.sessions import SignIn
from grader.web.context import current_site
from grader.web.languages import CHOSEN, LANGUAGES
from grader.web.pages import PageContext, Pages, current_caller, flash, form_errors
from grader.web.pages.cookies import (
    CHOSEN_BY_NEWCOMER,
    cookie_name,
    forget,
    is_https,
    newcomers_language,
    remember,
)
from grader.web.pages.fields import ExactText, Form, Text
from grader.web.pages.forms import FormErrors, carried_form, offer_again
from grader.web.pages.security import local_path

pages = Pages("account")

link_pages = Pages("links")

_COOKIE = "grader-browser"
_KEPT = timedelta(days=365)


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
    """Remember the chosen language. An empty choice goes back to the browser's preference."""
    form = LanguageForm.read()
    language = form.language.data
    refuse({"language": choice_fault(language, LANGUAGES)})
    session[CHOSEN] = language
    # An invitation may be open in a browser where someone else is still signed in.
    caller = None if form.next.data.startswith(f"/{LinkKind.INVITATION}/") else current_caller()
    session[CHOSEN_BY_NEWCOMER] = caller is None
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


class NewPasswordForm(Form):
    password = ExactText()
    password_again = ExactText()

    def new_password(self) -> str:
        """The new password. It is typed twice, since there is no reset by email after a typo."""
        if self.password.data != self.password_again.data:
            raise InputError({"password_again": Message("The two passwords differ.")})
        return str(self.password.data)


class SetupForm(NewPasswordForm):
    username = Text()


@link_pages.add_public("GET POST", f"/{LinkKind.SETUP}/<secret>")
def setup(secret: str) -> ResponseReturnValue:
    site = current_site()
    resets.check_setup_link(site, secret)
    with form_errors() as errors:
        if request.method == "POST":
            form = SetupForm.read()
            sign_in = resets.create_first_admin(
                site, secret, form.username.data, form.new_password()
            )
            flash(Message("Welcome. You are this site's administrator."))
            return welcome(sign_in)
    return render_template("account/setup.html", errors=errors), errors.status


@link_pages.add_public("GET POST", f"/{LinkKind.INVITATION}/<secret>")
def join(secret: str) -> ResponseReturnValue:
    site = current_site()
    invitation = invitations.read_invitation(site, secret)
    with form_errors() as errors:
        if request.method == "POST":
            sign_in = invitations.join_with_new_account(
                site, secret, NewPasswordForm.read().new_password(), newcomers_language()
            )
            flash(
                Message(
                    "You have joined {course}. Next time, sign in as {username}.",
                    course=invitation.title,
                    username=invitation.username,
                )
            )
            return welcome(sign_in)
    page = render_template("account/join.html", invitation=invitation, secret=secret, errors=errors)
    return page, errors.status


@link_pages.add("POST", f"/{LinkKind.INVITATION}/<secret>/accept")
def accept(ctx: PageContext, secret: str) -> ResponseReturnValue:
    invitation = invitations.read_invitation(ctx.site, secret)
    invitations.join_with_own_account(ctx.site, ctx.caller, secret)
    if language := newcomers_language():
        passwords.keep_language(ctx.site, ctx.caller, language)
        session.pop(CHOSEN_BY_NEWCOMER)
    flash(Message("You have joined {course}.", course=invitation.title))
    return redirect(local_path(None), 303)


@link_pages.add_public("GET POST", f"/{LinkKind.RESET}/<secret>")
def reset(secret: str) -> ResponseReturnValue:
    site = current_site()
    found = resets.read_reset(site, secret)
    with form_errors() as errors:
        if request.method == "POST":
            sign_in = resets.set_password(site, secret, NewPasswordForm.read().new_password())
            flash(Message("Your password is set."))
            return welcome(sign_in)
    return render_template("account/reset.html", reset=found, errors=errors), errors.status


@link_pages.add_public("GET", f"/{LinkKind.ENTRY}/<secret>")
def enter(secret: str) -> ResponseReturnValue:
    """Use a sign-in link. An LMS redirects here, so this must work without a click."""
    if request.method == "GET":
        remember(links.sign_in_by_link(current_site(), secret))
    return redirect(local_path(None), 303)


def source_of_request() -> SignInSource:
    address = request.remote_addr or ""
    try:
        person, browser = _signer().loads(request.cookies.get(cookie_name(_COOKIE), ""))
    except BadData:
        return SignInSource(address)
    return SignInSource(address, person, browser)


def welcome(sign_in: SignIn, target: str | None = None) -> Response:
    """Sign this browser in to an account, and redirect it."""
    remember(sign_in)
    return mark_as_known(redirect(local_path(target), 303), sign_in)


def mark_as_known(reply: Response, sign_in: SignIn) -> Response:
    proof = _signer().dumps([sign_in.person, secrets.token_hex(8)])
    reply.set_cookie(
        cookie_name(_COOKIE), proof, _KEPT, secure=is_https(), httponly=True, samesite="Lax"
    )
    return reply


def _signer() -> URLSafeSerializer:
    return URLSafeSerializer(current_site().secret_key, salt=_COOKIE)
