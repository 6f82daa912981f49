"""From an LMS's login request to a verified launch. A state and its nonce are good once."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import timedelta

from grader import lti
from grader.services.checks import character_fault
from grader.services.lms import platforms
from grader.services.lms.client import client_of
from grader.services.lms.platforms import Registration
from grader.services.lms.tickets import Tickets
from grader.services.site import Site
from grader.storage.tables import lti_platforms

LOGINS = Tickets("login", timedelta(minutes=10))


def begin_login(site: Site, params: Mapping[str, str], tool: lti.Tool) -> lti.Login:
    issuer = params.get("iss", "")
    if character_fault(issuer):
        raise lti.refusal("bad_login")
    with site.database.read() as connection:
        known = platforms.load_registrations(connection, lti_platforms.c.issuer == issuer)
    ids = {registration.platform: registration.id for registration in known}
    login = lti.begin_login(params, ids, tool)
    storage = login.storage and asdict(login.storage)
    content = {"platform": ids[login.platform], "nonce": login.nonce, "storage": storage}
    LOGINS.issue(site, content, login.state)
    return login


def storage_of(site: Site, state: str) -> lti.Storage | None:
    """Where the LMS offered to keep this login's state, if it did."""
    login = LOGINS.peek(site, state)
    return lti.Storage(**login["storage"]) if login and login["storage"] else None


def verify_launch(site: Site, posted: lti.PostedLaunch) -> tuple[Registration, lti.Launch]:
    """For a launch that is known to have come from the browser that began it."""
    if (login := LOGINS.take(site, posted.state)) is None:
        raise lti.refusal("used_state")
    with site.database.read() as connection:
        registration = platforms.find_registration(connection, login["platform"])
    try:
        client = client_of(site)
        launch = client.verify_launch(registration.platform, posted.id_token, login["nonce"])
    except lti.LaunchRefused as refused:
        if refused.cause == "unknown_deployment":
            platforms.note_deployment(site, registration.id, refused.found)
        raise
    platforms.learn_origins(site, registration, launch.service_origins)
    return registration, launch
