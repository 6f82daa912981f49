"""Dynamic Registration, and the JSON that Canvas takes instead."""

from dataclasses import replace

import pytest

from grader import lti
from grader.errors import InputError
from tests.lti.small_tool import loopback, tool_key
from tests.support.lms.strict import dynamic
from tests.support.lms.strict.names import SCOPES, SCORE, TOOL


@pytest.fixture
def register(lms, tool):
    return lambda **params: tool.client.register(
        lms.registration_params() | params, lti.Tool(tool.url)
    )


@pytest.mark.parametrize("lms", ["moodle", "canvas"], indirect=True)
def test_a_registered_platform_launches_and_takes_grades(lms, tool, register, outcome_of):
    platform = register()
    course = lms.add_course()
    course.enrol("ada")
    link = course.add_link(maximum=10)
    tool.platforms = [platform]
    if lms.is_canvas:
        assert course.client.metadata[TOOL]["https://canvas.instructure.com/lti/privacy_level"]
        refused = outcome_of(lms.start_url(link, "ada"))
        assert refused.cause == "unknown_deployment"
        tool.platforms = [replace(platform, deployments=frozenset([refused.found]))]
    launch = outcome_of(lms.start_url(link, "ada"))
    tool.client.send_score(platform, launch.grades.line_item_url, lti.Score("ada", 4, 10))
    assert link.column.points == {"ada": 4}


def test_only_scopes_on_offer_are_asked_for(lms, register, monkeypatch):
    monkeypatch.setattr(dynamic, "SCOPES", (SCORE,))
    platform = register()
    assert lms.clients[platform.client_id].scopes == (SCORE,)


def test_a_server_cannot_register_as_another_lms(lms, register):
    lms.issuer = "https://famous-lms.invalid"
    with pytest.raises(lti.Refused, match=r"^foreign_issuer:"):
        register()
    assert not lms.clients


def test_a_spent_registration_token_is_reported(register):
    with pytest.raises(lti.Refused, match=r"^forbidden:.*registration token"):
        register(registration_token="spent")


def test_a_page_that_is_no_configuration_is_reported(lms, register):
    with pytest.raises(lti.Refused, match=r"^incomplete_registration:.*issuer"):
        register(openid_configuration=lms.url + "/jwks")


@pytest.mark.parametrize("field", ["openid_configuration", "registration_token"])
def test_a_malformed_request_fetches_nothing(register, connections, field):
    with pytest.raises(InputError, match=f"^{field}:"):
        register(**{field: "not one"})
    assert not connections


def test_registration_goes_through_the_guard(lms, clock, connections):
    client = lti.LtiClient(lambda: tool_key(1), clock, resolver=loopback)
    for scheme, cause in (("http", "plain_http"), ("https", "private_address")):
        params = {"openid_configuration": lms.url.replace("http", scheme)}
        with pytest.raises(lti.Refused, match=f"^{cause}:"):
            client.register(params, lti.Tool("https://grader.invalid"))
    assert not connections


def test_canvas_json_names_our_routes_scopes_and_placements():
    shown = lti.canvas_configuration(lti.Tool("https://grader.invalid/"))
    assert shown["oidc_initiation_url"] == "https://grader.invalid/lti/login"
    assert shown["target_link_uri"] == "https://grader.invalid/lti/launch"
    assert shown["public_jwk_url"] == "https://grader.invalid/lti/jwks"
    assert set(shown["scopes"]) == set(SCOPES)
    [canvas] = shown["extensions"]
    assert (canvas["platform"], canvas["domain"]) == ("canvas.instructure.com", "grader.invalid")
    assert {p["placement"]: p["message_type"] for p in canvas["settings"]["placements"]} == {
        "assignment_selection": "LtiDeepLinkingRequest",
        "link_selection": "LtiDeepLinkingRequest",
    }
