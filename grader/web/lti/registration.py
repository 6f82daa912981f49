"""Registering with an LMS: what we publish, Dynamic Registration, and the administrator's page."""

import json
import logging

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from grader import lti
from grader.errors import InputError, Message
from grader.lti.protocol import origins_of
from grader.services.lms import client, reconnecting
from grader.services.lms import platforms as registrations
from grader.services.lms.platforms import invite_platform, register_by_invitation
from grader.web.context import current_site
from grader.web.pages import PageContext, flash, form_errors, public_address
from grader.web.pages.fields import EditForm, ExactText, Form, Lines, Text
from grader.web.pages.forms import FormErrors
from grader.web.pages.security import content_policy

logger = logging.getLogger(__name__)


class PlatformForm(Form):
    issuer = Text()
    client_id = Text()
    auth_url = Text()
    token_url = Text()
    jwks_url = Text()
    deployments = Lines()
    audience = Text(blank=None)
    other_origins = Lines()
    name = Text()


class DeploymentForm(Form):
    deployment = ExactText()


class ReconnectionForm(Form):
    old = ExactText()
    new = ExactText()


def jwks() -> ResponseReturnValue:
    return lti.jwks(listed.key for listed in client.listed_keys(current_site()))


def canvas_json() -> ResponseReturnValue:
    return lti.canvas_configuration(_tool())


def register() -> ResponseReturnValue:
    try:
        made = register_by_invitation(current_site(), request.args, _tool())
    except (lti.LtiError, InputError) as error:
        logger.warning("LTI registration failed: %s", error)
        causes = error.errors.values() if isinstance(error, InputError) else [error.message]
        # The invitation was good, and the LMS that holds it must be able to show what failed.
        policy = content_policy(origins_of(request.args.get("openid_configuration")))
        page = render_template("lti/registered.html", causes=causes)
        return page, 400, {"Content-Security-Policy": policy}
    return render_template("lti/registered.html", made=made, subject=lti.CLOSE_SUBJECT)


def platforms(ctx: PageContext) -> ResponseReturnValue:
    with form_errors() as errors:
        if request.method == "POST":
            platform, expected = lti.Platform(**PlatformForm.read().data), EditForm.read().expected
            registrations.register_platform(ctx.site, ctx.caller, platform, expected=expected)
            return _done(Message("The registration is saved."))
    return _page(ctx, errors), errors.status


def invite(ctx: PageContext) -> str:
    address = invite_platform(ctx.site, ctx.caller, _tool())
    return _page(ctx, FormErrors(), address)


def accept(ctx: PageContext, platform_id: int) -> ResponseReturnValue:
    deployment = DeploymentForm.read().deployment.data
    registrations.accept_deployment(ctx.site, ctx.caller, platform_id, deployment)
    return _done(Message("The deployment is accepted. Open the activity in the LMS again."))


def reconnect(ctx: PageContext, platform_id: int) -> ResponseReturnValue:
    done = reconnecting.reconnect(ctx.site, ctx.caller, platform_id, **ReconnectionForm.read().data)
    if done.left:
        left = Message(
            "These were not reconnected, because their second course already has grades: {slugs}.",
            slugs=", ".join(done.left),
        )
        flash(left, "warning")
    return _done(Message("Courses reconnected: {count}.", count=len(done.reconnected)))


def remove(ctx: PageContext, platform_id: int) -> ResponseReturnValue:
    registrations.remove_platform(ctx.site, ctx.caller, platform_id)
    return _done(Message("The registration is removed. Its courses are kept."))


def rotate(ctx: PageContext) -> ResponseReturnValue:
    client.rotate_key(ctx.site, ctx.caller)
    return _done(Message("A new key signs from now on."))


def _tool() -> lti.Tool:
    return lti.Tool(public_address())


def _done(message: Message) -> ResponseReturnValue:
    flash(message)
    return redirect(url_for(".platforms"), 303)


def _page(ctx: PageContext, errors: FormErrors, invitation: str | None = None) -> str:
    known = registrations.list_registrations(ctx.site, ctx.caller)
    edited = next((each for each in known if str(each.id) == request.args.get("edit")), None)
    return render_template(
        "lti/platforms.html",
        registrations=known,
        deployments=reconnecting.list_deployments(ctx.site, ctx.caller),
        edited=edited and edited.platform,
        state=edited and edited.state,
        tool=_tool(),
        canvas=json.dumps(lti.canvas_configuration(_tool()), indent=2),
        keys=client.listed_keys(ctx.site),
        invitation=invitation,
        has_public_url=bool(ctx.site.settings.public_url),
        errors=errors,
    )
