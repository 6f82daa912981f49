"""The long names that the LTI specifications give to claims and scopes."""

VERSION = "1.3.0"
RESOURCE_LINK_REQUEST = "LtiResourceLinkRequest"
DEEP_LINKING_REQUEST = "LtiDeepLinkingRequest"

_SPEC = "https://purl.imsglobal.org/spec/"
CLAIM = _SPEC + "lti/claim/"
DEEP_LINKING_CLAIM = _SPEC + "lti-dl/claim/"
GRADES_CLAIM = _SPEC + "lti-ags/claim/endpoint"
ROSTER_CLAIM = _SPEC + "lti-nrps/claim/namesroleservice"
TOOL_CONFIGURATION = _SPEC + "lti-tool-configuration"
PLATFORM_CONFIGURATION = _SPEC + "lti-platform-configuration"
CANVAS = "https://canvas.instructure.com/lti/"

SCORE_SCOPE = _SPEC + "lti-ags/scope/score"
LINE_ITEM_SCOPE = _SPEC + "lti-ags/scope/lineitem"
LINE_ITEM_READ_SCOPE = _SPEC + "lti-ags/scope/lineitem.readonly"
ROSTER_SCOPE = _SPEC + "lti-nrps/scope/contextmembership.readonly"
SCOPES = (LINE_ITEM_SCOPE, LINE_ITEM_READ_SCOPE, SCORE_SCOPE, ROSTER_SCOPE)
