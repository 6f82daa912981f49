"""LTI 1.3 Advantage, the tool's side: the protocol alone, with no storage and no web framework.

A launch, in the caller's two routes:

    login = begin_login(params, platforms, tool)     # store it; tie login.state to the browser

    posted = read_posted_launch(form)
    posted.check_browser(state_in_cookie)
    login = take_once(posted.state)                  # gone? raise refusal("used_state")
    launch = client.verify_launch(login.platform, posted.id_token, login.nonce)
"""

from grader.lti.advantage import (
    SCORE_SPACING_SECONDS,
    ContentLink,
    FormPost,
    LineItem,
    Member,
    Score,
    instructors_url,
)
from grader.lti.client import LtiClient
from grader.lti.errors import LaunchRefused, LtiError, Refused, TryLater, refusal
from grader.lti.keys import ToolKey, jwks
from grader.lti.launch import (
    Context,
    DeepLinking,
    GradeService,
    Launch,
    Login,
    Person,
    PostedLaunch,
    ResourceLink,
    Role,
    Storage,
    begin_login,
    read_posted_launch,
)
from grader.lti.outbound import OutboundPolicy
from grader.lti.registration import CLOSE_SUBJECT, Platform, Tool, canvas_configuration

__all__ = [
    "CLOSE_SUBJECT",
    "SCORE_SPACING_SECONDS",
    "ContentLink",
    "Context",
    "DeepLinking",
    "FormPost",
    "GradeService",
    "Launch",
    "LaunchRefused",
    "LineItem",
    "Login",
    "LtiClient",
    "LtiError",
    "Member",
    "OutboundPolicy",
    "Person",
    "Platform",
    "PostedLaunch",
    "Refused",
    "ResourceLink",
    "Role",
    "Score",
    "Storage",
    "Tool",
    "ToolKey",
    "TryLater",
    "begin_login",
    "canvas_configuration",
    "instructors_url",
    "jwks",
    "read_posted_launch",
    "refusal",
]
