"""This installation's side of the protocol, within the limits that its operator set."""

from functools import partial

from grader.lti import LtiClient, OutboundPolicy
from grader.services.lms.keys import signing_key
from grader.services.site import Site


def client_of(site: Site) -> LtiClient:
    """One for each process, since it caches access tokens and the platforms' keys."""

    def make() -> LtiClient:
        given = site.settings
        policy = OutboundPolicy(given.lms_allow_private, given.lms_allow_http, given.lms_ca_file)
        return LtiClient(partial(signing_key, site), site.clock, policy)

    return site.clients.get(LtiClient, make)
