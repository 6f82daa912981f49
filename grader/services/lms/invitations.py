"""Dynamic Registration. It makes the server fetch an address, so it takes an invitation."""

from collections.abc import Mapping
from datetime import timedelta

from grader.errors import InputError, Message
from grader.lti import LtiError, Tool
from grader.services.callers import OPERATOR, Caller
from grader.services.lms.client import client_of
from grader.services.lms.platforms import Registration, register_platform
from grader.services.lms.tickets import Tickets
from grader.services.refusals import Forbidden
from grader.services.rights import require_admin
from grader.services.site import Site

INVITATIONS = Tickets("invitation", timedelta(days=7))


def invite_platform(site: Site, caller: Caller, tool: Tool) -> str:
    """The address to paste into the LMS."""
    require_admin(caller)
    return f"{tool.public_url}/lti/register?invitation={INVITATIONS.issue(site, {})}"


def register_by_invitation(site: Site, params: Mapping[str, str], tool: Tool) -> Registration:
    secret = params.get("invitation", "")
    if INVITATIONS.take(site, secret) is None:
        raise Forbidden(
            Message(
                "This registration address has been used or is too old. "
                "Ask the grader's administrator for a new one."
            )
        )
    try:
        return register_platform(site, OPERATOR, client_of(site).register(params, tool))
    except (LtiError, InputError):
        # Nothing was registered, so the same address may be tried again.
        INVITATIONS.issue(site, {}, secret)
        raise
