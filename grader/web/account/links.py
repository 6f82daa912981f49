"""Where one-time links land. A mail scanner's GET uses up none but the sign-in link."""

from flask import redirect, render_template, request
from flask.typing import ResponseReturnValue

from grader.errors import Message
from grader.services.people import invitations, links, resets
from grader.services.people.links import LinkKind
from grader.web.account.browsers import welcome
from grader.web.account.new_password import NewPasswordForm
from grader.web.context import current_site
from grader.web.pages import Pages, Visit, flash, form_errors
from grader.web.pages.addresses import local_path
from grader.web.pages.cookies import remember
from grader.web.pages.fields import Text

pages = Pages("links")


class SetupForm(NewPasswordForm):
    username = Text()


@pages.add_public("GET POST", f"/{LinkKind.SETUP}/<secret>")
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


@pages.add_public("GET POST", f"/{LinkKind.INVITATION}/<secret>")
def join(secret: str) -> ResponseReturnValue:
    site = current_site()
    invitation = invitations.read_invitation(site, secret)
    with form_errors() as errors:
        if request.method == "POST":
            sign_in = invitations.join_with_new_account(
                site, secret, NewPasswordForm.read().new_password()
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


@pages.add("POST", f"/{LinkKind.INVITATION}/<secret>/accept")
def accept(visit: Visit, secret: str) -> ResponseReturnValue:
    invitation = invitations.read_invitation(visit.site, secret)
    invitations.join_with_own_account(visit.site, visit.caller, secret)
    flash(Message("You have joined {course}.", course=invitation.title))
    return redirect(local_path(None), 303)


@pages.add_public("GET POST", f"/{LinkKind.RESET}/<secret>")
def reset(secret: str) -> ResponseReturnValue:
    site = current_site()
    username = resets.read_reset(site, secret)
    with form_errors() as errors:
        if request.method == "POST":
            sign_in = resets.set_password(site, secret, NewPasswordForm.read().new_password())
            flash(Message("Your password is set."))
            return welcome(sign_in)
    return render_template("account/reset.html", username=username, errors=errors), errors.status


@pages.add_public("GET", f"/{LinkKind.ENTRY}/<secret>")
def enter(secret: str) -> ResponseReturnValue:
    """An LMS redirects to it, so it must work without a click."""
    if request.method == "GET":
        remember(links.sign_in_by_link(current_site(), secret))
    return redirect(local_path(None), 303)
